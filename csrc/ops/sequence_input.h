// The inputs of the sequence operators, which compute on the host.
#pragma once

#include "ops/compat/contiguous.h"
#include "ops/compat/onednn.h"

namespace sfocus::ops {

inline Tensor make_host_tensor(const Tensor& tensor) {
  return copy_to_place(make_contiguous(convert_from_onednn_layout(tensor)), phi::CPUPlace());
}

// Checks `lengths` against `shape`: [batch, steps, ...] if `is_padded`, else [total_steps, ...].
inline std::vector<int64_t> read_sequence_lengths(const Tensor& lengths, const Shape& shape,
                                                  bool is_padded) {
  if (lengths.dtype() != DataType::INT64 || lengths.dims().size() != 1) {
    throw_invalid_argument("lengths must be int64 with shape [batch], got ", lengths.dtype(),
                           " with shape ", lengths.shape());
  }
  if (shape.empty() || (is_padded && lengths.numel() != shape[0])) {
    throw_invalid_argument("lengths of shape ", lengths.shape(), " do not match input of shape ",
                           shape);
  }
  const Tensor host = make_host_tensor(lengths);
  std::vector<int64_t> values(get_data<int64_t>(host), get_data<int64_t>(host) + host.numel());
  const int64_t limit = shape[is_padded];
  int64_t total = 0;
  for (const int64_t length : values) {
    if (length < 0 || length > limit) {
      throw_invalid_argument("lengths must be in [0, ", limit, "], got ", length);
    }
    total += length;
  }
  if (!is_padded && total != limit) {
    throw_invalid_argument("lengths must sum to the input's ", limit, " rows, got ", total);
  }
  return values;
}

}  // namespace sfocus::ops
