// Greedy matching in the legacy tie order by lazy introsort, a form of incremental
// quicksort (Paredes and Navarro, 2006). O(cells log cells) in the worst case.
//
// Segments are visited in descending key order. One is partitioned only while its unmatched
// cells are many or tied; the rest are skipped unsorted, and the sort ends at the last match.
// Invariant: each pending segment holds the elements that std::sort would have there, in
// the same order. So a partition moves every cell, unmatched or not.
//
// A large segment's left half is written above all live segments, and its right half is produced
// in place only if it is ever needed.
#pragma once

#include "sfocus/cpu/matching/half_partition.h"
#include "sfocus/cpu/matching/hoare_partition.h"
#include "sfocus/cpu/matching/row_bounds.h"
#include "sfocus/cpu/matching/segment_matcher.h"

namespace sfocus::cpu {

template <class V, class F>
class LazyIntrosortMatcher {
 public:
  LazyIntrosortMatcher(const KeyRows<V, F>& plane, int thread_count, Workspace& workspace,
                       int32_t* match_indices)
      : plane_(plane),
        thread_count_(thread_count),
        size_(plane.shape.cell_count()),
        capacity_(compute_capacity(plane)),
        is_lazy_(capacity_ > size_),
        // Only a lazy sort reads the plane again, whose copy the auxiliary buffer may hold.
        swap_buffer_(is_lazy_ ? workspace.swaps : workspace.auxiliary),
        span_(reserve_span(workspace.primary, capacity_)),
        state_(plane.shape, workspace.bitset, match_indices),
        bounds_(plane, state_, workspace.per_row) {}

  void run() {
    const Segment root = make_root_segment(size_);
    if (is_lazy_ && plane_.is_contiguous() && plane_.shape.column_count >= kLanes) {
      const PlaneSource<V, F> source(plane_);
      const Key pivot = source.pivot_key();
      const HalfPartitioner<V, PlaneSource<V, F>> partitioner(source, 1, size_, pivot,
                                                              thread_count_);
      const int32_t split = partitioner.split();
      partitioner.write_left_half(span_);
      span_.set(0, pivot, source.pivot_cell());
      match_left_half(root.get_left_partition(split), pivot, pad_cells(split));
      if (!can_skip(size_ - split, kMinSentinelKey<Key>)) {
        // It replaces the left half, whose memory is still cached.
        const Segment right = relocate(root.get_right_partition(split), 0);
        partitioner.write_right_half(span_ + (right.begin - split));
        match_segment(right, kMinSentinelKey<Key>, pad_cells(right.end));
      }
    } else {
      copy_plane();
      match_segment(root, kMinSentinelKey<Key>, pad_cells(size_));
    }
    state_.add_last_match();
  }

 private:
  using Key = typename V::Key;
  using Vec = typename V::Vec;
  using Words = typename V::Words;
  using Partitioner = HalfPartitioner<V, SpanSource<V>>;
  static constexpr int kLanes = V::kLanes;
  // Smaller segments are faster to partition in place, and to scan than to bound.
  static constexpr int kMinLazySize = 4096, kMinBoundedSize = 128;

  // A large plane gets what the other buffers leave of 23 bytes for each cell.
  static int64_t compute_capacity(const KeyRows<V, F>& plane) {
    constexpr int64_t entry_bytes = sizeof(Key) + sizeof(uint32_t);
    const auto [row_count, column_count] = plane.shape;
    const int64_t size = plane.shape.cell_count();
    if (size < kMinLazySize) return size;
    // A plane with short rows may have been transposed for an earlier algorithm.
    const int64_t copy_bytes =
        plane.is_copy || column_count < kLanes ? size * sizeof(typename F::Bits) : 0;
    const int64_t swap_bytes = size / 2 * entry_bytes;
    const int64_t bound_bytes = (int64_t{row_count} + column_count) * sizeof(Key);
    return std::clamp((23 * size - copy_bytes - swap_bytes - bound_bytes) / entry_bytes, size,
                      kMaxPlaneCells);
  }

  static KeyIndexSpan<Key> reserve_span(Buffer& buffer, int64_t size) {
    const auto [keys, cells] = reserve_arrays<Key, uint32_t>(buffer, size);
    return {keys, cells};
  }

  void copy_plane() {
    const auto [row_count, column_count] = plane_.shape;
    for (int32_t row = 0; row < row_count; ++row) {
      const KeyIndexSpan<Key> row_span = span_ + int64_t{row} * column_count;
      const Words first_cells = Words(V::iota()) + state_.codec.encode(row, 0);
      plane_.for_each_vector(row, [&](int64_t column, Vec keys) {
        V::store(row_span.keys + column, keys);
        V::store(row_span.cells + column, Vec(first_cells + uint32_t(column)));
      });
    }
  }

  // A vector load extends past a segment, and the state looks up every lane. Returns the first
  // unused position.
  int64_t pad_cells(int64_t end) {
    std::fill_n(span_.cells + end, kCellPaddingCount, 0);
    return (end + kCellPaddingCount + kLanes - 1) & -kLanes;
  }

  template <class Function>
  decltype(auto) dispatch_matcher(Function function) {
    return state_.dispatch_unmatched_set(
        [&](auto unmatched) { return function(SegmentMatcher(span_, state_, unmatched)); });
  }

  // Whether the next segment, whose keys are at least `min_key`, has no unmatched cell.
  bool can_skip(int64_t size, Key min_key) {
    if (is_lazy_ && size >= kMinBoundedSize && !state_.is_determined()) {
      // The bounds start with a scan of the unmatched rows, which must not cost more than the
      // segment.
      const auto [row_count, column_count] = plane_.shape;
      const int64_t match_count = state_.match_count();
      uses_bounds_ |= (row_count - match_count) * column_count <= size &&
                      3 * match_count > state_.remaining_match_count();
      if (uses_bounds_) bounds_.match_until_tie(size);
    }
    return state_.is_determined() || min_key > state_.max_key();
  }

  // Returns false if the segment must be partitioned.
  template <class Matcher>
  bool try_match(const Matcher& matcher, const Segment& segment, Key min_key) {
    const auto [begin, end, depth_limit] = segment;
    const bool is_partitionable = segment.size() > kInsertionSortThreshold;
    if (is_partitionable && fits_depth_limit(segment) && are_keys_equal<V>(span_.keys, begin, end))
      return matcher.match_equal_keys(begin, end), true;
    // The scan for candidates is certain to fail in these two cases.
    const bool holds_tie =
        state_.is_maximum_tied() && is_partitionable && min_key < state_.max_key();
    const bool has_too_many =
        state_.match_count() == 0 && segment.size() > Matcher::kMaxCandidateCount;
    if (!holds_tie && !has_too_many && matcher.try_match_candidates(begin, end)) return true;
    if (depth_limit == 0) matcher.match_by_heap_sort(begin, end);
    return depth_limit == 0;
  }

  // Storage from `free_begin` on is unused. The recursion is bounded by the depth limit.
  void match_segment(const Segment& whole, Key min_key, int64_t free_begin) {
    // Copied by member: one wide load could not be forwarded from the caller's narrow stores.
    Segment segment{whole.begin, whole.end, whole.depth_limit};
    while (segment.size() > 0 && !can_skip(segment.size(), min_key)) {
      if (dispatch_matcher(
              [&](const auto& matcher) { return try_match(matcher, segment, min_key); }))
        return;

      span_.swap(segment.begin, select_median_of_three(span_, segment, TiePolicy::kLegacy));
      const Key pivot = span_.keys[segment.begin];
      if (!is_lazy_ || segment.size() < kMinLazySize ||
          !try_partition_lazily(segment, pivot, min_key, free_begin)) {
        const int32_t split = hoare_partition<V>(span_, segment.begin, segment.end,
                                                 reserve_span(swap_buffer_, segment.size() / 2));
        match_left_half(segment.get_left_partition(split), pivot, free_begin);
        segment = segment.get_right_partition(split);
      }
    }
  }

  void match_left_half(const Segment& segment, Key pivot, int64_t free_begin) {
    match_segment(segment, pivot, free_begin);
    // No later key exceeds the pivot.
    if (pivot < plane_.min_key && !state_.is_determined()) state_.stop();
  }

  // Returns `half` as it would lie in the unused storage, at the same lane.
  static Segment relocate(Segment half, int64_t free_begin) {
    const int32_t begin = free_begin + half.begin % kLanes;
    return {begin, begin + half.size(), half.depth_limit};
  }

  // Matches the left half, and replaces `segment` by the right one, or by an empty one if that
  // can be skipped. Returns false, having changed nothing, if neither half fits.
  __attribute__((noinline)) bool try_partition_lazily(Segment& segment, Key pivot, Key min_key,
                                                      int64_t& free_begin) {
    const Partitioner partitioner({span_}, segment.begin + 1, segment.end, pivot, thread_count_);
    const Segment left = segment.get_left_partition(partitioner.split()),
                  right = segment.get_right_partition(partitioner.split());
    const int64_t free_size = capacity_ - free_begin - kLanes;
    if (pivot > state_.max_key()) {
      // The left half has no unmatched cell.
    } else if (left.size() <= free_size) {
      const Segment moved = relocate(left, free_begin);
      // The pivot may end a vector, whose other cells are then not copied.
      V::store(span_.cells + free_begin, Vec{});
      partitioner.write_left_half(span_ + (moved.begin - left.begin));
      span_.set(moved.begin, pivot, span_.cells[left.begin]);
      match_left_half(moved, pivot, pad_cells(moved.end));
    } else if (right.size() <= free_size) {
      // After poor pivots only the right half fits, and the left one replaces its source.
      segment = relocate(right, free_begin);
      partitioner.write_right_half(span_ + (segment.begin - right.begin));
      free_begin = pad_cells(segment.end);
      partitioner.write_left_half(span_);
      match_left_half(left, pivot, free_begin);
      return true;
    } else {
      return false;
    }
    segment = can_skip(right.size(), min_key) ? Segment{} : right;
    if (segment.size() > 0) partitioner.write_right_half(span_);
    return true;
  }

  const KeyRows<V, F>& plane_;
  const int thread_count_;
  const int64_t size_, capacity_;
  // Whether halves are deferred and row bounds are kept, which pays only on a large plane.
  const bool is_lazy_;
  Buffer& swap_buffer_;
  const KeyIndexSpan<Key> span_;
  MatchingState<V> state_;
  RowBounds<V, F> bounds_;
  bool uses_bounds_ = false;
};

}  // namespace sfocus::cpu
