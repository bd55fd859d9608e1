// sequence_pad: Paddle's original operator, which Paddle 3 removed. Fluid models use it
// to convert packed sequences to the dense cube that similarity_focus takes.
#if SFOCUS_PADDLE_MAJOR_VERSION >= 3
#include <algorithm>
#include <cstring>

#include "ops/compat/contiguous.h"
#include "ops/compat/onednn.h"

namespace sfocus::ops {
namespace {

// Returns the start of each sequence in `x`, followed by the end of the last one.
std::vector<size_t> get_sequence_offsets(const Tensor& x) {
  const auto& levels = get_dense_tensor(x).lod();
  if (levels.size() != 1 || levels[0].size() < 2 || levels[0].back() != size_t(x.dims()[0]) ||
      !std::is_sorted(levels[0].begin(), levels[0].end())) {
    throw_invalid_argument("sequence_pad requires one level of sequence offsets (LoD) ending at ",
                           x.dims()[0], "; feed a LoDTensor");
  }
  return {levels[0].begin(), levels[0].end()};
}

Tensor copy_to_host(const Tensor& tensor) {
  return copy_to_place(make_contiguous(convert_from_onednn_layout(tensor)), phi::CPUPlace());
}

// The number of elements in one time step of the packed tensor `x`.
int64_t get_step_size(const Tensor& x) {
  return phi::product(phi::slice_ddim(x.dims(), 1, x.dims().size()));
}

Shape get_padded_shape(Shape shape, int64_t sequence_count, int64_t step_count) {
  if (shape.size() < 2) {
    throw_invalid_argument("sequence_pad requires 2 or more dimensions, got shape ", shape);
  }
  shape[0] = step_count;
  shape.insert(shape.begin(), sequence_count);
  return shape;
}

}  // namespace

std::vector<Shape> SequencePadInferShape(const Shape& x, const Shape&, int padded_length) {
  return {get_padded_shape(x, -1, padded_length), {-1}};
}

std::vector<DataType> SequencePadInferDtype(const DataType& x, const DataType&) {
  return {x, DataType::INT64};
}

std::vector<Tensor> SequencePadKernel(const Tensor& x, const Tensor& pad_value, int padded_length) {
  const phi::CPUPlace host;
  const auto offsets = get_sequence_offsets(x);
  const int64_t sequence_count = offsets.size() - 1;
  const Tensor lengths_tensor = allocate_tensor({sequence_count}, DataType::INT64, host);
  int64_t* const lengths = get_data<int64_t>(lengths_tensor);
  for (int64_t i = 0; i < sequence_count; ++i) lengths[i] = offsets[i + 1] - offsets[i];
  const int64_t max_length = *std::max_element(lengths, lengths + sequence_count);
  const int64_t step_count = padded_length == -1 ? max_length : padded_length;
  if (step_count < max_length) {
    throw_invalid_argument("maxlen must be at least ", max_length, ", got ", padded_length);
  }
  const Shape padded_shape = get_padded_shape(x.shape(), sequence_count, step_count);
  if (pad_value.dtype() != x.dtype() ||
      (pad_value.numel() != 1 && pad_value.numel() != get_step_size(x))) {
    throw_invalid_argument("pad_value must be ", x.dtype(), " and hold one value or one step, got ",
                           pad_value.dtype(), " of shape ", pad_value.shape());
  }

  const Tensor packed = copy_to_host(x), padding = copy_to_host(pad_value);
  const Tensor padded = allocate_tensor(padded_shape, x.dtype(), host);
  const int64_t element_size = phi::SizeOf(x.dtype());
  const int64_t step_bytes = get_step_size(x) * element_size, row_bytes = step_count * step_bytes;
  const int64_t padding_bytes = padding.numel() * element_size;
  const char* const padding_data = get_data<char>(padding);
  for (int64_t i = 0; i < sequence_count; ++i) {
    char* const row = get_data<char>(padded) + i * row_bytes;
    std::copy_n(get_data<char>(packed) + offsets[i] * step_bytes, lengths[i] * step_bytes, row);
    for (int64_t offset = lengths[i] * step_bytes; offset < row_bytes; offset += padding_bytes) {
      std::memcpy(row + offset, padding_data, padding_bytes);
    }
  }
  return {copy_to_device_of(x, padded), copy_to_device_of(x, lengths_tensor)};
}

std::vector<Tensor> SequencePadGradKernel(const Tensor& x, const Tensor& out_grad) {
  const auto offsets = get_sequence_offsets(x);
  const Tensor padded = copy_to_host(out_grad);
  const Tensor packed = allocate_tensor(x.shape(), x.dtype(), phi::CPUPlace());
  const int64_t step_bytes = get_step_size(x) * phi::SizeOf(x.dtype());
  for (size_t i = 0; i + 1 < offsets.size(); ++i) {
    std::copy_n(get_data<char>(padded) + i * padded.dims()[1] * step_bytes,
                (offsets[i + 1] - offsets[i]) * step_bytes,
                get_data<char>(packed) + offsets[i] * step_bytes);
  }
  return {copy_to_device_of(x, packed)};
}

}  // namespace sfocus::ops

PD_BUILD_OP(sequence_pad)
    .Inputs({"X", "PadValue"})
    .Outputs({"Out", "Length"})
    .Attrs({"padded_length: int"})
    .SetKernelFn(PD_KERNEL(sfocus::ops::SequencePadKernel))
    .SetInferShapeFn(PD_INFER_SHAPE(sfocus::ops::SequencePadInferShape))
    .SetInferDtypeFn(PD_INFER_DTYPE(sfocus::ops::SequencePadInferDtype));

PD_BUILD_GRAD_OP(sequence_pad)
    .Inputs({"X", paddle::Grad("Out")})
    .Outputs({paddle::Grad("X")})
    .SetKernelFn(PD_KERNEL(sfocus::ops::SequencePadGradKernel));
#endif
