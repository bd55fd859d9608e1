// Preparation of an operator's tensors for a backend.
#pragma once

#include <memory>
#include <vector>

#include "ops/backend.h"

namespace sfocus::ops {

// Row-major tensors on the backend's device, and the layout that describes them.
struct KernelInput {
  std::unique_ptr<Backend> backend;
  Tensor x, lengths;
  CubeLayout layout;
};

// `x` must not have oneDNN's layout. `cube_shape` is the shape of `x` as a 4-D cube, and must have
// been validated. Checks the dtypes and the values of `lengths`.
KernelInput prepare_input(const Tensor& x, const OptionalTensor& lengths, const Shape& cube_shape,
                          int axis);

// Maps validated negative indexes into [0, axis_size).
std::vector<int32_t> normalize_indexes(std::vector<int32_t> indexes, int64_t axis_size);

// The gradient kernel of the mask and the match. Both stop the gradient, but
// jit.load under the old IR requires a gradient operator for every operator.
std::vector<Tensor> ZeroGradKernel(const Tensor& like);

}  // namespace sfocus::ops
