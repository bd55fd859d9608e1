// The matching kernels. A small plane stays in one block's shared memory. A large plane is in
// the workspace: several blocks run its first rounds, with one launch for each step, and then
// one block completes it.
#pragma once

#include "sfocus/cuda/block_introsort.cuh"
#include "sfocus/cuda/lazy_introsort.cuh"
#include "sfocus/cuda/locally_dominant.cuh"

namespace sfocus::cuda {

// The planes of one launch. Passed by value, so that no copy to the device is needed.
struct MatchParams {
  static constexpr int kMaxIndexCount = 64;
  CubeLayout layout;
  const void* scores;
  TiePolicy ties;
  ScoreOrder order;
  int32_t* match_indices;
  char* workspace;
  // A slice of the selection's `total_index_count` indexes.
  int64_t total_index_count, first_index = 0;
  uint32_t index_count = 0;
  int32_t indexes[kMaxIndexCount] = {};
  // The launch's first plane, in sample-major order over that slice.
  int64_t first_plane = 0;

  __device__ int64_t get_sample(uint32_t plane) const {
    return (first_plane + plane) / index_count;
  }
  __device__ int64_t get_selection_index(uint32_t plane) const {
    return (first_plane + plane) % index_count;
  }

  template <class Key>
  __device__ MatchingState<Key> get_state(uint32_t plane, char* memory) const {
    const int64_t plane_index =
        get_sample(plane) * total_index_count + first_index + get_selection_index(plane);
    return {memory, layout.get_valid_shape(get_sample(plane)), ties,
            match_indices + plane_index * layout.plane.row_count};
  }
  template <class Key>
  __device__ MatchingState<Key> get_state(uint32_t plane) const {
    return get_state<Key>(plane,
                          workspace + plane * MatchingState<Key>::get_byte_count(layout.plane));
  }
};

// Lists the plane's cells in row-major order, with every vertex unmatched.
template <class F>
__device__ void initialize_state(const MatchingState<typename F::Key>& state,
                                 const MatchParams& params, uint32_t plane, ThreadGroup group) {
  const CubeLayout& layout = params.layout;
  const auto* __restrict__ const scores =
      static_cast<const typename F::Bits*>(params.scores) +
      layout.get_offset(params.get_sample(plane),
                        params.indexes[params.get_selection_index(plane)]);
  SFOCUS_UNROLL(4)
  for (uint32_t position = group.thread_rank; position < state.size();
       position += group.thread_count) {
    const uint32_t row = position / state.shape.column_count,
                   column = position % state.shape.column_count;
    state.span.set(position,
                   to_sort_key<F>(scores[row * layout.row_stride + column * layout.column_stride] ^
                                  params.order.get_sign_flip<F>()),
                   state.codec.encode(row, column));
  }
  for (uint32_t row = group.thread_rank; row < uint32_t(layout.plane.row_count);
       row += group.thread_count) {
    state.match_indices[row] = kUnmatched;
  }
  for (const Side side : {kRow, kColumn}) {
    const uint32_t count = side ? state.shape.column_count : state.shape.row_count;
    if (group.thread_rank == 0) state.get_unmatched_count(0, side) = count;
    for (uint32_t vertex = group.thread_rank; vertex < count; vertex += group.thread_count) {
      state.get_round_view(0).unmatched[side][vertex] = vertex;
      state.is_matched(side, vertex) = false;
    }
  }
}

// Shared memory holds the MatchingState, followed by the SortTempStorage.
template <class F>
__global__ void __launch_bounds__(kMaxThreadsPerBlock, 1)
    match_in_shared_memory_kernel(MatchParams params) {
  using Key = typename F::Key;
  const MatchingState<Key> state = params.get_state<Key>(blockIdx.x, get_shared_memory());
  initialize_state<F>(state, params, blockIdx.x, BlockGroup());
  __syncthreads();
  const int32_t remaining_match_count = match_locally_dominant_edges(state, 0);
  char* const storage = get_shared_memory() + MatchingState<Key>::get_byte_count(state.shape);
  if (remaining_match_count > 0)
    match_by_block_introsort(state, *reinterpret_cast<SortTempStorage*>(storage),
                             remaining_match_count);
}

// The `count` consecutive blocks that process one plane.
struct MultiBlockGroup : ThreadGroup {
  uint32_t plane;

  __device__ explicit MultiBlockGroup(uint32_t count)
      : ThreadGroup{blockIdx.x % count * blockDim.x + threadIdx.x, count * blockDim.x},
        plane(blockIdx.x / count) {}
};

template <class F>
__global__ void initialize_in_global_memory_kernel(MatchParams params, uint32_t blocks_per_plane) {
  const MultiBlockGroup group(blocks_per_plane);
  initialize_state<F>(params.get_state<typename F::Key>(group.plane), params, group.plane, group);
}

template <class Key>
__global__ void find_candidates_in_global_memory_kernel(MatchParams params,
                                                        uint32_t blocks_per_plane, int round) {
  const MultiBlockGroup group(blocks_per_plane);
  find_candidates(params.get_state<Key>(group.plane), round, group);
}

template <class Key>
__global__ void match_mutual_candidates_in_global_memory_kernel(MatchParams params,
                                                                uint32_t blocks_per_plane,
                                                                int round) {
  const MultiBlockGroup group(blocks_per_plane);
  match_mutual_candidates(params.get_state<Key>(group.plane), round, group);
}

template <class Key>
__global__ void __launch_bounds__(kMaxThreadsPerBlock, 1)
    finish_in_global_memory_kernel(MatchParams params, int round) {
  const MatchingState<Key> state = params.get_state<Key>(blockIdx.x);
  const int32_t remaining_match_count = match_locally_dominant_edges(state, round);
  match_by_lazy_introsort(state, *reinterpret_cast<LazySortTempStorage<Key>*>(get_shared_memory()),
                          remaining_match_count);
}

}  // namespace sfocus::cuda
