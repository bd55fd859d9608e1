// The interface between the operators and a device's kernels.
#pragma once

#include <memory>

#include "ops/tensor_utils.h"
#include "sfocus/common/match_outputs.h"

namespace sfocus::ops {

// A backend lives for one operator call, during which its device is current.
// Every pointer refers to memory on place(). sfocus/cpu/kernels.h specifies the results.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual phi::Place place() const = 0;

  // Reports a length that is out of range, without synchronizing.
  virtual void validate_lengths(const CubeLayout& layout) const = 0;

  virtual void match_planes(const CubeLayout& layout, const void* scores,
                            const Selection& selection, int32_t* match_indices) const = 0;
  virtual void compute_matches(const CubeLayout& layout, const void* scores,
                               const Selection& selection, MatchOutputs outputs) const = 0;
  virtual void compute_mask(const CubeLayout& layout, const void* scores,
                            const Selection& selection, void* mask) const = 0;
  virtual void write_focused_cube(const CubeLayout& layout, const int32_t* match_indices,
                                  int64_t index_count, double floor, const void* x,
                                  void* out) const = 0;
  virtual void fill_zeros(void* data, size_t byte_count) const = 0;
};

std::unique_ptr<Backend> make_cpu_backend();
// Defined only under SFOCUS_WITH_CUDA. Returns null if the kernels cannot run on the input's GPU.
std::unique_ptr<Backend> make_cuda_backend(const Tensor& input);

// Returns the backend that computes on `input`: the CPU's, if its device has no kernels.
std::unique_ptr<Backend> select_backend(const Tensor& input);

}  // namespace sfocus::ops
