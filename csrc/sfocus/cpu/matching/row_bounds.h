// Lazy greedy matching (Minoux, 1978) on an upper bound of each unmatched row's best key.
//
// It finds the largest unmatched cell from the tensor, and matches it unless an equal one shares
// its row or column. So the introsort is needed only near keys that are tied.
// Invariant: no unmatched cell of a row exceeds its bound. The caller's budget bounds the time.
#pragma once

#include "sfocus/cpu/matching/key_rows.h"
#include "sfocus/cpu/matching/line_scan.h"
#include "sfocus/cpu/matching/matching_state.h"

namespace sfocus::cpu {

template <class V, class F>
class RowBounds {
 public:
  using Key = typename V::Key;

  RowBounds(const KeyRows<V, F>& plane, MatchingState<V>& state, Buffer& buffer)
      : plane_(plane), state_(state), buffer_(buffer) {}

  // Matches until the largest unmatched cell is tied, or about `budget` more keys have been read.
  __attribute__((noinline)) void match_until_tie(int64_t budget) {
    if (state_.is_maximum_tied() || (budget_ += budget) <= 0) return;
    const auto [row_count, column_count] = plane_.shape;
    bounds_ ? exclude_matched_vertices() : initialize_bounds();
    for (; budget_ > 0 && !state_.is_determined(); budget_ -= row_count + column_count) {
      LineScan<V, false> scan;
      for (int64_t row = 0; row < row_count; row += V::kLanes) scan.add(V::load(bounds_ + row));
      const int64_t row = scan.get_maximum().index;
      const LineMaximum<Key> best = scan_row(row);
      const Key bound = std::exchange(bounds_[row], best.key);
      if (bound < plane_.min_key) return state_.stop();
      state_.lower_max_key(bound);
      if (best.key < bound) continue;
      if (best.has_tie || has_tie_in_column(row, best.index, bound))
        return state_.set_tied_maximum(bound);
      state_.add_match(state_.get_unmatched_set(), state_.codec.encode(row, best.index));
      bounds_[row] = column_limits_[best.index] = kMinSentinelKey<Key>;
    }
  }

 private:
  using Vec = typename V::Vec;

  void initialize_bounds() {
    const auto [row_count, column_count] = plane_.shape;
    bounds_ =
        reserve_arrays<Key, char>(buffer_, int64_t{row_count} + column_count + 2 * V::kLanes).first;
    column_limits_ = bounds_ + row_count + V::kLanes;
    initialize_limits<V>(bounds_, row_count);
    initialize_limits<V>(column_limits_, column_count);
    exclude_matched_vertices();
    for (int64_t row = 0; row < row_count; ++row) {
      if (bounds_[row] != kMinSentinelKey<Key>) bounds_[row] = scan_row(row).key;
    }
  }

  void exclude_matched_vertices() {
    state_.exclude_matched(kRow, bounds_);
    state_.exclude_matched(kColumn, column_limits_);
    budget_ -= plane_.shape.row_count + plane_.shape.column_count;
  }

  LineMaximum<Key> scan_row(int64_t row) const {
    LineScan<V, true> scan;
    plane_.for_each_vector(row, [&, limits = column_limits_](int64_t column, Vec keys) {
      scan.add(V::min(keys, V::load(limits + column)));
    });
    return scan.get_maximum();
  }

  bool has_tie_in_column(int64_t row, int64_t column, Key key) const {
    for (int64_t offset = 0; offset < plane_.shape.row_count; offset += V::kLanes) {
      for (Mask rows = V::equal(V::load(bounds_ + offset), V::broadcast(key)); rows;
           rows &= rows - 1) {
        const int64_t other_row = offset + V::find_first_true(rows);
        if (other_row != row && plane_.get_key(other_row, column) == key) return true;
      }
    }
    return false;
  }

  const KeyRows<V, F>& plane_;
  MatchingState<V>& state_;
  Buffer& buffer_;
  Key *bounds_ = nullptr, *column_limits_ = nullptr;
  int64_t budget_ = 0;
};

}  // namespace sfocus::cpu
