// CUDA-specific syntax, and thread groups in the style of cooperative groups. The tests' emulator
// replaces the former and the intrinsics, to run the same kernels on the host.
#pragma once

#include "sfocus/cuda/kernels.h"

#ifdef __CUDACC__
#include <cuda_runtime.h>

#define SFOCUS_PRAGMA(text) _Pragma(#text)
#define SFOCUS_UNROLL(times) SFOCUS_PRAGMA(unroll times)

namespace sfocus::cuda {

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), int block_count, int thread_count, size_t shared_bytes,
            Stream stream, Arguments... arguments) {
  kernel<<<block_count, thread_count, shared_bytes, stream>>>(arguments...);
}

__device__ inline char* get_shared_memory() {
  extern __shared__ __align__(16) char memory[];
  return memory;
}

}  // namespace sfocus::cuda
#endif

namespace sfocus::cuda {

constexpr int kWarpSize = 32;
constexpr int kMaxThreadsPerBlock = 1024;
constexpr unsigned kFullWarpMask = 0xffffffff;

__device__ inline int get_lane_id() { return threadIdx.x % kWarpSize; }

__device__ inline uint32_t reduce_warp_sum(uint32_t value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_add_sync(kFullWarpMask, value);
#else
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(kFullWarpMask, value, distance);
  }
  return value;
#endif
}

// The whole warps that cooperate on one task, and this thread's rank among them.
struct ThreadGroup {
  uint32_t thread_rank, thread_count;

  __device__ uint32_t warp_rank() const { return thread_rank / kWarpSize; }
  __device__ uint32_t warp_count() const { return thread_count / kWarpSize; }
};

struct BlockGroup : ThreadGroup {
  __device__ BlockGroup() : ThreadGroup{threadIdx.x, blockDim.x} {}
  __device__ void synchronize() const { __syncthreads(); }
  // Also synchronizes the group.
  __device__ bool any(bool vote) const { return __syncthreads_or(vote); }
};

struct WarpGroup : ThreadGroup {
  __device__ WarpGroup() : ThreadGroup{threadIdx.x % kWarpSize, kWarpSize} {}
  __device__ void synchronize() const { __syncwarp(); }
  __device__ bool any(bool vote) const {
    synchronize();
    return __ballot_sync(kFullWarpMask, vote);
  }
};

}  // namespace sfocus::cuda
