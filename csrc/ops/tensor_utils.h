// Checked access to the memory of Paddle tensors, and allocation.
#pragma once

#include <vector>

#include "ops/errors.h"

namespace sfocus::ops {

using paddle::DataType;
using paddle::Tensor;
using OptionalTensor = paddle::optional<Tensor>;

// The only downcast of a tensor's implementation.
inline phi::DenseTensor& get_dense_tensor(const Tensor& tensor) {
  if (!tensor.is_dense_tensor()) {
    throw_invalid_argument("expected a dense tensor, got ",
                           !tensor.defined()           ? "an uninitialized tensor"
                           : tensor.is_dist_tensor()   ? "a DistTensor"
                           : tensor.is_selected_rows() ? "SelectedRows"
                                                       : "a sparse or string tensor");
  }
  return *static_cast<phi::DenseTensor*>(tensor.impl().get());
}

// Returns null for an empty tensor, which may have no allocation.
template <class T = void>
T* get_data(const Tensor& tensor) {
  phi::DenseTensor& dense = get_dense_tensor(tensor);
  return dense.numel() > 0 ? static_cast<T*>(dense.data()) : nullptr;
}

// A GPU `place` must be the current device.
inline Tensor allocate_tensor(const Shape& shape, DataType dtype, const phi::Place& place) {
  const phi::DDim dims = phi::make_ddim(shape);
  if (phi::product(dims) > 0) return paddle::experimental::empty(shape, dtype, place);
  // Paddle rejects an output without an allocation, even if it has no elements.
  Tensor tensor = paddle::experimental::empty({1}, dtype, place);
  get_dense_tensor(tensor).Resize(dims);
  return tensor;
}

// Returns `tensor` itself if it is already on `place`. A copy blocks until it is complete.
inline Tensor copy_to_place(const Tensor& tensor, const phi::Place& place) {
  if (tensor.numel() == 0) return allocate_tensor(tensor.shape(), tensor.dtype(), place);
  return tensor.place() == place ? tensor : tensor.copy_to(place, /*blocking=*/true);
}

inline bool is_in_host_memory(const Tensor& tensor) {
  return tensor.is_cpu() || tensor.is_gpu_pinned();
}

// Returns `output` on the device of `input`. It is elsewhere only after a fallback to the host.
inline Tensor copy_to_device_of(const Tensor& input, const Tensor& output) {
  if (!get_dense_tensor(input).initialized() || is_in_host_memory(input) ||
      output.place() == input.place())
    return output;
  return copy_to_place(output, input.place());
}

}  // namespace sfocus::ops
