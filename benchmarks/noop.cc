// Operators that only write zeros. Timing them gives what Paddle
// charges for one custom operator.
#include "paddle/extension.h"

using paddle::DataType;
using paddle::optional;
using paddle::Tensor;
using Shape = std::vector<int64_t>;

std::vector<Tensor> ZerosLikeKernel(const Tensor& x) {
  return {paddle::full(x.shape(), 0, x.dtype(), x.place())};
}
std::vector<Tensor> CubeKernel(const Tensor& x, const optional<Tensor>&) {
  return ZerosLikeKernel(x);
}
std::vector<Shape> CubeInferShape(const Shape& x, const optional<Shape>&) { return {x}; }
std::vector<DataType> CubeInferDtype(const DataType& x, const optional<DataType>&) { return {x}; }

std::vector<Shape> RowsInferShape(const Shape& x, const optional<Shape>&) {
  return {Shape(x.begin(), x.end() - 1)};
}
std::vector<Tensor> RowsKernel(const Tensor& x, const optional<Tensor>&) {
  return {paddle::full(RowsInferShape(x.shape(), paddle::none)[0], 0, x.dtype(), x.place())};
}

PD_BUILD_OP(noop_cube)
    .Inputs({"X", paddle::Optional("Lengths")})
    .Outputs({"Out"})
    .SetKernelFn(PD_KERNEL(CubeKernel))
    .SetInferShapeFn(PD_INFER_SHAPE(CubeInferShape))
    .SetInferDtypeFn(PD_INFER_DTYPE(CubeInferDtype));

PD_BUILD_GRAD_OP(noop_cube)
    .Inputs({paddle::Grad("Out")})
    .Outputs({paddle::Grad("X")})
    .SetKernelFn(PD_KERNEL(ZerosLikeKernel));

PD_BUILD_OP(noop_rows)
    .Inputs({"X", paddle::Optional("Lengths")})
    .Outputs({"Out"})
    .SetKernelFn(PD_KERNEL(RowsKernel))
    .SetInferShapeFn(PD_INFER_SHAPE(RowsInferShape))
    .SetInferDtypeFn(PD_INFER_DTYPE(CubeInferDtype));
