// The memory layout of a cube's planes. `axis` and `lengths` affect only this view.
#pragma once

#include <cstdint>

#include "sfocus/common/score_order.h"

namespace sfocus {

// Cell indexes are 32-bit.
constexpr int64_t kMaxPlaneCells = (int64_t{1} << 31) - 1;
constexpr int32_t kUnmatched = -1;

// The two vertex sets of a plane's bipartite graph.
enum Side { kRow, kColumn };
SFOCUS_HOST_DEVICE Side get_opposite_side(Side side) { return Side(side ^ 1); }

struct PlaneShape {
  int32_t row_count, column_count;

  SFOCUS_HOST_DEVICE int64_t cell_count() const { return int64_t{row_count} * column_count; }
  SFOCUS_HOST_DEVICE int32_t max_match_count() const {
    return row_count < column_count ? row_count : column_count;
  }
};

// The dimensions of a 4-D tensor that index a plane's rows and columns.
constexpr int get_row_axis(int axis) { return axis == 1 ? 2 : 1; }
constexpr int get_column_axis(int axis) { return axis == 3 ? 2 : 3; }

// A contiguous 4-D tensor as `axis_size` planes for each of `batch_size` samples.
struct CubeLayout {
  Dtype dtype;
  int axis;
  int64_t batch_size, axis_size;
  PlaneShape plane;
  int64_t axis_stride, row_stride, column_stride;
  // Optional [batch_size, 2] counts of valid rows and columns, on the tensor's device.
  const void* lengths = nullptr;
  bool lengths_are_int64 = false;

  CubeLayout(Dtype dtype, const int64_t* shape, int axis)
      : dtype(dtype), axis(axis), batch_size(shape[0]), axis_size(shape[axis]) {
    const int64_t strides[] = {0, shape[2] * shape[3], shape[3], 1};
    const int row_axis = get_row_axis(axis), column_axis = get_column_axis(axis);
    plane = {int32_t(shape[row_axis]), int32_t(shape[column_axis])};
    axis_stride = strides[axis];
    row_stride = strides[row_axis];
    column_stride = strides[column_axis];
  }

  SFOCUS_HOST_DEVICE int64_t sample_size() const { return axis_size * plane.cell_count(); }
  SFOCUS_HOST_DEVICE int64_t size() const { return batch_size * sample_size(); }

  SFOCUS_HOST_DEVICE int64_t get_offset(int64_t sample, int64_t index, int64_t row = 0,
                                        int64_t column = 0) const {
    return sample * sample_size() + index * axis_stride + row * row_stride + column * column_stride;
  }

  SFOCUS_HOST_DEVICE int64_t get_length(int64_t sample, Side side) const {
    return lengths_are_int64 ? static_cast<const int64_t*>(lengths)[2 * sample + side]
                             : static_cast<const int32_t*>(lengths)[2 * sample + side];
  }

  SFOCUS_HOST_DEVICE bool has_valid_lengths(int64_t sample) const {
    return uint64_t(get_length(sample, kRow)) <= uint64_t(plane.row_count) &&
           uint64_t(get_length(sample, kColumn)) <= uint64_t(plane.column_count);
  }

  // Clamps the lengths, which another thread or stream may overwrite after their validation.
  SFOCUS_HOST_DEVICE PlaneShape get_valid_shape(int64_t sample) const {
    if (!lengths) return plane;
    return {clamp_length(get_length(sample, kRow), plane.row_count),
            clamp_length(get_length(sample, kColumn), plane.column_count)};
  }

 private:
  SFOCUS_HOST_DEVICE static int32_t clamp_length(int64_t length, int32_t limit) {
    return length < 0 ? 0 : length > limit ? limit : int32_t(length);
  }
};

// The planes to match in each sample, as indexes in [0, axis_size) in host memory.
// Their match indices are [batch_size, index_count, row_count]: each row's column, or kUnmatched.
struct Selection {
  const int32_t* indexes;
  int64_t index_count;
  TiePolicy ties;
  ScoreOrder order = {};
};

// Packs a cell's row and column into bit fields, so that decoding needs no division.
struct CellIndexCodec {
  int shift = 0;

  SFOCUS_HOST_DEVICE explicit CellIndexCodec(int32_t column_count) {
    while ((int64_t{1} << shift) < column_count) ++shift;
  }
  SFOCUS_HOST_DEVICE uint32_t column_mask() const { return (uint32_t{1} << shift) - 1; }
  SFOCUS_HOST_DEVICE uint32_t encode(uint32_t row, uint32_t column) const {
    return row << shift | column;
  }
  SFOCUS_HOST_DEVICE uint32_t decode_row(uint32_t cell) const { return cell >> shift; }
  SFOCUS_HOST_DEVICE uint32_t decode_column(uint32_t cell) const { return cell & column_mask(); }
};

}  // namespace sfocus
