// The output kernels: a coalesced pass over all cells, then one over the matches.
#pragma once

#include "sfocus/common/scaling.h"
#include "sfocus/cuda/platform.cuh"

namespace sfocus::cuda {

// Uses 32-bit indexes where they suffice, which makes division much cheaper.
template <class Visitor>
__device__ void grid_stride_loop(int64_t count, Visitor visit) {
  const auto visit_range = [&](auto end) {
    for (decltype(end) offset = blockIdx.x * blockDim.x + threadIdx.x; offset < end;
         offset += gridDim.x * blockDim.x) {
      visit(offset);
    }
  };
  count <= INT32_MAX ? visit_range(uint32_t(count)) : visit_range(uint64_t(count));
}

template <class F>
__global__ void write_match_outputs_kernel(CubeLayout layout, const void* scores, ScoreOrder order,
                                           const int32_t* match_indices, MatchOutputs outputs) {
  grid_stride_loop(layout.batch_size * layout.plane.row_count, [&](auto item) {
    write_match_output<F>(layout, scores, order, match_indices, outputs, item);
  });
}

// Divides `value` by `divisor`, and returns the remainder.
template <class Index>
__device__ Index divmod_in_place(Index& value, int64_t divisor) {
  const Index remainder = value % Index(divisor);
  value /= Index(divisor);
  return remainder;
}

template <class Index>
__device__ bool is_valid_cell(const CubeLayout& layout, Index offset) {
  if (layout.axis == 3) divmod_in_place(offset, layout.axis_size);
  const auto column = int32_t(divmod_in_place(offset, layout.plane.column_count));
  if (layout.axis == 2) divmod_in_place(offset, layout.axis_size);
  const auto row = int32_t(divmod_in_place(offset, layout.plane.row_count));
  if (layout.axis == 1) divmod_in_place(offset, layout.axis_size);
  return row < layout.get_length(offset, kRow) && column < layout.get_length(offset, kColumn);
}

template <class F>
__global__ void scale_valid_cells_kernel(CubeLayout layout, ComputeType<F> floor,
                                         const typename F::Bits* x, typename F::Bits* out) {
  grid_stride_loop(layout.size(), [&](auto offset) {
    out[offset] =
        !layout.lengths || is_valid_cell(layout, offset) ? scale_value<F>(x[offset], floor) : 0;
  });
}

// Writes x at the matches, repeated along the axis, or 1 if x is null.
template <class F>
__global__ void write_matches_kernel(CubeLayout layout, const int32_t* match_indices, int64_t count,
                                     const typename F::Bits* x, typename F::Bits* out) {
  const int64_t row_count = layout.plane.row_count;
  grid_stride_loop(layout.batch_size * row_count * layout.axis_size, [&](auto item) {
    const int64_t index = divmod_in_place(item, layout.axis_size),
                  row = divmod_in_place(item, row_count), sample = item;
    for (int64_t plane = sample * count; plane < (sample + 1) * count; ++plane) {
      const int32_t column = match_indices[plane * row_count + row];
      if (column == kUnmatched) continue;
      const int64_t offset = layout.get_offset(sample, index, row, column);
      out[offset] = x ? x[offset] : F::kOne;
    }
  });
}

}  // namespace sfocus::cuda
