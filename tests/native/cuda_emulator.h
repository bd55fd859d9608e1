// The subset of CUDA that the kernels use, with one host thread for each CUDA thread.
//
// Only __syncthreads and __syncwarp order memory for ThreadSanitizer. Shuffles and ballots
// wait through relaxed atomics, so that they hide no missing barrier.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <thread>
#include <vector>

#define __global__
#define __device__
#define __launch_bounds__(...)
#define SFOCUS_UNROLL(times)

namespace emulator {

// Blocks are capped at this size, which any correct kernel here must allow.
#ifndef MAX_THREADS_PER_BLOCK
#define MAX_THREADS_PER_BLOCK 64
#endif
constexpr int kMaxThreadCount = MAX_THREADS_PER_BLOCK, kConcurrentBlockCount = 2,
              kMaxSharedMemoryBytes = 48 << 10;

class Barrier {
 public:
  void wait(unsigned member_count, std::memory_order arrive, std::memory_order leave) {
    const uint64_t target_count =
        (arrivals_.fetch_add(1, arrive) / member_count + 1) * member_count;
    while (arrivals_.load(leave) < target_count) std::this_thread::yield();
  }

 private:
  std::atomic<uint64_t> arrivals_{0};
};

// Each member stores a value, waits, and reads the others. Two sets of slots alternate.
struct Group {
  Barrier ordering, exchanging;
  std::atomic<uint64_t> slots[2][1024];

  void synchronize(unsigned member_count) {
    ordering.wait(member_count, std::memory_order_acq_rel, std::memory_order_acquire);
    // Otherwise a fast thread's next arrival would order its writes before a slow thread's reads.
    exchange_wait(member_count);
  }
  const std::atomic<uint64_t>* exchange(unsigned member_count, int member, int& parity,
                                        uint64_t value) {
    slots[parity ^= 1][member].store(value, std::memory_order_relaxed);
    exchange_wait(member_count);
    return slots[parity];
  }

 private:
  void exchange_wait(unsigned member_count) {
    // Real fences, which ThreadSanitizer does not model.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    exchanging.wait(member_count, std::memory_order_relaxed, std::memory_order_relaxed);
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }
};

struct Block {
  Group whole, warps[32];
  std::unique_ptr<char[]> shared;
};
inline thread_local Block* block;
inline thread_local int block_parity, warp_parity;

}  // namespace emulator

inline thread_local struct {
  unsigned x;
} threadIdx, blockIdx, blockDim, gridDim;

inline void __syncthreads() { emulator::block->whole.synchronize(blockDim.x); }
inline void __trap() {
  std::fflush(stdout);
  std::_Exit(3);
}
inline void __syncwarp() { emulator::block->warps[threadIdx.x / 32].synchronize(32); }

inline int __syncthreads_or(bool vote) {
  const auto* votes =
      emulator::block->whole.exchange(blockDim.x, threadIdx.x, emulator::block_parity, vote);
  __syncthreads();
  return std::any_of(votes, votes + blockDim.x,
                     [](auto& v) { return v.load(std::memory_order_relaxed); });
}

inline const std::atomic<uint64_t>* warp_exchange(uint64_t value) {
  return emulator::block->warps[threadIdx.x / 32].exchange(32, threadIdx.x % 32,
                                                           emulator::warp_parity, value);
}

template <class T>
T __shfl_xor_sync(unsigned, T value, int distance) {
  return T(warp_exchange(value)[(threadIdx.x % 32) ^ distance].load(std::memory_order_relaxed));
}

inline unsigned __ballot_sync(unsigned, bool vote) {
  const auto* votes = warp_exchange(vote);
  unsigned ballot = 0;
  for (int lane = 0; lane < 32; ++lane)
    ballot |= votes[lane].load(std::memory_order_relaxed) << lane;
  return ballot;
}

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __ffs(unsigned bits) { return __builtin_ffs(bits); }

template <class T>
T atomicAdd(T* total, T amount) {
  return __atomic_fetch_add(total, amount, __ATOMIC_RELAXED);
}

enum cudaError_t { cudaSuccess };
struct cudaFuncAttributes {};
template <class Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, Kernel) {
  return cudaSuccess;
}
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline const char* cudaGetErrorString(cudaError_t) { return "no error"; }
inline cudaError_t cudaGetDevice(int* device) { return *device = 0, cudaSuccess; }
inline cudaError_t cudaSetDevice(int) { return cudaSuccess; }
enum { cudaDevAttrMaxSharedMemoryPerBlockOptin, cudaFuncAttributeMaxDynamicSharedMemorySize };
inline cudaError_t cudaDeviceGetAttribute(int* bytes, int, int) {
  return *bytes = emulator::kMaxSharedMemoryBytes, cudaSuccess;
}
template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel, int, int) {
  return cudaSuccess;
}
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline cudaError_t cudaMalloc(void** memory, size_t size) {
  return *memory = std::malloc(size), cudaSuccess;
}
inline cudaError_t cudaFree(void* memory) { return std::free(memory), cudaSuccess; }
enum cudaMemcpyKind { cudaMemcpyDefault };
inline cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind) {
  return std::memcpy(to, from, size), cudaSuccess;
}
inline cudaError_t cudaMemsetAsync(void* to, int byte, size_t size, void*) {
  return std::memset(to, byte, size), cudaSuccess;
}

namespace sfocus::cuda {

inline char* get_shared_memory() { return emulator::block->shared.get(); }

template <class Kernel, class... Arguments>
void launch(Kernel kernel, int blocks, int threads, size_t shared_bytes, void*,
            Arguments... arguments) {
  if (blocks < 1 || threads > 1024 || shared_bytes > emulator::kMaxSharedMemoryBytes) std::abort();
  threads = std::min(threads, emulator::kMaxThreadCount);
  std::vector<emulator::Block> grid(blocks);
  for (auto& block : grid) {
    block.shared.reset(new char[shared_bytes]);
    std::memset(block.shared.get(), 0xa5, shared_bytes);
  }
  std::vector<std::thread> workers;
  for (int first = 0; first < std::min(blocks, emulator::kConcurrentBlockCount); ++first) {
    for (int t = 0; t < threads; ++t) {
      workers.emplace_back([&, first, t] {
        threadIdx.x = t, blockDim.x = threads, gridDim.x = blocks;
        for (int b = first; b < blocks; b += emulator::kConcurrentBlockCount) {
          emulator::block = &grid[blockIdx.x = b];
          kernel(arguments...);
        }
      });
    }
  }
  for (auto& thread : workers) thread.join();
}

}  // namespace sfocus::cuda
