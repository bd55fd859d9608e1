// sfocus_sequence_index: the indices that map between packed and padded sequences. With them,
// `convert` expresses the non-recurrent sequence operators as gathers.
#include "ops/sequence_input.h"

namespace sfocus::ops {

std::vector<Shape> SequenceIndexInferShape(const Shape&, const Shape&, int padded_length) {
  return {{-1, padded_length}, {-1}, {-1}};
}

std::vector<DataType> SequenceIndexInferDtype(const DataType&, const DataType&) {
  return {DataType::INT64, DataType::INT64, DataType::INT64};
}

std::vector<Tensor> SequenceIndexKernel(const Tensor& x, const Tensor& lengths_tensor,
                                        int padded_length) {
  const Shape shape = convert_from_onednn_layout(x).shape();
  const auto lengths = read_sequence_lengths(lengths_tensor, shape, /*is_padded=*/false);
  const int64_t batch_size = lengths.size();
  const int64_t max_length = batch_size ? *std::max_element(lengths.begin(), lengths.end()) : 0;
  const int64_t step_count = padded_length == -1 ? max_length : padded_length;
  if (step_count < max_length) {
    throw_invalid_argument("maxlen must be at least ", max_length, ", got ", padded_length);
  }
  std::vector<Tensor> outputs;
  for (const Shape& output_shape : {Shape{batch_size, step_count}, {shape[0]}, {shape[0]}}) {
    outputs.push_back(allocate_tensor(output_shape, DataType::INT64, phi::CPUPlace()));
  }
  int64_t* const rows = get_data<int64_t>(outputs[0]);
  int64_t* const sequences = get_data<int64_t>(outputs[1]);
  int64_t* const steps = get_data<int64_t>(outputs[2]);
  std::fill_n(rows, batch_size * step_count, 0);
  for (int64_t sequence = 0, row = 0; sequence < batch_size; ++sequence) {
    for (int64_t step = 0; step < lengths[sequence]; ++step, ++row) {
      rows[sequence * step_count + step] = row + 1;
      sequences[row] = sequence;
      steps[row] = step;
    }
  }
  for (Tensor& output : outputs) output = copy_to_device_of(x, output);
  return outputs;
}

}  // namespace sfocus::ops

PD_BUILD_OP(sfocus_sequence_index)
    .Inputs({"X", "Lengths"})
    .Outputs({"Rows", "Sequences", "Steps"})
    .Attrs({"padded_length: int"})
    .SetKernelFn(PD_KERNEL(sfocus::ops::SequenceIndexKernel))
    .SetInferShapeFn(PD_INFER_SHAPE(sfocus::ops::SequenceIndexInferShape))
    .SetInferDtypeFn(PD_INFER_DTYPE(sfocus::ops::SequenceIndexInferDtype));
