// The maximum of one row or column, accumulated a vector at a time.
#pragma once

#include "sfocus/cpu/simd/simd_ops.h"

namespace sfocus::cpu {

template <class Key>
struct LineMaximum {
  Key key;  // kMinSentinelKey if every lane was.
  int64_t index;
  bool has_tie;
};

// With `detects_ties`, the index of a tied maximum is unspecified. Otherwise it is the first, and
// has_tie is false.
template <class V, bool detects_ties>
class LineScan {
 public:
  using Key = typename V::Key;
  using Vec = typename V::Vec;

  // An implicit constructor would be compiled for the baseline processor.
  LineScan()
      : max_keys_(V::broadcast(kMinSentinelKey<Key>)),
        second_max_keys_(max_keys_),
        max_indices_{},
        indices_(V::iota()) {}

  // Takes the line's vectors in order.
  __attribute__((always_inline)) void add(Vec keys) {
    if constexpr (detects_ties)
      second_max_keys_ = V::max(second_max_keys_, V::min(max_keys_, keys));
    max_indices_ = keys > max_keys_ ? indices_ : max_indices_;
    indices_ = Vec(typename V::Words(indices_) + V::kLanes);
    max_keys_ = V::max(max_keys_, keys);
  }

  __attribute__((always_inline)) LineMaximum<Key> get_maximum() const {
    const Vec max_key = V::max_of_lanes(max_keys_);
    const Mask max_lanes = V::equal(max_keys_, max_key);
    const bool has_lane_tie = max_lanes & (max_lanes - 1);
    int64_t index = max_indices_[V::find_first_true(max_lanes)];
    if constexpr (detects_ties) {
      return {max_key[0], index, bool(has_lane_tie | (V::equal(second_max_keys_, max_key) != 0))};
    }
    if (has_lane_tie) {
      const Vec sentinel = V::broadcast(kMinSentinelKey<Key>);
      index = -V::max_of_lanes(max_keys_ == max_key ? -max_indices_ : sentinel)[0];
    }
    return {max_key[0], index, false};
  }

 private:
  Vec max_keys_, second_max_keys_, max_indices_, indices_;
};

// Returns one bit for each lane of `keys` that holds their maximum.
template <class V, int vector_count>
uint64_t find_maximum_lanes(const typename V::Vec (&keys)[vector_count]) {
  typename V::Vec max_key = keys[0];
  for (int v = 1; v < vector_count; ++v) max_key = V::max(max_key, keys[v]);
  max_key = V::max_of_lanes(max_key);
  uint64_t lanes = 0;
  for (int v = 0; v < vector_count; ++v)
    lanes |= uint64_t{V::equal(keys[v], max_key)} << v * V::kLanes;
  return lanes;
}

// Sets the `count` limits to the maximum, and the padding up to a whole vector to the minimum.
// A scan excludes a matched vertex by clamping its key to a limit of kMinSentinelKey.
template <class V, class Key = typename V::Key>
void initialize_limits(Key* limits, int64_t count) {
  for (int64_t offset = 0; offset < count; offset += V::kLanes) {
    V::store(limits + offset, V::iota() < Key(count - offset) ? V::broadcast(kMaxSentinelKey<Key>)
                                                              : V::broadcast(kMinSentinelKey<Key>));
  }
}

}  // namespace sfocus::cpu
