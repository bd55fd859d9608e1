// The nearest-neighbor chain algorithm (Benzécri, 1982; Juan, 1982), applied to matching.
//
// The chain goes from a row to its best unmatched column, from there to that column's
// best unmatched row, and so on. Invariant: keys increase along the chain, so it ends at
// a cell that is maximal in its row and its column, which the greedy matching contains.
// O(cells): each vertex is pushed at most once.
#pragma once

#include "sfocus/cpu/matching/suitor_matching.h"

namespace sfocus::cpu {

// Writes the keys of each column contiguously, `stride` apart. Columns are padded to whole vectors.
template <class V, class F, class Key = typename V::Key>
void transpose_keys(const KeyRows<V, F>& plane, Key* output, int64_t stride) {
  using Vec = typename V::Vec;
  constexpr int lanes = V::kLanes;
  const auto [row_count, column_count] = plane.shape;
  const Vec low_lanes = V::iota() / 2 + V::iota() % 2 * lanes, high_lanes = low_lanes + lanes / 2;
  for (int64_t row = 0; row < row_count; row += lanes) {
    for (int64_t column = 0; column < column_count; column += lanes) {
      Vec tile[lanes], shuffled[lanes];
      for (int i = 0; i < lanes; ++i)
        tile[i] = plane.load(std::min<int64_t>(row + i, row_count - 1), column);
      // log2(lanes) perfect shuffles transpose a tile.
#pragma GCC unroll 4
      for (int width = 1; width < lanes; width *= 2) {
        for (int i = 0; i < lanes / 2; ++i) {
          shuffled[2 * i] = __builtin_shuffle(tile[i], tile[i + lanes / 2], low_lanes);
          shuffled[2 * i + 1] = __builtin_shuffle(tile[i], tile[i + lanes / 2], high_lanes);
        }
        for (int i = 0; i < lanes; ++i) tile[i] = shuffled[i];
      }
      for (int i = 0; i < lanes && column + i < column_count; ++i)
        V::store(output + (column + i) * stride + row, tile[i]);
    }
  }
}

// Calls record_match(row, column) for each match, including those that precede a tie.
template <TiePolicy ties, class V, class F, class RecordMatch>
MatchStatus match_by_nearest_neighbor_chain(const KeyRows<V, F>& plane, Buffer& buffer,
                                            RecordMatch record_match) {
  using Key = typename V::Key;
  const auto [row_count, column_count] = plane.shape;
  // A vector that extends past a column is overwritten by, or excluded from, the next one.
  const int64_t stride = row_count < V::kLanes ? row_count : int64_t{row_count} + V::kLanes;
  const int64_t limit_count = int64_t{row_count} + column_count + 2 * V::kLanes;
  const int64_t chain_capacity = 2 * int64_t{plane.shape.max_match_count()} + 1;
  Key* const chain = reinterpret_cast<Key*>(buffer.reserve(
      (chain_capacity + limit_count + column_count * stride + V::kLanes) * sizeof(Key)));
  Key* const limits[] = {chain + chain_capacity, chain + chain_capacity + row_count + V::kLanes};
  Key* const columns = chain + chain_capacity + limit_count;
  initialize_limits<V>(limits[kRow], row_count);
  initialize_limits<V>(limits[kColumn], column_count);
  transpose_keys(plane, columns, stride);

  // The chain holds rows at even positions and columns at odd ones.
  int64_t length = 0, first_unmatched_row = 0;
  for (int32_t remaining_count = plane.shape.max_match_count(); remaining_count > 0;) {
    while (first_unmatched_row < row_count &&
           limits[kRow][first_unmatched_row] == kMinSentinelKey<Key>)
      ++first_unmatched_row;
    if (first_unmatched_row == row_count) break;
    if (length == 0) chain[length++] = first_unmatched_row;
    const int64_t vertex = chain[length - 1];
    const bool is_row = length % 2;
    LineScan<V, ties == TiePolicy::kLegacy> scan;
    const auto add_keys = [&, limit = limits[is_row ? kColumn : kRow]](int64_t offset,
                                                                       typename V::Vec keys) {
      scan.add(V::min(keys, V::load(limit + offset)));
    };
    if (is_row) {
      plane.for_each_vector(vertex, add_keys);
    } else {
      for (int64_t row = 0; row < row_count; row += V::kLanes)
        add_keys(row, V::load(columns + vertex * stride + row));
    }
    const LineMaximum<Key> best = scan.get_maximum();
    if (best.key < plane.min_key) {
      // Keys increase along the chain, so this row is its only vertex.
      limits[kRow][vertex] = kMinSentinelKey<Key>;
      length = 0;
      continue;
    }
    if (best.has_tie) return MatchStatus::kTieDetected;
    if (length < 2 || best.index != chain[length - 2]) {
      chain[length++] = best.index;
      continue;
    }
    const int64_t row = is_row ? vertex : best.index, column = is_row ? best.index : vertex;
    record_match(row, column);
    limits[kRow][row] = limits[kColumn][column] = kMinSentinelKey<Key>;
    length -= 2;
    --remaining_count;
  }
  return MatchStatus::kMatched;
}

}  // namespace sfocus::cpu
