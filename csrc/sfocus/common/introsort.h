// Introsort (Musser, 1997) as libstdc++'s std::sort implements it: median-of-three
// quicksort, heapsort past a depth limit, and a final insertion sort. O(n log n).
//
// The original operator sorted a plane's cells by value alone, so the legacy tie order
// is the order in which this sort leaves equal keys. Invariant: every comparison
// here equals libstdc++'s. None may change, not even from > to >=.
#pragma once

#include <cstdint>

#include "sfocus/common/sort_key.h"

namespace sfocus {

// A segment of at most this size is not partitioned, and is sorted stably.
constexpr int kInsertionSortThreshold = 16;

// Positions [begin, end), which may be partitioned `depth_limit` more times.
struct Segment {
  int32_t begin, end, depth_limit;

  SFOCUS_HOST_DEVICE int32_t size() const { return end - begin; }
  SFOCUS_HOST_DEVICE int32_t middle() const { return begin + size() / 2; }
  SFOCUS_HOST_DEVICE Segment get_left_partition(int32_t split) const {
    return {begin, split, depth_limit - 1};
  }
  SFOCUS_HOST_DEVICE Segment get_right_partition(int32_t split) const {
    return {split, end, depth_limit - 1};
  }
};

// The stack holds one segment for each level, and a plane has at most 60 levels.
constexpr int kMaxStackDepth = 64;

SFOCUS_HOST_DEVICE Segment make_root_segment(int32_t cell_count) {
  int32_t depth_limit = 0;
  for (int32_t size = cell_count; size > 1; size /= 2) depth_limit += 2;
  return {0, cell_count, depth_limit};
}

// Parallel arrays of keys and encoded cell indexes.
template <class Key>
struct KeyIndexSpan {
  Key* keys;
  uint32_t* cells;

  SFOCUS_HOST_DEVICE KeyIndexSpan operator+(int64_t offset) const {
    return {keys + offset, cells + offset};
  }
  SFOCUS_HOST_DEVICE bool compare_greater(int64_t a, int64_t b, TiePolicy ties) const {
    return keys[a] > keys[b] ||
           (ties == TiePolicy::kFirst && keys[a] == keys[b] && cells[a] < cells[b]);
  }
  SFOCUS_HOST_DEVICE void set(int64_t position, Key key, uint32_t cell) const {
    keys[position] = key;
    cells[position] = cell;
  }
  SFOCUS_HOST_DEVICE void swap(int64_t a, int64_t b) const {
    const Key key = keys[a];
    const uint32_t cell = cells[a];
    set(a, keys[b], cells[b]);
    set(b, key, cell);
  }
};

// Returns the position of the median of the second, middle and last elements.
template <class Key>
SFOCUS_HOST_DEVICE int32_t select_median_of_three(KeyIndexSpan<Key> span, Segment segment,
                                                  TiePolicy ties) {
  const int32_t a = segment.begin + 1, b = segment.middle(), c = segment.end - 1;
  const bool a_exceeds_b = span.compare_greater(a, b, ties);
  const int32_t outer = a_exceeds_b == span.compare_greater(a, c, ties) ? c : a;
  return a_exceeds_b == span.compare_greater(b, c, ties) ? b : outer;
}

// Restores a min-heap after the element at `root` has changed. As in bottom-up
// heapsort, the element is sifted down to a leaf, and then up.
template <class Key>
SFOCUS_HOST_DEVICE void adjust_heap(KeyIndexSpan<Key> heap, int64_t size, int64_t root,
                                    TiePolicy ties) {
  int64_t node = root;
  for (int64_t child = 2 * node + 1; child < size; child = 2 * node + 1) {
    if (child + 1 < size) child += !heap.compare_greater(child + 1, child, ties);
    heap.swap(node, child);
    node = child;
  }
  for (; node > root && heap.compare_greater((node - 1) / 2, node, ties); node = (node - 1) / 2) {
    heap.swap(node, (node - 1) / 2);
  }
}

// Sorts a segment whose depth_limit is 0.
template <class Key>
SFOCUS_HOST_DEVICE void heap_sort(KeyIndexSpan<Key> span, int32_t size, TiePolicy ties) {
  for (int32_t root = size / 2 - 1; root >= 0; --root) adjust_heap(span, size, root, ties);
  for (int32_t last = size - 1; last > 0; --last) {
    span.swap(0, last);
    adjust_heap(span, last, 0, ties);
  }
}

// Partitioning equal keys swaps the first element with the middle one, reverses all
// but the first, and splits at the returned position.
SFOCUS_HOST_DEVICE int32_t get_equal_keys_split(Segment segment) {
  return segment.end - segment.size() / 2;
}

// Whether halving reaches kInsertionSortThreshold within the segment's depth_limit.
SFOCUS_HOST_DEVICE bool fits_depth_limit(Segment segment) {
  return segment.depth_limit >= 31 || segment.size() <= int64_t{kInsertionSortThreshold}
                                                            << segment.depth_limit;
}

// Returns the final position of the element at `position`, in a segment of equal keys
// for which fits_depth_limit() holds.
SFOCUS_HOST_DEVICE int32_t compute_equal_keys_rank(Segment segment, int32_t position) {
  while (segment.size() > kInsertionSortThreshold) {
    const int32_t middle = segment.middle(), split = get_equal_keys_split(segment);
    position = position == middle
                   ? segment.begin
                   : segment.end - (position == segment.begin ? middle : position) + segment.begin;
    segment =
        position < split ? segment.get_left_partition(split) : segment.get_right_partition(split);
  }
  return position;
}

}  // namespace sfocus
