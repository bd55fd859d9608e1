// Selects the algorithm for one plane. All compute the same greedy matching.
#pragma once

#include "sfocus/cpu/matching/lazy_introsort.h"
#include "sfocus/cpu/matching/nearest_neighbor_chain.h"
#include "sfocus/cpu/matching/suitor_matching.h"

namespace sfocus::cpu {

// The sort is stable on a small plane, where both tie policies therefore agree.
inline bool needs_introsort_order(PlaneShape shape, TiePolicy ties) {
  return ties == TiePolicy::kLegacy && shape.cell_count() > kInsertionSortThreshold;
}

template <class V, class F>
void match_plane(const PlaneView& plane, TiePolicy ties, Workspace& workspace,
                 int32_t* match_indices) {
  // Short rows would leave lanes unused. Only the introsort depends on the orientation.
  const auto [row_count, column_count] = plane.shape;
  const bool is_transposed = column_count < V::kLanes && row_count > 4 * column_count;
  const PlaneView transpose{plane.data,          plane.readable_end, {column_count, row_count},
                            plane.column_stride, plane.row_stride,   plane.order,
                            plane.thread_count};
  const KeyRows<V, F> keys(is_transposed ? transpose : plane, workspace.auxiliary);
  const auto record_match = [=](int32_t row, int32_t column) {
    match_indices[is_transposed ? column : row] = is_transposed ? row : column;
  };

  const auto match_without_sort = [&](auto policy) {
    const MatchStatus status =
        SuitorMatcher<decltype(policy)::value, V, F>(keys, plane.thread_count, workspace)
            .run(record_match);
    if (status != MatchStatus::kScanLimitExceeded) return status;
    return match_by_nearest_neighbor_chain<decltype(policy)::value>(keys, workspace.primary,
                                                                    record_match);
  };
  const MatchStatus status =
      needs_introsort_order(plane.shape, ties)
          ? match_without_sort(std::integral_constant<TiePolicy, TiePolicy::kLegacy>{})
          : match_without_sort(std::integral_constant<TiePolicy, TiePolicy::kFirst>{});
  if (status == MatchStatus::kTieDetected) {
    const KeyRows<V, F> rows = is_transposed ? KeyRows<V, F>(plane, workspace.auxiliary) : keys;
    LazyIntrosortMatcher<V, F>(rows, plane.thread_count, workspace, match_indices).run();
  }
}

}  // namespace sfocus::cpu
