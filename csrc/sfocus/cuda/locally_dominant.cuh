// Locally dominant matching (Preis, 1999), in the parallel rounds of Hoepman (2004).
//
// Invariant: an unmatched cell that is maximal in both its row and its column belongs to the
// greedy matching. A round typically finds half of the remaining matches, for O(cells) work in
// total; a budget of kMaxPassCount passes enforces that bound. A round has two steps, each
// followed by a barrier. Even warps process rows, and odd warps columns.
#pragma once

#include "sfocus/cuda/matching_state.cuh"

namespace sfocus::cuda {

constexpr uint32_t kNoCandidate = ~0u;

// The best cell of a vertex so far. After a legacy tie, the vertex has no candidate.
template <class Key>
struct ArgMax {
  Key key = kMinSentinelKey<Key>;
  uint32_t candidate = kNoCandidate;

  __device__ void merge(ArgMax other, TiePolicy ties) {
    const uint32_t first = other.candidate < candidate ? other.candidate : candidate;
    if (other.key == key) candidate = ties == TiePolicy::kFirst ? first : kNoCandidate;
    if (other.key > key) *this = other;
  }
};

template <class Key>
__device__ void find_candidates(const MatchingState<Key>& state, int round, ThreadGroup group) {
  if (group.thread_rank < 2) state.get_unmatched_count(round + 1, Side(group.thread_rank)) = 0;
  const Side side = Side(group.warp_rank() % 2), opposite_side = get_opposite_side(side);
  const RoundView view = state.get_round_view(round);
  const uint32_t count = state.get_unmatched_count(round, side),
                 neighbor_count = state.get_unmatched_count(round, opposite_side);
  const uint32_t* const vertices = view.unmatched[side];
  const uint32_t* const neighbors = view.unmatched[opposite_side];
  const uint32_t vertex_stride = side ? 1 : state.shape.column_count;
  const uint32_t stride = side ? state.shape.column_count : 1;

  // Each vertex gets as many lanes as are available. A row gets at least 8, for coalescing.
  int shift = 0;
  while (shift < 5 && 2u << shift <= neighbor_count &&
         (count <= group.thread_count >> (shift + 2) || (side == kRow && shift < 3))) {
    ++shift;
  }
  const uint32_t lane_count = 1 << shift, lane_rank = get_lane_id() & (lane_count - 1);
  for (uint32_t start = group.warp_rank() / 2 * kWarpSize >> shift; start < count;
       start += group.thread_count / 2 >> shift) {
    const uint32_t slot = start + (get_lane_id() >> shift);
    const uint32_t vertex = vertices[slot < count ? slot : start];
    const Key* const keys = state.span.keys + vertex * vertex_stride;
    ArgMax<Key> best;
    SFOCUS_UNROLL(4)
    for (uint32_t position = lane_rank; position < neighbor_count; position += lane_count) {
      best.merge({keys[neighbors[position] * stride], neighbors[position]}, state.ties);
    }
    for (int distance = lane_count / 2; distance > 0; distance /= 2) {
      best.merge({__shfl_xor_sync(kFullWarpMask, best.key, distance),
                  __shfl_xor_sync(kFullWarpMask, best.candidate, distance)},
                 state.ties);
    }
    if (lane_rank == 0 && slot < count) view.candidates[side][vertex] = best.candidate;
  }
}

// Matches the vertices that are each other's candidates, and keeps the rest for the next round.
template <class Key>
__device__ void match_mutual_candidates(const MatchingState<Key>& state, int round,
                                        ThreadGroup group) {
  const Side side = Side(group.warp_rank() % 2), opposite_side = get_opposite_side(side);
  const RoundView view = state.get_round_view(round);
  const uint32_t count = state.get_unmatched_count(round, side);
  for (uint32_t position = group.warp_rank() / 2 * kWarpSize + get_lane_id(); position < count;
       position += group.thread_count / 2) {
    const uint32_t vertex = view.unmatched[side][position],
                   candidate = view.candidates[side][vertex];
    if (candidate == kNoCandidate || view.candidates[opposite_side][candidate] != vertex) {
      view.next_unmatched[side][atomicAdd(&state.get_unmatched_count(round + 1, side), 1u)] =
          vertex;
    } else if (side == kRow) {
      state.add_match(vertex, candidate);
    }
  }
}

// Continues from `round`, and returns the number of remaining matches. Stops early at legacy
// ties or when the budget is exhausted; the matches found until then are final.
template <class Key>
__device__ int32_t match_locally_dominant_edges(const MatchingState<Key>& state, int round) {
  constexpr int kMaxPassCount = 8;
  int64_t cell_budget = kMaxPassCount * state.shape.cell_count();
  for (int32_t previous_match_count = -1;; ++round) {
    const PlaneShape unmatched{int32_t(state.get_unmatched_count(round, kRow)),
                               int32_t(state.get_unmatched_count(round, kColumn))};
    cell_budget -= unmatched.cell_count();
    if (unmatched.max_match_count() == 0 || unmatched.max_match_count() == previous_match_count ||
        cell_budget < 0)
      return unmatched.max_match_count();
    previous_match_count = unmatched.max_match_count();
    find_candidates(state, round, BlockGroup());
    __syncthreads();
    match_mutual_candidates(state, round, BlockGroup());
    __syncthreads();
  }
}

}  // namespace sfocus::cuda
