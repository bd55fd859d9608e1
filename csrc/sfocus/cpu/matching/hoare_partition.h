// Hoare partition (Hoare, 1962), vectorized, with exactly the swaps of libstdc++. O(n).
//
// The left scan's swap candidates are the keys <= the pivot, and the right scan's are the
// keys >= it. The k-th candidates of the two scans are swapped until the scans cross.
// Invariant: the split is the last position that has no more left candidates before it
// than right candidates at or after it.
#pragma once

#include "sfocus/cpu/simd/simd_ops.h"

namespace sfocus::cpu {

// A smaller segment is not searched for a run of the pivot's key.
constexpr int64_t kMinRunSearchSize = 64;

// Advances the scan at `near` in `direction`, while the opposite scan at `far` meets nothing but
// the pivot's key, as in padding. That side then needs no counting, and its keys no reading.
template <class V, int direction, class Key = typename V::Key>
__attribute__((always_inline)) inline void swap_with_pivot_run(KeyIndexSpan<Key> span,
                                                               int64_t& near, int64_t& far,
                                                               typename V::Vec pivot,
                                                               uint32_t* buffer) {
  using Vec = typename V::Vec;
  constexpr int lanes = V::kLanes;
  constexpr bool is_forward = direction > 0;
  // The offsets from a scan's position to the vector that it visits next.
  constexpr int near_offset = is_forward ? 0 : -lanes, far_offset = is_forward ? -lanes : 0;
  const int64_t max_length = (far - near) * direction / 2;
  // The run's cells are saved, since stores of whole vectors overwrite them before their swap.
  uint32_t* saved_cells = buffer + (is_forward ? max_length : 0);
  int64_t length = 0;
  for (; length + lanes <= max_length; length += lanes) {
    const int64_t offset = far_offset - direction * length;
    if (V::equal(V::load(span.keys + far + offset), pivot) != V::kAllLanes) break;
    V::store(saved_cells + offset, V::load(span.cells + far + offset));
  }
  if (length < lanes) return;

  int count = 0;
  while (length >= lanes && (far - near) * direction >= 2 * lanes) {
    const KeyIndexSpan<Key> mixed = span + near + near_offset, run = span + far + far_offset;
    const Vec keys = V::load(mixed.keys), cells = V::load(mixed.cells);
    const Mask candidates =
        is_forward ? V::greater_equal(pivot, keys) : V::greater_equal(keys, pivot);
    count = V::count_true(candidates);
    const auto compress = is_forward ? V::compress_reversed_to_back : V::compress_reversed;
    V::store(mixed.keys, is_forward ? V::max(keys, pivot) : V::min(keys, pivot));
    V::store(mixed.cells,
             V::expand_reversed(candidates, V::load(saved_cells - is_forward * count), cells));
    V::store(run.keys, compress(candidates, keys));
    V::store(run.cells, compress(candidates, cells));
    near += direction * lanes;
    far -= direction * count;
    saved_cells -= direction * count;
    length -= count;
  }
  // Restores the lanes that the last stores overwrote past their elements.
  const KeyIndexSpan<Key> run = span + far + far_offset;
  const auto is_overwritten = is_forward ? V::iota() >= Key(count) : V::iota() < Key(lanes - count);
  V::store(run.keys, is_overwritten ? pivot : V::load(run.keys));
  V::store(run.cells, is_overwritten ? V::load(saved_cells + far_offset) : V::load(run.cells));
}

template <class V>
int64_t count_right_candidates(const typename V::Key* keys, int64_t begin, int64_t end,
                               typename V::Vec pivot) {
  const int64_t first = begin & -V::kLanes, last = (end - 1) & -V::kLanes;
  // A true comparison is -1.
  typename V::Vec less{};
#pragma GCC unroll 2
  for (int64_t offset = first; offset < last; offset += V::kLanes)
    less += V::load(keys + offset) < pivot;
  const Mask before_begin = V::greater(pivot, V::load(keys + first)) & V::first_n(begin - first),
             in_last = V::greater(pivot, V::load(keys + last)) & V::first_n(end - last);
  return end - begin + V::sum_of_lanes(less)[0] + V::count_true(before_begin) -
         V::count_true(in_last);
}

// Partitions [begin, end) around its first key, and returns the split. `left_swap_buffer` must hold
// half as many elements, with padding before it.
template <class V, class Key = typename V::Key>
int32_t hoare_partition(KeyIndexSpan<Key> span, int64_t begin, int64_t end,
                        KeyIndexSpan<Key> left_swap_buffer) {
  using Vec = typename V::Vec;
  constexpr int lanes = V::kLanes;
  const Vec pivot = V::broadcast(span.keys[begin++]);
  if (end - begin >= kMinRunSearchSize) {
    swap_with_pivot_run<V, 1>(span, begin, end, pivot, left_swap_buffer.cells);
    swap_with_pivot_run<V, -1>(span, end, begin, pivot, left_swap_buffer.cells);
  }

  // The right candidates at or after `split`, less the left candidates before it.
  int64_t surplus = count_right_candidates<V>(span.keys, begin, end, pivot);

  // Copy the left candidates before the split into the buffer.
  int64_t swap_count = 0, split = begin & -lanes;
  for (Mask valid = ~Mask{} << (begin - split);; valid = ~Mask{}, split += lanes) {
    const Vec keys = V::load(span.keys + split);
    const Mask left = V::greater_equal(pivot, keys) & valid,
               right = V::greater_equal(keys, pivot) & valid;
    V::store(left_swap_buffer.keys + swap_count, V::compress(left, keys));
    V::store(left_swap_buffer.cells + swap_count, V::compress(left, V::load(span.cells + split)));
    const int count = V::count_true(left) + V::count_true(right);
    if (count > surplus) {
      const int length = V::find_nth_of_two(left, right, surplus);
      const Mask prefix = (1u << length) - 1;
      surplus -= V::count_true(left & prefix) + V::count_true(right & prefix);
      split += length;
      break;
    }
    swap_count += V::count_true(left);
    surplus -= count;
  }

  // Swap the buffered elements with the right candidates. These are stored one vector before
  // the read offset in the same buffer, so unread entries are not overwritten. If both scans
  // stop at the split, the surplus is 1, and that element is not swapped.
  const KeyIndexSpan<Key> right_swap_buffer = left_swap_buffer + -lanes;
  const int64_t right_begin = split + surplus;
  swap_count = 0;
  const auto swap_right = [&](int64_t offset, Mask valid) {
    const Vec keys = V::load(span.keys + offset), cells = V::load(span.cells + offset);
    const Mask candidates = V::greater_equal(keys, pivot) & valid;
    const KeyIndexSpan<Key> source = left_swap_buffer + swap_count;
    const Vec new_keys = V::expand_reversed(candidates, V::load(source.keys), keys),
              new_cells = V::expand_reversed(candidates, V::load(source.cells), cells);
    V::store(span.keys + offset, new_keys);
    V::store(span.cells + offset, new_cells);
    V::store(right_swap_buffer.keys + swap_count, V::compress_reversed(candidates, keys));
    V::store(right_swap_buffer.cells + swap_count, V::compress_reversed(candidates, cells));
    swap_count += V::count_true(candidates);
  };
  int64_t offset = (end - 1) & -lanes;
  Mask valid = (1u << (end - offset)) - 1;
  for (; offset > right_begin; offset -= lanes, valid = ~Mask{}) swap_right(offset, valid);
  swap_right(offset, valid & ~Mask{} << (right_begin - offset));

  swap_count = 0;
  for_each_aligned_vector<V>(begin, split, [&](int64_t offset, Mask valid) {
    const Vec keys = V::load(span.keys + offset), cells = V::load(span.cells + offset);
    const Mask candidates = V::greater_equal(pivot, keys) & valid;
    const KeyIndexSpan<Key> source = right_swap_buffer + swap_count;
    V::store(span.keys + offset, V::expand(candidates, V::load(source.keys), keys));
    V::store(span.cells + offset, V::expand(candidates, V::load(source.cells), cells));
    swap_count += V::count_true(candidates);
  });
  return split;
}

template <class V, class Key = typename V::Key>
bool are_keys_equal(const Key* keys, int64_t begin, int64_t end) {
  const Key key = keys[begin];
  if ((key != keys[(begin + end) / 2]) | (key != keys[end - 1])) return false;
  // The segment exceeds one vector, so the last can overlap the others.
  typename V::Vec difference = V::load(keys + end - V::kLanes) ^ key;
  for (int64_t offset = begin; offset < end - V::kLanes;) {
    const int64_t block_end = std::min<int64_t>(offset + 128, end - V::kLanes);
    for (; offset < block_end; offset += V::kLanes) difference |= V::load(keys + offset) ^ key;
    if (V::equal(difference, typename V::Vec{}) != V::kAllLanes) return false;
  }
  return true;
}

}  // namespace sfocus::cpu
