// Validation of shapes, ranges and attributes. Shape inference and the kernels call
// the same functions; a check that involves an unknown dimension is skipped.
// Every function throws InvalidArgument.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ops/tensor_utils.h"
#include "sfocus/common/layout.h"

namespace sfocus::ops {

using OptionalShape = paddle::optional<Shape>;

OptionalShape get_optional_shape(const OptionalTensor& tensor);

Dtype convert_dtype(DataType dtype);
TiePolicy parse_tie_policy(const std::string& ties);
// The attribute is decimal text, because Paddle 2.6 has no float64 attributes.
double parse_floor(const std::string& floor);
// "None" gives no threshold.
std::optional<double> parse_threshold(const std::string& threshold);

// A 4-D input with planes across `axis`, and its lengths `[batch, 2]`.
void validate_cube_shape(const Shape& shape, const OptionalShape& lengths_shape, int axis);
// Also checks the attributes that select planes from it.
void validate_selection(const Shape& shape, const OptionalShape& lengths_shape, int axis,
                        const std::vector<int>& indexes, const std::string& ties);
// Scores `[..., rows, columns]`, and their lengths `[..., 2]`.
void validate_scores_shape(const Shape& shape, const OptionalShape& lengths_shape);

void validate_lengths_dtype(DataType dtype);
// `layout.lengths` must be in host memory.
void validate_length_values(const CubeLayout& layout);

}  // namespace sfocus::ops
