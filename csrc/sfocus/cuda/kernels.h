// The CUDA kernels, on whole cubes. Each function only queues work on `stream`, so it can be
// captured in a graph. Callers must have validated the arguments. A CUDA error is thrown as
// std::runtime_error. cpu/kernels.h specifies the results.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sfocus/common/match_outputs.h"

struct CUstream_st;

namespace sfocus::cuda {

using Stream = CUstream_st*;

// Makes `device` current for its lifetime.
class DeviceGuard {
 public:
  explicit DeviceGuard(int device);
  DeviceGuard(const DeviceGuard&) = delete;
  ~DeviceGuard();

 private:
  const int device_, previous_device_;
};

// Whether the driver can run these kernels on `device`.
bool supports_device(int device);

// If a length is out of range, a kernel prints its sample and traps, so that the next
// synchronization fails.
void validate_lengths(const CubeLayout& layout, Stream stream);

// Returns 0 if a plane fits in shared memory.
int64_t get_workspace_bytes(const CubeLayout& layout, int64_t index_count);

void match_planes(const CubeLayout& layout, const void* scores, const Selection& selection,
                  int32_t* match_indices, void* workspace, Stream stream);

void write_match_outputs(const CubeLayout& layout, const void* scores, ScoreOrder order,
                         const int32_t* match_indices, MatchOutputs outputs, Stream stream);

void fill_zeros(void* data, size_t byte_count, Stream stream);

void write_mask(const CubeLayout& layout, const int32_t* match_indices, int64_t index_count,
                void* mask, Stream stream);
void write_focused_cube(const CubeLayout& layout, const int32_t* match_indices, int64_t index_count,
                        double floor, const void* x, void* out, Stream stream);

}  // namespace sfocus::cuda
