// similarity_focus: Paddle's original operator, which Paddle 3 removed, for old saved
// models. Its inputs and attributes must be exactly those that such models store.
#if SFOCUS_PADDLE_MAJOR_VERSION >= 3
#include "ops/kernel_input.h"
#include "ops/kernels.h"

namespace sfocus::ops {

std::vector<Tensor> SimilarityFocusKernel(const Tensor& x, int axis,
                                          const std::vector<int>& indexes) {
  return MaskKernel(x, paddle::none, axis, indexes, "legacy");
}

}  // namespace sfocus::ops

PD_BUILD_OP(similarity_focus)
    .Inputs({"X"})
    .Outputs({"Out"})
    .Attrs({"axis: int", "indexes: std::vector<int>"})
    .SetKernelFn(PD_KERNEL(sfocus::ops::SimilarityFocusKernel));

PD_BUILD_GRAD_OP(similarity_focus)
    .Inputs({paddle::Grad("Out")})
    .Outputs({paddle::Grad("X")})
    .SetKernelFn(PD_KERNEL(sfocus::ops::ZeroGradKernel));
#endif
