// sfocus_match_v2 and its predecessor sfocus_match: the matched column of each row, or -1.
#include <cmath>
#include <functional>
#include <numeric>

#include "ops/compat/onednn.h"
#include "ops/kernel_input.h"
#include "ops/kernels.h"
#include "ops/validation.h"

namespace sfocus::ops {
namespace {

ScoreOrder make_score_order(Dtype dtype, std::optional<double> threshold, bool maximize) {
  if (!threshold) return {!maximize};
  if (std::isnan(*threshold)) throw_invalid_argument("threshold must not be NaN");
  return {!maximize, dispatch_dtype(dtype, [&](auto traits) {
            return compute_min_key_above<decltype(traits)>(maximize ? *threshold : -*threshold);
          })};
}

}  // namespace

std::vector<Shape> GreedyMatchInferShape(const Shape& x, const OptionalShape& lengths,
                                         const std::string& ties) {
  validate_scores_shape(x, lengths);
  parse_tie_policy(ties);
  return {Shape(x.begin(), x.end() - 1)};
}

std::vector<Shape> GreedyMatchV2InferShape(const Shape& x, const OptionalShape& lengths,
                                           const std::string& ties, const std::string&, bool) {
  return GreedyMatchInferShape(x, lengths, ties);
}

std::vector<DataType> GreedyMatchInferDtype(const DataType&, const paddle::optional<DataType>&) {
  return {DataType::INT64};
}

std::vector<Tensor> compute_greedy_match(const Tensor& raw_x, const OptionalTensor& lengths,
                                         const std::string& ties, std::optional<double> threshold,
                                         bool maximize, bool return_scores) {
  const Tensor x = convert_from_onednn_layout(raw_x);
  const Shape shape = x.shape();
  const Shape out_shape = GreedyMatchInferShape(shape, get_optional_shape(lengths), ties)[0];
  const int64_t batch_size =
      std::accumulate(shape.begin(), shape.end() - 2, int64_t{1}, std::multiplies<>());
  const KernelInput input =
      prepare_input(x, lengths, {batch_size, 1, out_shape.back(), shape.back()}, /*axis=*/1);
  const int32_t index = 0;
  const Selection selection{&index, 1, parse_tie_policy(ties),
                            make_score_order(input.layout.dtype, threshold, maximize)};
  std::vector<Tensor> outputs{allocate_tensor(out_shape, DataType::INT64, input.backend->place())};
  if (return_scores)
    outputs.push_back(allocate_tensor(out_shape, x.dtype(), input.backend->place()));
  input.backend->compute_matches(
      input.layout, get_data(input.x), selection,
      {get_data<int64_t>(outputs[0]), return_scores ? get_data(outputs[1]) : nullptr});
  for (Tensor& output : outputs) output = copy_to_device_of(x, output);
  return outputs;
}

std::vector<Tensor> GreedyMatchKernel(const Tensor& x, const OptionalTensor& lengths,
                                      const std::string& ties) {
  return compute_greedy_match(x, lengths, ties, std::nullopt, /*maximize=*/true,
                              /*return_scores=*/false);
}

std::vector<Tensor> GreedyMatchV2Kernel(const Tensor& x, const OptionalTensor& lengths,
                                        const std::string& ties, const std::string& threshold,
                                        bool maximize) {
  return compute_greedy_match(x, lengths, ties, parse_threshold(threshold), maximize,
                              /*return_scores=*/false);
}

}  // namespace sfocus::ops

PD_BUILD_OP(sfocus_match_v2)
    .Inputs({"X", paddle::Optional("Lengths")})
    .Outputs({"Out"})
    .Attrs({"ties: std::string", "threshold: std::string", "maximize: bool"})
    .SetKernelFn(PD_KERNEL(sfocus::ops::GreedyMatchV2Kernel))
    .SetInferShapeFn(PD_INFER_SHAPE(sfocus::ops::GreedyMatchV2InferShape))
    .SetInferDtypeFn(PD_INFER_DTYPE(sfocus::ops::GreedyMatchInferDtype));

PD_BUILD_GRAD_OP(sfocus_match_v2)
    .Inputs({"X"})
    .Outputs({paddle::Grad("X")})
    .SetKernelFn(PD_KERNEL(sfocus::ops::ZeroGradKernel));

// Only models of format version 1 contain this.
PD_BUILD_OP(sfocus_match)
    .Inputs({"X", paddle::Optional("Lengths")})
    .Outputs({"Out"})
    .Attrs({"ties: std::string"})
    .SetKernelFn(PD_KERNEL(sfocus::ops::GreedyMatchKernel))
    .SetInferShapeFn(PD_INFER_SHAPE(sfocus::ops::GreedyMatchInferShape))
    .SetInferDtypeFn(PD_INFER_DTYPE(sfocus::ops::GreedyMatchInferDtype));

PD_BUILD_GRAD_OP(sfocus_match)
    .Inputs({"X"})
    .Outputs({paddle::Grad("X")})
    .SetKernelFn(PD_KERNEL(sfocus::ops::ZeroGradKernel));
