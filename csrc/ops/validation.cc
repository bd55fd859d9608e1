#include "ops/validation.h"

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cstdlib>

namespace sfocus::ops {
namespace {

void validate_plane_shape(int64_t row_count, int64_t column_count) {
  if (std::max(row_count, column_count) > kMaxPlaneCells ||
      (row_count > 0 && row_count * column_count > kMaxPlaneCells)) {
    throw_invalid_argument("a plane must have fewer than 2^31 cells, got ", row_count, " x ",
                           column_count);
  }
}

// Returns NaN if `text` is not a number.
double parse_double(const std::string& text) {
  static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  char* end;
  const double value = strtod_l(text.c_str(), &end, c_locale);
  return text.empty() || *end ? NAN : value;
}

// The first `batch_rank` dimensions of `shape` index the samples.
void validate_lengths_shape(const OptionalShape& actual, const Shape& shape, size_t batch_rank) {
  if (!actual) return;
  Shape expected(shape.begin(), shape.begin() + batch_rank);
  expected.push_back(2);
  const auto is_compatible = [](int64_t a, int64_t b) { return a == b || a < 0 || b < 0; };
  if (!std::equal(actual->begin(), actual->end(), expected.begin(), expected.end(),
                  is_compatible)) {
    throw_invalid_argument("lengths must have shape ", expected, ", got ", *actual);
  }
}

}  // namespace

OptionalShape get_optional_shape(const OptionalTensor& tensor) {
  return tensor ? OptionalShape(tensor->shape()) : paddle::none;
}

Dtype convert_dtype(DataType dtype) {
  switch (dtype) {
    case DataType::FLOAT16:
      return Dtype::kFloat16;
    case DataType::BFLOAT16:
      return Dtype::kBfloat16;
    case DataType::FLOAT32:
      return Dtype::kFloat32;
    case DataType::FLOAT64:
      return Dtype::kFloat64;
    default:
      throw_invalid_argument("there is no kernel for input of dtype ", dtype);
  }
}

TiePolicy parse_tie_policy(const std::string& ties) {
  if (ties == "legacy") return TiePolicy::kLegacy;
  if (ties == "first") return TiePolicy::kFirst;
  throw_invalid_argument("ties must be 'legacy' or 'first', got '", ties, "'");
}

double parse_floor(const std::string& floor) {
  const double value = parse_double(floor);
  if (!std::isfinite(value)) throw_invalid_argument("floor must be finite, got ", floor);
  return value;
}

std::optional<double> parse_threshold(const std::string& threshold) {
  return threshold == "None" ? std::nullopt : std::optional(parse_double(threshold));
}

void validate_cube_shape(const Shape& shape, const OptionalShape& lengths_shape, int axis) {
  if (axis < 1 || axis > 3) throw_invalid_argument("axis must be 1, 2 or 3, got ", axis);
  if (shape.size() != 4) throw_invalid_argument("input must have 4 dimensions, got shape ", shape);
  if (shape[axis] > INT32_MAX) {
    throw_invalid_argument("axis must have fewer than 2^31 entries, got ", shape[axis]);
  }
  validate_plane_shape(shape[get_row_axis(axis)], shape[get_column_axis(axis)]);
  validate_lengths_shape(lengths_shape, shape, 1);
}

void validate_selection(const Shape& shape, const OptionalShape& lengths_shape, int axis,
                        const std::vector<int>& indexes, const std::string& ties) {
  validate_cube_shape(shape, lengths_shape, axis);
  parse_tie_policy(ties);
  if (indexes.empty()) throw_invalid_argument("indexes must name at least one plane, got []");
  const int64_t axis_size = shape[axis];
  for (const int index : indexes) {
    if (axis_size >= 0 && (index < -axis_size || index >= axis_size)) {
      throw_invalid_argument("indexes must be in [", -axis_size, ", ", axis_size, ") on axis ",
                             axis, ", got ", index);
    }
  }
}

void validate_scores_shape(const Shape& shape, const OptionalShape& lengths_shape) {
  const size_t rank = shape.size();
  if (rank < 2) throw_invalid_argument("scores must have 2 or more dimensions, got shape ", shape);
  validate_plane_shape(shape[rank - 2], shape[rank - 1]);
  validate_lengths_shape(lengths_shape, shape, rank - 2);
}

void validate_lengths_dtype(DataType dtype) {
  if (dtype != DataType::INT32 && dtype != DataType::INT64) {
    throw_invalid_argument("there is no kernel for lengths of dtype ", dtype);
  }
}

void validate_length_values(const CubeLayout& layout) {
  const PlaneShape plane = layout.plane;
  for (int64_t sample = 0; sample < layout.batch_size; ++sample) {
    if (layout.has_valid_lengths(sample)) continue;
    throw_invalid_argument(
        "lengths must be between [0, 0] and ", Shape{plane.row_count, plane.column_count}, ", got ",
        Shape{layout.get_length(sample, kRow), layout.get_length(sample, kColumn)}, " for sample ",
        sample);
  }
}

}  // namespace sfocus::ops
