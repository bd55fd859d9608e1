// Matches the cells of an introsort's segment, where that needs no further partition.
#pragma once

#include "sfocus/cpu/matching/line_scan.h"
#include "sfocus/cpu/matching/matching_state.h"

namespace sfocus::cpu {

// The cells that follow a segment, and those that share its first vector, must be valid too.
constexpr int kCellPaddingCount = kInsertionSortThreshold;

template <class V, BitsetSize bitset_size>
class SegmentMatcher {
 public:
  using Key = typename V::Key;
  static constexpr int kMaxCandidateCount = std::max(2 * V::kLanes, kInsertionSortThreshold);

  SegmentMatcher(KeyIndexSpan<Key> span, MatchingState<V>& state,
                 UnmatchedSet<V, bitset_size> unmatched)
      : span_(span), state_(state), unmatched_(unmatched) {}

  // Matches by key alone if few cells are unmatched. Returns false if the segment must be
  // partitioned: there are too many, or equal keys share a row or a column.
  bool try_match_candidates(int64_t begin, int64_t end) const {
    const KeyIndexSpan<Key> span = span_;
    const auto unmatched = unmatched_;
    if (end - begin <= kInsertionSortThreshold) {
      const Mask lanes = get_unmatched_lanes(unmatched, span.cells + begin, end - begin);
      return match_by_key<kInsertionSortThreshold, true>(span + begin, lanes);
    }
    Key keys[kMaxCandidateCount + kLanes];
    uint32_t cells[kMaxCandidateCount + kLanes];
    int64_t count = 0, offset = begin & -kLanes;
    for (Mask valid = ~Mask{} << (begin - offset); offset < end;
         offset += kLanes, valid = ~Mask{}) {
      const Vec candidates = V::load(span.cells + offset);
      Mask lanes = unmatched.contains(candidates) & valid;
      if (__builtin_expect(end - offset < kLanes, false)) lanes &= V::first_n(end - offset);
      if (bitset_size == BitsetSize::kAny && !lanes) continue;
      V::store(keys + count, V::compress(lanes, V::load(span.keys + offset)));
      V::store(cells + count, V::compress(lanes, candidates));
      count += V::count_true(lanes);
      if (count > kMaxCandidateCount) return false;
    }
    return match_by_key<kMaxCandidateCount, false>({keys, cells}, (uint64_t{1} << count) - 1);
  }

  // For a segment of equal keys for which fits_depth_limit() holds.
  void match_equal_keys(int64_t begin, int64_t end) const {
    match_equal_run<1>(span_.cells[begin], span_.cells + begin + 1, end - begin - 1);
  }

  // For a segment whose depth_limit is 0.
  void match_by_heap_sort(int64_t begin, int64_t end) const {
    heap_sort(span_ + begin, end - begin, TiePolicy::kLegacy);
    for (int64_t position = begin; position < end; ++position) match_cell(span_.cells[position]);
  }

 private:
  using Vec = typename V::Vec;
  using Words = typename V::Words;
  static constexpr int kLanes = V::kLanes;
  // A longer run is first scanned for an unmatched cell. Long rows leave long runs without one.
  static constexpr int kMaxUnscannedCount = bitset_size <= BitsetSize::kTwoWords ? 256 : 40;

  // Returns one bit for each unmatched cell. `count` is at most kInsertionSortThreshold.
  __attribute__((always_inline)) static Mask get_unmatched_lanes(
      UnmatchedSet<V, bitset_size> unmatched, const uint32_t* cells, uint32_t count) {
    Mask lanes = 0;
    for (int offset = 0; offset < kInsertionSortThreshold; offset += kLanes)
      lanes |= unmatched.contains(V::load(cells + offset)) << offset;
    return lanes & ((1u << count) - 1);
  }

  // Matches the candidates at the set bits of `lanes` by repeated maxima. Unless `is_stable`,
  // returns false at equal keys that share a row or a column.
  template <int capacity, bool is_stable>
  __attribute__((always_inline)) bool match_by_key(KeyIndexSpan<Key> candidates,
                                                   uint64_t lanes) const {
    if (!lanes) return true;
    constexpr int vector_count = capacity / kLanes;
    const auto unmatched = unmatched_;
    const Vec sentinel = V::broadcast(kMinSentinelKey<Key>);
    const uint32_t column_mask = unmatched.codec.column_mask();
    Vec keys[vector_count];
    Words cells[vector_count];
    for (int v = 0; v < vector_count; ++v) {
      const auto is_excluded = (V::broadcast(1) << V::iota() & Key(lanes >> v * kLanes)) == 0;
      keys[v] = is_excluded ? sentinel : V::load(candidates.keys + v * kLanes);
      cells[v] = Words(V::load(candidates.cells + v * kLanes));
    }
    while (lanes) {
      const uint64_t max_lanes = find_maximum_lanes<V>(keys);
      const uint32_t cell = candidates.cells[__builtin_ctzll(max_lanes)];
      uint64_t conflict_lanes = 0;
      for (int v = 0; v < vector_count; ++v) {
        const Words difference = cells[v] ^ cell;
        const Words row_bits = difference & ~column_mask, column_bits = difference & column_mask;
        const Vec distance = Vec(row_bits < column_bits ? row_bits : column_bits);
        conflict_lanes |= uint64_t{V::equal(distance, Vec{})} << v * kLanes;
        keys[v] = distance == 0 ? sentinel : keys[v];
      }
      if (!is_stable && (max_lanes & (max_lanes - 1) & conflict_lanes)) {
        state_.set_tied_maximum(candidates.keys[__builtin_ctzll(max_lanes)]);
        return false;
      }
      state_.add_match(unmatched, cell);
      lanes &= ~conflict_lanes;
    }
    return true;
  }

  void match_cell(uint32_t cell) const {
    if (unmatched_.contains(cell)) state_.add_match(unmatched_, cell);
  }

  bool has_unmatched_cell(const uint32_t* cells, int64_t count) const {
    const auto unmatched = unmatched_;
    for (int64_t offset = 0; offset < count; offset += kLanes) {
      if (const Mask lanes = unmatched.contains(V::load(cells + offset)))
        return V::find_first_true(lanes) < count - offset;
    }
    return false;
  }

  // Matches a segment of equal keys that consists of `head`, and then of `cells` in `direction`.
  // Its partition swaps the head with the middle cell and reverses the rest, so both halves have
  // that form again, and no cell needs to move.
  template <int direction>
  __attribute__((noinline)) void match_equal_run(uint32_t head, const uint32_t* cells,
                                                 uint32_t count) const {
    if (count < kInsertionSortThreshold) return match_short_run<direction>(head, cells, count);
    if (state_.is_determined()) return;
    if (count > kMaxUnscannedCount && !has_unmatched_cell(cells, count) &&
        !unmatched_.contains(head))
      return;
    const uint32_t left_count = count / 2, right_count = count - 1 - left_count;
    const uint32_t* middle = cells + (direction > 0 ? right_count : left_count);
    const uint32_t *left = direction > 0 ? middle + 1 : cells,
                   *right = direction > 0 ? cells : middle + 1;
    if (left_count < kInsertionSortThreshold) {
      match_short_run<-direction>(*middle, left, left_count);
      match_short_run<-direction>(head, right, right_count);
    } else {
      match_equal_run<-direction>(*middle, left, left_count);
      match_equal_run<-direction>(head, right, right_count);
    }
  }

  // As match_equal_run(), for a segment that the sort leaves in its order.
  template <int direction>
  __attribute__((always_inline)) void match_short_run(uint32_t head, const uint32_t* cells,
                                                      uint32_t count) const {
    const auto unmatched = unmatched_;
    match_cell(head);
    while (const Mask lanes = get_unmatched_lanes(unmatched, cells, count)) {
      state_.add_match(unmatched,
                       cells[direction > 0 ? __builtin_ctz(lanes) : 31 - __builtin_clz(lanes)]);
    }
  }

  const KeyIndexSpan<Key> span_;
  MatchingState<V>& state_;
  const UnmatchedSet<V, bitset_size> unmatched_;
};

}  // namespace sfocus::cpu
