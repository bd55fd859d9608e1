// Conversion from oneDNN's layout. The predictor passes a custom operator the
// blocked layout that oneDNN chose for the preceding operator.
#pragma once

#include "ops/tensor_utils.h"

// Paddle exports these symbols, but its wheels omit headers that their
// declarations include. They are weak because a build without oneDNN lacks them.
namespace phi {

class OneDNNContextThreadLocals {
 public:
  struct Body {
    __attribute__((weak)) DataLayout get_cur_paddle_data_layout();
  };
  __attribute__((weak)) static Body& fetch();
};

namespace funcs {
__attribute__((weak)) void TransDataLayoutFromOneDNN(DataLayout from, DataLayout to,
                                                     const DenseTensor& in, DenseTensor* out,
                                                     Place place, bool always_copy);
}

}  // namespace phi

namespace sfocus::ops {

// Returns any other tensor unchanged. The conversion may permute the dimensions, so
// it must precede every use of the shape.
inline Tensor convert_from_onednn_layout(const Tensor& tensor) {
  const phi::DenseTensor& dense = get_dense_tensor(tensor);
  if (dense.layout() != phi::DataLayout::ONEDNN || dense.numel() == 0) return tensor;
  using ThreadLocals = phi::OneDNNContextThreadLocals;
  if (!&phi::funcs::TransDataLayoutFromOneDNN || !&ThreadLocals::fetch ||
      !&ThreadLocals::Body::get_cur_paddle_data_layout) {
    throw_invalid_argument("this Paddle cannot convert oneDNN's layout; call disable_mkldnn()");
  }
  // Paddle constructs the result, because sizeof(DenseTensor) depends on its build flags.
  Tensor result = allocate_tensor({1}, tensor.dtype(), tensor.place());
  phi::funcs::TransDataLayoutFromOneDNN(
      dense.layout(), ThreadLocals::fetch().get_cur_paddle_data_layout(), dense,
      &get_dense_tensor(result), tensor.place(), /*always_copy=*/false);
  return result;
}

}  // namespace sfocus::ops
