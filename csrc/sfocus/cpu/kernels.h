// The CPU kernels, on whole cubes. Callers must have validated the arguments.
#pragma once

#include <cstdint>

#include "sfocus/common/match_outputs.h"

namespace sfocus::cpu {

// Writes the matched column of each row of each selected plane, or kUnmatched.
void match_planes(const CubeLayout& layout, const void* scores, const Selection& selection,
                  int32_t* match_indices);

// Writes the eligible matches of a cube whose axis 1 has one entry.
void write_match_outputs(const CubeLayout& layout, const void* scores, ScoreOrder order,
                         const int32_t* match_indices, MatchOutputs outputs);

// Writes 1 at the matches of any of a sample's `index_count` planes, repeated along the
// axis, and 0 elsewhere.
void write_mask(const CubeLayout& layout, const int32_t* match_indices, int64_t index_count,
                void* mask);

// Writes x where that mask is 1, floor * x at the other valid cells, and 0 in the padding.
void write_focused_cube(const CubeLayout& layout, const int32_t* match_indices, int64_t index_count,
                        double floor, const void* x, void* out);

}  // namespace sfocus::cpu
