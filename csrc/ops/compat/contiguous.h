// Conversion of a strided view to contiguous memory.
#pragma once

#include "ops/tensor_utils.h"

namespace sfocus::ops {

// Returns `tensor` itself if it is already contiguous.
inline Tensor make_contiguous(Tensor tensor) {
  const phi::DenseTensor& dense = get_dense_tensor(tensor);
  if (dense.numel() == 0 || dense.meta().is_contiguous()) return tensor;
#if SFOCUS_PADDLE_MAJOR_VERSION >= 3
  return tensor.contiguous();
#else
  return paddle::experimental::assign(tensor);
#endif
}

}  // namespace sfocus::ops
