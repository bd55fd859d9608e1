#include <algorithm>
#include <atomic>
#include <cstdio>
#include <stdexcept>
#include <string>

#include "sfocus/cuda/kernels.h"
#include "sfocus/cuda/match_kernels.cuh"
#include "sfocus/cuda/write_kernels.cuh"

namespace sfocus::cuda {
namespace {

constexpr int kThreadsPerBlock = 256;
constexpr int kCellsPerThread = 6;
constexpr int64_t kMaxBlockCount = 1 << 16;
// The shared memory that a block gets without opting in, on every architecture.
constexpr int kDefaultSharedMemoryBytes = 48 << 10;
// With at most this many unmatched cells, one block runs a round faster than two launches.
constexpr int64_t kMaxSingleBlockCells = 1 << 14;
// The workspace budget of one launch. Further planes are processed by later launches.
constexpr int64_t kMaxWorkspaceBytes = 1 << 30;

void check_cuda_status(cudaError_t status) {
  if (status != cudaSuccess)
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
}

int get_current_device() {
  int device;
  check_cuda_status(cudaGetDevice(&device));
  return device;
}

int get_max_shared_memory_bytes() {
  int bytes;
  check_cuda_status(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                           get_current_device()));
  return bytes;
}

__global__ void validate_lengths_kernel(CubeLayout layout) {
  grid_stride_loop(layout.batch_size, [&](auto sample) {
    if (layout.has_valid_lengths(sample)) return;
    printf(
        "paddle_sfocus: lengths must be between [0, 0] and [%d, %d], got [%lld, %lld] for sample "
        "%lld\n",
        layout.plane.row_count, layout.plane.column_count,
        (long long)layout.get_length(sample, kRow), (long long)layout.get_length(sample, kColumn),
        (long long)sample);
    __trap();
  });
}

struct MatchPlan {
  // One of the two is 0.
  int64_t shared_bytes, workspace_bytes;
  int64_t planes_per_launch;
};

MatchPlan make_match_plan(const CubeLayout& layout, int64_t index_count) {
  return dispatch_dtype(layout.dtype, [&](auto traits) {
    const int64_t state_bytes =
        MatchingState<typename decltype(traits)::Key>::get_byte_count(layout.plane);
    const int64_t shared =
        state_bytes + SortTempStorage::get_byte_count(uint32_t(layout.plane.cell_count()));
    if (shared <= kDefaultSharedMemoryBytes || shared <= get_max_shared_memory_bytes()) {
      return MatchPlan{shared, 0, kMaxBlockCount};
    }
    const int64_t plane_count =
        std::min(layout.batch_size * std::min<int64_t>(index_count, MatchParams::kMaxIndexCount),
                 kMaxWorkspaceBytes / state_bytes + 1);
    return MatchPlan{0, plane_count * state_bytes, plane_count};
  });
}

template <class F>
void launch_in_shared_memory(const MatchParams& params, int count, int64_t shared_bytes,
                             Stream stream) {
  if (shared_bytes > kDefaultSharedMemoryBytes) {
    // Always the maximum, so that no other thread lowers it before the launch.
    check_cuda_status(cudaFuncSetAttribute(match_in_shared_memory_kernel<F>,
                                           cudaFuncAttributeMaxDynamicSharedMemorySize,
                                           get_max_shared_memory_bytes()));
  }
  int thread_count = 2 * kWarpSize;
  while (thread_count < kMaxThreadsPerBlock &&
         thread_count * kCellsPerThread < params.layout.plane.cell_count())
    thread_count *= 2;
  launch(match_in_shared_memory_kernel<F>, count, thread_count, shared_bytes, stream, params);
}

template <class F, class Key = typename F::Key>
void launch_in_global_memory(const MatchParams& params, int count, Stream stream) {
  const int64_t cells = params.layout.plane.cell_count();
  const auto get_block_count = [](int64_t item_count) {
    return uint32_t(std::min<int64_t>(item_count / kThreadsPerBlock + 1, 1024));
  };
  const uint32_t cell_block_count = get_block_count(cells / kCellsPerThread);
  const uint32_t vertex_block_count =
      get_block_count(int64_t{params.layout.plane.row_count} + params.layout.plane.column_count);
  launch(initialize_in_global_memory_kernel<F>, count * cell_block_count, kThreadsPerBlock, 0,
         stream, params, cell_block_count);
  // A round typically leaves a quarter of the unmatched cells.
  int round = 0;
  for (int64_t remaining = cells; round == 0 || remaining > kMaxSingleBlockCells;
       remaining /= 4, ++round) {
    launch(find_candidates_in_global_memory_kernel<Key>, count * cell_block_count, kThreadsPerBlock,
           0, stream, params, cell_block_count, round);
    launch(match_mutual_candidates_in_global_memory_kernel<Key>, count * vertex_block_count,
           kThreadsPerBlock, 0, stream, params, vertex_block_count, round);
  }
  launch(finish_in_global_memory_kernel<Key>, count, kMaxThreadsPerBlock,
         sizeof(LazySortTempStorage<Key>), stream, params, round);
}

template <class Kernel, class... Arguments>
void launch_elementwise(int64_t item_count, Stream stream, Kernel kernel, Arguments... arguments) {
  launch(kernel, int(std::min(item_count / kThreadsPerBlock + 1, kMaxBlockCount)), kThreadsPerBlock,
         0, stream, arguments...);
  check_cuda_status(cudaGetLastError());
}

template <class F, class Bits = typename F::Bits>
void launch_write_matches(const CubeLayout& layout, const int32_t* match_indices,
                          int64_t index_count, const void* x, void* out, Stream stream) {
  launch_elementwise(layout.batch_size * layout.plane.row_count * layout.axis_size, stream,
                     write_matches_kernel<F>, layout, match_indices, index_count,
                     static_cast<const Bits*>(x), static_cast<Bits*>(out));
}

}  // namespace

DeviceGuard::DeviceGuard(int device) : device_(device), previous_device_(get_current_device()) {
  if (device_ != previous_device_) check_cuda_status(cudaSetDevice(device_));
}

DeviceGuard::~DeviceGuard() {
  if (device_ != previous_device_) cudaSetDevice(previous_device_);
}

bool supports_device(int device) {
  // One bit for each device that is known to be supported.
  static std::atomic<uint64_t> supported_devices{0};
  const uint64_t bit = device < 64 ? uint64_t{1} << device : 0;
  if (supported_devices & bit) return true;
  try {
    const DeviceGuard guard(device);
    cudaFuncAttributes attributes;
    check_cuda_status(cudaFuncGetAttributes(&attributes, validate_lengths_kernel));
  } catch (const std::runtime_error&) {
    cudaGetLastError();
    return false;
  }
  supported_devices |= bit;
  return true;
}

void validate_lengths(const CubeLayout& layout, Stream stream) {
  launch_elementwise(layout.batch_size, stream, validate_lengths_kernel, layout);
}

int64_t get_workspace_bytes(const CubeLayout& layout, int64_t index_count) {
  return make_match_plan(layout, index_count).workspace_bytes;
}

void match_planes(const CubeLayout& layout, const void* scores, const Selection& selection,
                  int32_t* match_indices, void* workspace, Stream stream) {
  if (layout.batch_size == 0 || layout.plane.row_count == 0) return;
  const MatchPlan plan = make_match_plan(layout, selection.index_count);
  MatchParams params{layout,
                     scores,
                     selection.ties,
                     selection.order,
                     match_indices,
                     static_cast<char*>(workspace),
                     selection.index_count};
  for (; params.first_index < selection.index_count; params.first_index += params.index_count) {
    params.index_count =
        std::min<int64_t>(selection.index_count - params.first_index, MatchParams::kMaxIndexCount);
    std::copy_n(selection.indexes + params.first_index, params.index_count, params.indexes);
    const int64_t total = layout.batch_size * params.index_count;
    for (params.first_plane = 0; params.first_plane < total;
         params.first_plane += plan.planes_per_launch) {
      const int count = int(std::min(total - params.first_plane, plan.planes_per_launch));
      dispatch_dtype(layout.dtype, [&](auto traits) {
        using F = decltype(traits);
        plan.shared_bytes ? launch_in_shared_memory<F>(params, count, plan.shared_bytes, stream)
                          : launch_in_global_memory<F>(params, count, stream);
      });
      check_cuda_status(cudaGetLastError());
    }
  }
}

void write_match_outputs(const CubeLayout& layout, const void* scores, ScoreOrder order,
                         const int32_t* match_indices, MatchOutputs outputs, Stream stream) {
  dispatch_dtype(layout.dtype, [&](auto traits) {
    launch_elementwise(layout.batch_size * layout.plane.row_count, stream,
                       write_match_outputs_kernel<decltype(traits)>, layout, scores, order,
                       match_indices, outputs);
  });
}

void fill_zeros(void* data, size_t byte_count, Stream stream) {
  if (byte_count > 0) check_cuda_status(cudaMemsetAsync(data, 0, byte_count, stream));
}

void write_mask(const CubeLayout& layout, const int32_t* match_indices, int64_t index_count,
                void* mask, Stream stream) {
  if (layout.size() == 0) return;
  dispatch_dtype(layout.dtype, [&](auto traits) {
    using F = decltype(traits);
    fill_zeros(mask, layout.size() * sizeof(typename F::Bits), stream);
    launch_write_matches<F>(layout, match_indices, index_count, nullptr, mask, stream);
  });
}

void write_focused_cube(const CubeLayout& layout, const int32_t* match_indices, int64_t index_count,
                        double floor, const void* x, void* out, Stream stream) {
  if (layout.size() == 0) return;
  dispatch_dtype(layout.dtype, [&](auto traits) {
    using F = decltype(traits);
    using Bits = typename F::Bits;
    launch_elementwise(layout.size() / kCellsPerThread, stream, scale_valid_cells_kernel<F>, layout,
                       ComputeType<F>(floor), static_cast<const Bits*>(x), static_cast<Bits*>(out));
    launch_write_matches<F>(layout, match_indices, index_count, x, out, stream);
  });
}

}  // namespace sfocus::cuda
