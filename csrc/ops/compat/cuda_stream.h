// Access to Paddle's current CUDA stream.
#pragma once

#include "ops/tensor_utils.h"
#include "sfocus/cuda/kernels.h"

namespace sfocus::ops {

// Tensor::stream(). Its own declaration requires PADDLE_WITH_CUDA, under which
// Paddle's headers include those of cuDNN, which users need not have.
__attribute__((weak)) cuda::Stream call_tensor_stream(const Tensor*) asm(
    "_ZNK6paddle6Tensor6streamEv");

// Returns the current stream of the current device, which must hold `tensor`.
inline cuda::Stream get_current_stream(const Tensor& tensor) {
  if (!&call_tensor_stream) {
    PADDLE_THROW(phi::errors::Unavailable("this Paddle does not export Tensor::stream()"));
  }
  return call_tensor_stream(&tensor);
}

}  // namespace sfocus::ops
