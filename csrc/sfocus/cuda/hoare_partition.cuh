// Hoare partition (Hoare, 1962) by a block or a warp, with exactly the swaps of libstdc++.
//
// It lists the positions where each of the two scans would stop. Invariant: swapping the k-th
// entries of the lists, until they cross, equals the sequential partition. O(n) work.
#pragma once

#include <initializer_list>
#include <type_traits>

#include "sfocus/cuda/matching_state.cuh"

namespace sfocus::cuda {

// The number of swap candidates of the left scan and of the right scan.
struct SwapCounts {
  uint32_t candidates[2];
};
// The counts of each warp of a block, in shared memory.
using WarpSwapCounts = SwapCounts[kMaxThreadsPerBlock / kWarpSize];

// TiePolicy::kFirst allows any pivot, and the legacy pivot is poor on the long sorted runs
// that padding creates. So its three pivot candidates are drawn at random.
template <class Key>
__device__ void move_pivot_to_front(const MatchingState<Key>& state, Segment segment) {
  if (state.ties == TiePolicy::kFirst) {
    uint32_t random = segment.begin + segment.end;
    for (const int32_t candidate : {segment.begin + 1, segment.middle(), segment.end - 1}) {
      random = (random ^ random >> 15) * 0x9e3779b1;
      state.span.swap(candidate, segment.begin + (uint64_t{random} * segment.size() >> 32));
    }
  }
  state.span.swap(segment.begin, select_median_of_three(state.span, segment, state.ties));
}

// Advances both scans through steps [first, last), and adds their swap candidates to `counts`.
// Calls on_candidate(is right scan, rank in that scan, position) for each.
template <int kReadAhead, TiePolicy kTies, class Key, class OnCandidate>
__device__ void collect_swap_positions(KeyIndexSpan<Key> span, Segment segment, uint32_t first,
                                       uint32_t last, SwapCounts& counts,
                                       OnCandidate on_candidate) {
  const uint32_t pivot = segment.begin, max_swap_count = segment.size() / 2;
  const auto get_position = [&](int is_right_scan, uint32_t step) {
    return is_right_scan ? segment.end - 1 - step : pivot + 1 + step;
  };
  for (uint32_t start = first; start < last && (counts.candidates[0] < max_swap_count ||
                                                counts.candidates[1] < max_swap_count);
       start += kReadAhead * kWarpSize) {
    bool candidates[kReadAhead][2];
    SFOCUS_UNROLL(kReadAhead)
    for (int k = 0; k < kReadAhead; ++k) {
      const uint32_t step = start + k * kWarpSize + get_lane_id(),
                     readable = step < last ? step : 0;
      candidates[k][0] =
          (step < last) & !span.compare_greater(get_position(0, readable), pivot, kTies);
      candidates[k][1] =
          (step < last) & !span.compare_greater(pivot, get_position(1, readable), kTies);
    }
    SFOCUS_UNROLL(2 * kReadAhead)
    for (int both = 0; both < 2 * kReadAhead; ++both) {
      const int k = both / 2, is_right_scan = both % 2;
      const unsigned ballot = __ballot_sync(kFullWarpMask, candidates[k][is_right_scan]);
      const uint32_t rank =
          counts.candidates[is_right_scan] + __popc(ballot & ((1u << get_lane_id()) - 1));
      if (candidates[k][is_right_scan] & (rank < max_swap_count)) {
        on_candidate(is_right_scan, rank,
                     get_position(is_right_scan, start + k * kWarpSize + get_lane_id()));
      }
      counts.candidates[is_right_scan] += __popc(ballot);
    }
  }
}

// One thread calls on_split(split). The swaps are complete after the group's next barrier.
// Each thread keeps `kReadAhead` loads in flight for each scan; global memory needs more.
template <int kReadAhead, class Group, class Key, class OnSplit>
__device__ void hoare_partition(Group group, const MatchingState<Key>& state, Segment segment,
                                WarpSwapCounts& warp_counts, OnSplit on_split) {
  if (group.thread_rank == 0) move_pivot_to_front(state, segment);
  group.synchronize();

  // Each warp scans one range in each direction. At most `half` pairs can be swapped.
  const uint32_t steps = segment.size() - 1, half = segment.size() / 2;
  const uint32_t items_per_warp = (steps / group.thread_count + 1) * kWarpSize,
                 first = group.warp_rank() * items_per_warp;
  const uint32_t last = first + items_per_warp < steps ? first + items_per_warp : steps;
  const auto scan_warp_range = [&](SwapCounts counts, auto on_candidate) {
    state.ties == TiePolicy::kFirst ? collect_swap_positions<1, TiePolicy::kFirst>(
                                          state.span, segment, first, last, counts, on_candidate)
                                    : collect_swap_positions<kReadAhead, TiePolicy::kLegacy>(
                                          state.span, segment, first, last, counts, on_candidate);
    return counts;
  };
  const SwapPositionView positions = state.get_swap_position_view(segment);
  const auto store_position = [&](int is_right_scan, uint32_t rank, uint32_t position) {
    (is_right_scan ? positions.right : positions.left)[rank] = position;
  };
  SwapCounts total{};
  if constexpr (std::is_same_v<Group, WarpGroup>) {
    total = scan_warp_range({}, store_position);
  } else {
    const SwapCounts own_counts = scan_warp_range({}, [](int, uint32_t, uint32_t) {});
    if (get_lane_id() == 0) warp_counts[group.warp_rank()] = own_counts;
    group.synchronize();
    SwapCounts preceding;
    SFOCUS_UNROLL(2)
    for (int side = 0; side < 2; ++side) {
      const uint32_t other = get_lane_id(), candidates = other < group.warp_count()
                                                             ? warp_counts[other].candidates[side]
                                                             : 0;
      total.candidates[side] = reduce_warp_sum(candidates);
      preceding.candidates[side] = reduce_warp_sum(other < group.warp_rank() ? candidates : 0);
    }
    scan_warp_range(preceding, store_position);
  }
  group.synchronize();

  // Pairs are swapped until the scans cross. An exhausted scan is at the opposite end.
  const auto get_left = [&](uint32_t k) {
    return k < half && k < total.candidates[0] ? positions.left[k] : uint32_t(segment.end);
  };
  const auto get_right = [&](uint32_t k) {
    return k < half && k < total.candidates[1] ? positions.right[k] : 0;
  };
  uint32_t k = group.thread_rank;
  for (; get_left(k) < get_right(k); k += group.thread_count)
    state.span.swap(positions.left[k], positions.right[k]);
  if (k == 0) {
    on_split(int32_t(get_left(0)));
  } else if (get_left(k - 1) < get_right(k - 1)) {
    on_split(int32_t(get_left(k) < get_right(k - 1) ? get_left(k) : get_right(k - 1)));
  }
}

}  // namespace sfocus::cuda
