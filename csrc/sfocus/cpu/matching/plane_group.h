// Greedy matching of several small planes at once, one in each lane, by repeated maxima.
// O(matches x cells), with no branch on the data.
#pragma once

#include "sfocus/cpu/simd/simd_ops.h"

namespace sfocus::cpu {

template <class V, class F>
class PlaneGroupMatcher {
 public:
  static constexpr int kLanes = V::kLanes;

  static bool supports_shape(PlaneShape shape) {
    return shape.cell_count() > 0 && shape.cell_count() <= kMaxCellCount &&
           shape.row_count + shape.column_count <= kMaxVertexCount;
  }

  PlaneGroupMatcher(const CubeLayout& layout, const void* scores, ScoreOrder order)
      : scores_(static_cast<const Bits*>(scores)),
        shape_(layout.plane),
        row_stride_(layout.row_stride),
        column_stride_(layout.column_stride),
        sign_flip_(order.get_sign_flip<F>()) {
    for (int row = 0, cell = 0; row < shape_.row_count; ++row) {
      for (int column = 0; column < shape_.column_count; ++column)
        cell_vertices_[cell++] = get_vertex_bits(1u << row, 1u << column);
    }
  }

  // `offset` counts the elements before the plane's first cell.
  void set_plane(int lane, int64_t offset, PlaneShape valid_shape) {
    offsets_[lane] = offset;
    invalid_vertices_[lane] =
        ~get_vertex_bits((1u << valid_shape.row_count) - 1, (1u << valid_shape.column_count) - 1);
  }

  // Writes the matches of the planes in the first `plane_count` lanes, taking the first of equal
  // cells. With `detects_ties`, returns the lanes in which that choice excluded an equal cell;
  // their matches are unspecified.
  template <bool detects_ties>
  Mask match(int plane_count, int32_t* match_indices) {
    std::fill(offsets_ + plane_count, offsets_ + kLanes, offsets_[0]);
    Vec keys[kMaxCellCount];
    load_keys(keys);

    const Vec sentinel = V::broadcast(kMinSentinelKey<Key>);
    const int cell_count = shape_.cell_count();
    // Each pass first excludes the cells that share a vertex with the last match.
    Vec excluded = V::load(invalid_vertices_), matched_key = V::broadcast(kMaxSentinelKey<Key>);
    Mask untied_lanes = V::first_n(plane_count);
    for (int pass = 0; untied_lanes && pass < shape_.max_match_count() + detects_ties; ++pass) {
      Vec max_key = sentinel, max_vertices{}, equal_count{};
      for (int cell = 0; cell < cell_count; ++cell) {
        const Vec vertices = V::broadcast(cell_vertices_[cell]);
        const auto is_unmatched = (vertices & excluded) == 0;
        if constexpr (detects_ties) equal_count -= ~is_unmatched & (keys[cell] == matched_key);
        keys[cell] = is_unmatched ? keys[cell] : sentinel;
        max_vertices = keys[cell] > max_key ? vertices : max_vertices;
        max_key = V::max(max_key, keys[cell]);
      }
      untied_lanes &= ~V::greater(equal_count, V::broadcast(1));
      record_matches(max_vertices, plane_count, match_indices);
      excluded = max_vertices;
      matched_key = max_key;
    }
    return untied_lanes ^ V::first_n(plane_count);
  }

 private:
  using Bits = typename F::Bits;
  using Key = typename V::Key;
  using Vec = typename V::Vec;
  // Beyond this, Suitor matching is faster.
  static constexpr int kMaxCellCount = 16 * kLanes;
  static constexpr int kMaxVertexCount = 32;

  // Packs a set of rows and a set of columns into one word.
  uint32_t get_vertex_bits(uint32_t rows, uint32_t columns) const {
    return rows << shape_.column_count | columns;
  }

  void load_keys(Vec* keys) const {
    for (int row = 0; row < shape_.row_count; ++row) {
      for (int column = 0; column < shape_.column_count; ++column, ++keys) {
        const Bits* cell = scores_ + row * row_stride_ + column * column_stride_;
        *keys = V::load_lanes(cell, offsets_) ^ sign_flip_;
        convert_to_sort_keys<F>(*keys);
      }
    }
  }

  void record_matches(Vec vertices, int plane_count, int32_t* match_indices) const {
    const auto [row_count, column_count] = shape_;
    for (int lane = 0; lane < plane_count; ++lane, match_indices += row_count) {
      if (const uint32_t bits = vertices[lane])
        match_indices[__builtin_ctz(bits >> column_count)] = __builtin_ctz(bits);
    }
  }

  const Bits* const scores_;
  const PlaneShape shape_;
  const int64_t row_stride_, column_stride_;
  const Bits sign_flip_;
  Key cell_vertices_[kMaxCellCount];
  int64_t offsets_[kLanes];
  uint32_t invalid_vertices_[kLanes] = {};
};

}  // namespace sfocus::cpu
