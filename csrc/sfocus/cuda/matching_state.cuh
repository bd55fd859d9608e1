// The state of one plane during matching, in shared memory or in the workspace.
#pragma once

#include "sfocus/common/introsort.h"
#include "sfocus/cuda/platform.cuh"

namespace sfocus::cuda {

// Replaces the index of a cell whose row or column is matched.
constexpr uint32_t kExcludedCell = ~0u;

// The phases of matching never overlap, so they use one scratch array through these views.

// One element for each row, followed by one for each column.
struct VertexArray {
  uint32_t* data;
  uint32_t row_count;

  __device__ uint32_t* operator[](Side side) const { return data + (side ? row_count : 0); }
};

// Used by a round of locally dominant matching.
struct RoundView {
  VertexArray candidates, unmatched, next_unmatched;
};

// Used by the partition of one segment. Each array holds half as many elements as the segment.
struct SwapPositionView {
  uint32_t *left, *right;
};

// Used to permute cell indexes. It has one element for each position.
struct PermutationView {
  uint32_t* cells;
};

// Positions and vertices are unsigned 32-bit, so that a loop index can pass the last one.
template <class Key>
class MatchingState {
 public:
  const PlaneShape shape;
  const CellIndexCodec codec;
  const TiePolicy ties;
  int32_t* const match_indices;
  const KeyIndexSpan<Key> span;

  SFOCUS_HOST_DEVICE static int64_t get_byte_count(PlaneShape shape) {
    const int64_t span_bytes = shape.cell_count() * (sizeof(Key) + 4);
    return (16 + span_bytes + 4 * get_scratch_size(shape) + get_vertex_count(shape) + 15) / 16 * 16;
  }

  __device__ MatchingState(char* memory, PlaneShape shape, TiePolicy ties, int32_t* match_indices)
      : shape(shape),
        codec(shape.column_count),
        ties(ties),
        match_indices(match_indices),
        span{reinterpret_cast<Key*>(memory + 16),
             reinterpret_cast<uint32_t*>(memory + 16 + shape.cell_count() * sizeof(Key))},
        unmatched_counts_(reinterpret_cast<uint32_t*>(memory)),
        scratch_(span.cells + shape.cell_count()),
        is_matched_(reinterpret_cast<bool*>(scratch_ + get_scratch_size(shape))) {}

  __device__ uint32_t size() const { return uint32_t(shape.cell_count()); }

  __device__ RoundView get_round_view(int round) const {
    const auto get_array = [&](int index) {
      return VertexArray{scratch_ + index * get_vertex_count(shape), uint32_t(shape.row_count)};
    };
    return {get_array(0), get_array(1 + (round & 1)), get_array(2 - (round & 1))};
  }
  __device__ SwapPositionView get_swap_position_view(Segment segment) const {
    return {scratch_ + segment.begin, scratch_ + segment.middle()};
  }
  __device__ PermutationView get_permutation_view() const { return {scratch_}; }

  // Only the counts of the current and the next round are stored.
  __device__ uint32_t& get_unmatched_count(int round, Side side) const {
    return unmatched_counts_[2 * (round & 1) + side];
  }
  __device__ bool& is_matched(Side side, uint32_t vertex) const {
    return is_matched_[(side ? shape.row_count : 0) + vertex];
  }
  __device__ bool is_unmatched(uint32_t cell) const {
    return !(is_matched(kRow, codec.decode_row(cell)) |
             is_matched(kColumn, codec.decode_column(cell)));
  }
  // Whether two cells share a row or a column.
  __device__ bool have_conflict(uint32_t a, uint32_t b) const {
    return codec.decode_row(a ^ b) == 0 || codec.decode_column(a ^ b) == 0;
  }
  __device__ void add_match(uint32_t row, uint32_t column) const {
    match_indices[row] = int32_t(column);
    is_matched(kRow, row) = is_matched(kColumn, column) = true;
  }

 private:
  SFOCUS_HOST_DEVICE static int64_t get_vertex_count(PlaneShape shape) {
    return int64_t{shape.row_count} + shape.column_count;
  }
  SFOCUS_HOST_DEVICE static int64_t get_scratch_size(PlaneShape shape) {
    const int64_t round_size = 3 * get_vertex_count(shape);
    return shape.cell_count() > round_size ? shape.cell_count() : round_size;
  }

  uint32_t* const unmatched_counts_;
  uint32_t* const scratch_;
  bool* const is_matched_;
};

// Matches greedily from `cells` in their final order, with one warp. Returns false if it
// stopped at an unmatched cell for which `is_order_ambiguous(position)` holds.
template <class Key, class IsOrderAmbiguous>
__device__ bool match_in_order(const MatchingState<Key>& state, const uint32_t* cells,
                               uint32_t count, int32_t& remaining_match_count,
                               IsOrderAmbiguous is_order_ambiguous) {
  const auto get_cell = [&](uint32_t position) {
    return position < count ? cells[position] : kExcludedCell;
  };
  const auto get_unmatched_lanes = [&](uint32_t cell) {
    return __ballot_sync(kFullWarpMask, (cell != kExcludedCell) &
                                            state.is_unmatched(cell != kExcludedCell ? cell : 0));
  };
  for (uint32_t start = 0; start < count && remaining_match_count > 0; start += kWarpSize) {
    // Most cells are excluded, so each iteration tests several warp widths.
    constexpr int kUnrollCount = 4;
    unsigned unmatched = 0;
    int skipped_count = kUnrollCount - 1;
    SFOCUS_UNROLL(kUnrollCount)
    for (int k = kUnrollCount - 1; k >= 0; --k) {
      const unsigned lanes = get_unmatched_lanes(get_cell(start + k * kWarpSize + get_lane_id()));
      if (lanes) unmatched = lanes, skipped_count = k;
    }
    start += skipped_count * kWarpSize;
    if (!unmatched) continue;
    const uint32_t cell = get_cell(start + get_lane_id());
    bool is_own_match = false;
    while (unmatched && !is_order_ambiguous(start + __ffs(unmatched) - 1)) {
      const int first = __ffs(unmatched) - 1;
      is_own_match |= get_lane_id() == first;
      unmatched &= ~__ballot_sync(kFullWarpMask, state.have_conflict(cell, cells[start + first]));
      --remaining_match_count;
    }
    __syncwarp();
    if (is_own_match)
      state.add_match(state.codec.decode_row(cell), state.codec.decode_column(cell));
    __syncwarp();
    if (unmatched) return false;
  }
  return true;
}

template <class Key>
__device__ void match_in_order(const MatchingState<Key>& state, const uint32_t* cells,
                               uint32_t count, int32_t& remaining_match_count) {
  match_in_order(state, cells, count, remaining_match_count, [](uint32_t) { return false; });
}

}  // namespace sfocus::cuda
