// sfocus_cube: x where the mask is 1, floor * x elsewhere, and 0 in the padding.
#include "ops/compat/onednn.h"
#include "ops/kernel_input.h"
#include "ops/kernels.h"
#include "ops/validation.h"

namespace sfocus::ops {
namespace {

Tensor compute_focused_cube(const KernelInput& input, const Tensor& match_indices, double floor) {
  const Tensor out = allocate_tensor(input.x.shape(), input.x.dtype(), input.backend->place());
  input.backend->write_focused_cube(input.layout, get_data<int32_t>(match_indices),
                                    match_indices.dims()[1], floor, get_data(input.x),
                                    get_data(out));
  return out;
}

}  // namespace

std::vector<Shape> FocusCubeInferShape(const Shape& x, const OptionalShape& lengths, int axis,
                                       const std::vector<int>& indexes, const std::string& ties,
                                       const std::string& floor) {
  validate_selection(x, lengths, axis, indexes, ties);
  parse_floor(floor);
  return {x, {x[0], int64_t(indexes.size()), x[get_row_axis(axis)]}};
}

std::vector<DataType> FocusCubeInferDtype(const DataType& x, const paddle::optional<DataType>&) {
  return {x, DataType::INT32};
}

std::vector<Tensor> FocusCubeKernel(const Tensor& raw_x, const OptionalTensor& lengths, int axis,
                                    const std::vector<int>& indexes, const std::string& ties,
                                    const std::string& floor) {
  const Tensor x = convert_from_onednn_layout(raw_x);
  const auto shapes =
      FocusCubeInferShape(x.shape(), get_optional_shape(lengths), axis, indexes, ties, floor);
  const KernelInput input = prepare_input(x, lengths, shapes[0], axis);
  const auto normalized = normalize_indexes(indexes, shapes[0][axis]);
  const Selection selection{normalized.data(), int64_t(normalized.size()), parse_tie_policy(ties)};
  const Tensor match_indices = allocate_tensor(shapes[1], DataType::INT32, input.backend->place());
  input.backend->match_planes(input.layout, get_data(input.x), selection,
                              get_data<int32_t>(match_indices));
  const Tensor out = compute_focused_cube(input, match_indices, parse_floor(floor));
  return {copy_to_device_of(x, out), copy_to_device_of(x, match_indices)};
}

std::vector<Shape> FocusCubeGradInferShape(const Shape& out_grad, const OptionalShape&,
                                           const Shape&) {
  return {out_grad};
}

std::vector<Tensor> FocusCubeGradKernel(const Tensor& raw_out_grad, const OptionalTensor& lengths,
                                        const Tensor& match_indices, int axis,
                                        const std::string& floor) {
  const Tensor out_grad = convert_from_onednn_layout(raw_out_grad);
  const Shape shape = out_grad.shape(), picks_shape = match_indices.shape();
  validate_cube_shape(shape, get_optional_shape(lengths), axis);
  if (match_indices.dtype() != DataType::INT32 || picks_shape.size() != 3 ||
      picks_shape[0] != shape[0] || picks_shape[2] != shape[get_row_axis(axis)]) {
    throw_invalid_argument("a gradient of shape ", shape, " does not match Picks of shape ",
                           picks_shape);
  }
  const KernelInput input = prepare_input(out_grad, lengths, shape, axis);
  const Tensor picks = copy_to_place(match_indices, input.backend->place());
  return {copy_to_device_of(out_grad, compute_focused_cube(input, picks, parse_floor(floor)))};
}

}  // namespace sfocus::ops

PD_BUILD_OP(sfocus_cube)
    .Inputs({"X", paddle::Optional("Lengths")})
    .Outputs({"Out", "Picks"})
    .Attrs({"axis: int", "indexes: std::vector<int>", "ties: std::string", "floor: std::string"})
    .SetKernelFn(PD_KERNEL(sfocus::ops::FocusCubeKernel))
    .SetInferShapeFn(PD_INFER_SHAPE(sfocus::ops::FocusCubeInferShape))
    .SetInferDtypeFn(PD_INFER_DTYPE(sfocus::ops::FocusCubeInferDtype));

PD_BUILD_GRAD_OP(sfocus_cube)
    .Inputs({paddle::Grad("Out"), paddle::Optional("Lengths"), "Picks"})
    .Outputs({paddle::Grad("X")})
    .Attrs({"axis: int", "floor: std::string"})
    .SetKernelFn(PD_KERNEL(sfocus::ops::FocusCubeGradKernel))
    .SetInferShapeFn(PD_INFER_SHAPE(sfocus::ops::FocusCubeGradInferShape));

// Runs only under the old IR. See paddle_sfocus/_compat/autograd.py for dygraph and PIR.
PD_BUILD_DOUBLE_GRAD_OP(sfocus_cube)
    .Inputs({paddle::Grad(paddle::Grad("X")), paddle::Optional("Lengths"), "Picks"})
    .Outputs({paddle::Grad(paddle::Grad("Out"))})
    .Attrs({"axis: int", "floor: std::string"})
    .SetKernelFn(PD_KERNEL(sfocus::ops::FocusCubeGradKernel))
    .SetInferShapeFn(PD_INFER_SHAPE(sfocus::ops::FocusCubeGradInferShape));
