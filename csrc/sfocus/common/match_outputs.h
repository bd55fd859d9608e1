// greedy_match's outputs, from the match indices of a cube with one plane in each sample.
#pragma once

#include "sfocus/common/layout.h"

namespace sfocus {

struct MatchOutputs {
  int64_t* columns;
  void* scores;  // Optional.
};

// Writes one row's outputs. `item` counts rows across samples. An ineligible match is removed.
template <class F>
SFOCUS_HOST_DEVICE void write_match_output(const CubeLayout& layout, const void* scores,
                                           ScoreOrder order, const int32_t* match_indices,
                                           MatchOutputs outputs, int64_t item) {
  using Bits = typename F::Bits;
  const int32_t column = match_indices[item];
  const Bits score =
      column == kUnmatched
          ? 0
          : static_cast<const Bits*>(scores)[item * layout.plane.column_count + column];
  const bool is_matched =
      column != kUnmatched &&
      to_sort_key<F>(score ^ order.get_sign_flip<F>()) >= order.get_min_key<F>();
  outputs.columns[item] = is_matched ? column : kUnmatched;
  if (outputs.scores) static_cast<Bits*>(outputs.scores)[item] = is_matched ? score : 0;
}

}  // namespace sfocus
