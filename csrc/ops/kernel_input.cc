#include "ops/kernel_input.h"

#include "ops/compat/contiguous.h"
#include "ops/validation.h"

namespace sfocus::ops {
namespace {

void attach_lengths(KernelInput& input, const Tensor& lengths) {
  validate_lengths_dtype(lengths.dtype());
  if (get_dense_tensor(lengths).numel() == 0) return;
  const phi::Place place = input.backend->place();
  input.lengths = make_contiguous(lengths);
  input.layout.lengths_are_int64 = lengths.dtype() == DataType::INT64;
  if (lengths.place() != place) {
    // The copy synchronizes anyway, and an exception leaves the device usable.
    input.lengths = copy_to_place(input.lengths, phi::CPUPlace());
    input.layout.lengths = get_data(input.lengths);
    validate_length_values(input.layout);
    input.lengths = copy_to_place(input.lengths, place);
  }
  input.layout.lengths = get_data(input.lengths);
  if (lengths.place() == place) input.backend->validate_lengths(input.layout);
}

}  // namespace

KernelInput prepare_input(const Tensor& x, const OptionalTensor& lengths, const Shape& cube_shape,
                          int axis) {
  KernelInput input{select_backend(x), {}, {}, {convert_dtype(x.dtype()), cube_shape.data(), axis}};
  if (lengths) attach_lengths(input, *lengths);
  input.x = copy_to_place(make_contiguous(x), input.backend->place());
  return input;
}

std::vector<int32_t> normalize_indexes(std::vector<int32_t> indexes, int64_t axis_size) {
  for (int32_t& index : indexes) index += index < 0 ? axis_size : 0;
  return indexes;
}

std::vector<Tensor> ZeroGradKernel(const Tensor& like) {
  const auto backend = select_backend(like);
  const Tensor zeros = allocate_tensor(like.shape(), like.dtype(), backend->place());
  backend->fill_zeros(get_data(zeros), zeros.numel() * phi::SizeOf(zeros.dtype()));
  return {copy_to_device_of(like, zeros)};
}

}  // namespace sfocus::ops
