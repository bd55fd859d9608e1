// sfocus_mask: the 0/1 mask of the greedy matches of the selected planes.
#include "ops/compat/onednn.h"
#include "ops/kernel_input.h"
#include "ops/kernels.h"
#include "ops/validation.h"

namespace sfocus::ops {

std::vector<Shape> MaskInferShape(const Shape& x, const OptionalShape& lengths, int axis,
                                  const std::vector<int>& indexes, const std::string& ties) {
  validate_selection(x, lengths, axis, indexes, ties);
  return {x};
}

std::vector<DataType> MaskInferDtype(const DataType& x, const paddle::optional<DataType>&) {
  return {x};
}

std::vector<Tensor> MaskKernel(const Tensor& raw_x, const OptionalTensor& lengths, int axis,
                               const std::vector<int>& indexes, const std::string& ties) {
  const Tensor x = convert_from_onednn_layout(raw_x);
  const Shape shape = x.shape();
  validate_selection(shape, get_optional_shape(lengths), axis, indexes, ties);
  const KernelInput input = prepare_input(x, lengths, shape, axis);
  const auto normalized = normalize_indexes(indexes, shape[axis]);
  const Selection selection{normalized.data(), int64_t(normalized.size()), parse_tie_policy(ties)};
  const Tensor mask = allocate_tensor(shape, x.dtype(), input.backend->place());
  input.backend->compute_mask(input.layout, get_data(input.x), selection, get_data(mask));
  return {copy_to_device_of(x, mask)};
}

}  // namespace sfocus::ops

PD_BUILD_OP(sfocus_mask)
    .Inputs({"X", paddle::Optional("Lengths")})
    .Outputs({"Out"})
    .Attrs({"axis: int", "indexes: std::vector<int>", "ties: std::string"})
    .SetKernelFn(PD_KERNEL(sfocus::ops::MaskKernel))
    .SetInferShapeFn(PD_INFER_SHAPE(sfocus::ops::MaskInferShape))
    .SetInferDtypeFn(PD_INFER_DTYPE(sfocus::ops::MaskInferDtype));

PD_BUILD_GRAD_OP(sfocus_mask)
    .Inputs({paddle::Grad("Out")})
    .Outputs({paddle::Grad("X")})
    .SetKernelFn(PD_KERNEL(sfocus::ops::ZeroGradKernel));
