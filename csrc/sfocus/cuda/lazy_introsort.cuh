// Lazy introsort by a whole block, for a plane in the workspace. The algorithm, its invariant
// and its O(cells log cells) bound are those of cpu/matching/lazy_introsort.h. Here it also
// completes TiePolicy::kFirst, where the cell index breaks each tie.
#pragma once

#include "sfocus/cuda/hoare_partition.cuh"

namespace sfocus::cuda {

// Up to this many unmatched cells are ranked without a partition.
constexpr uint32_t kMaxCandidateCount = 256;

// In shared memory.
template <class Key>
struct LazySortTempStorage {
  // A segment's unmatched cells in the order of collection, and the values that break their ties.
  Key keys[kMaxCandidateCount];
  uint32_t cells[kMaxCandidateCount], tie_breakers[kMaxCandidateCount], count;
  // The same cells by rank.
  uint32_t ranked[kMaxCandidateCount];
  bool has_tie_conflict[kMaxCandidateCount];
  Segment segment_stack[kMaxStackDepth];
  WarpSwapCounts warp_counts;
};

// Collects up to kMaxCandidateCount unmatched cells. Returns whether all keys are equal.
template <class Key>
__device__ bool collect_unmatched_cells(const MatchingState<Key>& state,
                                        LazySortTempStorage<Key>& storage, Segment segment) {
  const Key first_key = state.span.keys[segment.begin];
  bool differs = false, overflowed = false;
  for (uint32_t position = segment.begin + threadIdx.x;
       position < uint32_t(segment.end) && !overflowed; position += blockDim.x) {
    const Key key = state.span.keys[position];
    const uint32_t cell = state.span.cells[position];
    differs |= key != first_key;
    if (!state.is_unmatched(cell)) continue;
    const uint32_t slot = atomicAdd(&storage.count, 1u);
    overflowed = slot >= kMaxCandidateCount;
    if (overflowed) continue;
    storage.keys[slot] = key;
    storage.cells[slot] = cell;
    storage.tie_breakers[slot] = state.ties == TiePolicy::kFirst ? cell : position;
  }
  return !__syncthreads_or(differs || overflowed);
}

// Returns true in the first warp if it stopped at equal keys that share a row or a column
// and whose order is not yet known.
template <class Key>
__device__ bool match_candidates_until_tie(const MatchingState<Key>& state,
                                           LazySortTempStorage<Key>& storage, Segment segment,
                                           uint32_t count, bool are_keys_equal,
                                           int32_t& remaining_match_count) {
  const bool uses_equal_keys_rank =
      state.ties == TiePolicy::kLegacy && are_keys_equal && fits_depth_limit(segment);
  const bool is_order_known = state.ties == TiePolicy::kFirst || uses_equal_keys_rank ||
                              segment.size() <= kInsertionSortThreshold;
  if (uses_equal_keys_rank) {
    for (uint32_t slot = threadIdx.x; slot < count; slot += blockDim.x) {
      storage.tie_breakers[slot] =
          compute_equal_keys_rank(segment, int32_t(storage.tie_breakers[slot]));
    }
    __syncthreads();
  }
  for (uint32_t slot = threadIdx.x / kWarpSize; slot < count; slot += blockDim.x / kWarpSize) {
    const Key key = storage.keys[slot];
    const uint32_t cell = storage.cells[slot], tie_breaker = storage.tie_breakers[slot];
    uint32_t rank = 0;
    bool has_conflict = false;
    for (uint32_t start = 0; start < count; start += kWarpSize) {
      const uint32_t other = start + get_lane_id() < count ? start + get_lane_id() : slot;
      const bool equal = storage.keys[other] == key;
      rank += __popc(__ballot_sync(kFullWarpMask, equal ? storage.tie_breakers[other] < tie_breaker
                                                        : storage.keys[other] > key));
      has_conflict |= equal && other != slot && state.have_conflict(cell, storage.cells[other]);
    }
    has_conflict = __ballot_sync(kFullWarpMask, has_conflict);
    if (get_lane_id() == 0)
      storage.ranked[rank] = cell, storage.has_tie_conflict[rank] = has_conflict;
  }
  __syncthreads();
  return threadIdx.x < kWarpSize &&
         !match_in_order(
             state, storage.ranked, count, remaining_match_count,
             [&](uint32_t rank) { return !is_order_known && storage.has_tie_conflict[rank]; });
}

// Control flow is uniform, and each thread keeps its own stack size. Only the first warp
// decrements `remaining_match_count`.
template <class Key>
__device__ void match_by_lazy_introsort(const MatchingState<Key>& state,
                                        LazySortTempStorage<Key>& storage,
                                        int32_t remaining_match_count) {
  Segment segment = make_root_segment(int32_t(state.size()));
  for (int stack_size = 0;;) {
    if (threadIdx.x == 0) storage.count = 0;
    if (__syncthreads_or(remaining_match_count == 0)) return;
    const bool are_keys_equal = collect_unmatched_cells(state, storage, segment);
    const uint32_t count = storage.count;
    const bool is_unfinished = __syncthreads_or(
        count > kMaxCandidateCount ||
        (count > 0 && match_candidates_until_tie(state, storage, segment, count, are_keys_equal,
                                                 remaining_match_count)));

    if (is_unfinished && segment.depth_limit > 0) {
      hoare_partition<4>(BlockGroup(), state, segment, storage.warp_counts, [&](int32_t split) {
        storage.segment_stack[stack_size] = segment.get_right_partition(split);
      });
      __syncthreads();
      segment = segment.get_left_partition(storage.segment_stack[stack_size++].begin);
      continue;
    }
    if (is_unfinished && threadIdx.x < kWarpSize) {
      if (get_lane_id() == 0) heap_sort(state.span + segment.begin, segment.size(), state.ties);
      __syncwarp();
      match_in_order(state, state.span.cells + segment.begin, segment.size(),
                     remaining_match_count);
    }
    if (stack_size == 0) return;
    segment = storage.segment_stack[--stack_size];
  }
}

}  // namespace sfocus::cuda
