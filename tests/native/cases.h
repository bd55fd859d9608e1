// Random cubes, and the original operator's results for them, computed with std::sort.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include "sfocus/common/layout.h"

namespace testing {

using Random = std::mt19937_64;
using sfocus::Dtype;

using sfocus::get_element_size;

// Decodes arithmetically, so that it shares no code with the sort keys under test.
inline double decode_value(Dtype dtype, const char* element) {
  if (dtype == Dtype::kFloat64) return *reinterpret_cast<const double*>(element);
  if (dtype == Dtype::kFloat32) return *reinterpret_cast<const float*>(element);
  const int bits = *reinterpret_cast<const uint16_t*>(element);
  const int fraction_bits = dtype == Dtype::kFloat16 ? 10 : 7,
            max_exponent = 0x7fff >> fraction_bits;
  const int exponent = (bits & 0x7fff) >> fraction_bits,
            fraction = bits & ((1 << fraction_bits) - 1);
  const double size = exponent == max_exponent
                          ? (fraction ? NAN : INFINITY)
                          : std::ldexp(fraction + (exponent ? 1 << fraction_bits : 0),
                                       std::max(exponent, 1) - max_exponent / 2 - fraction_bits);
  return bits >> 15 ? -size : size;
}

// Stores an order-preserving image of the integer `level`.
inline void store_level(Dtype dtype, int64_t level, char* element) {
  if (dtype == Dtype::kFloat64) {
    *reinterpret_cast<double*>(element) = 1 + level * 0x1p-40;
  } else if (dtype == Dtype::kFloat32) {
    *reinterpret_cast<float*>(element) = level;
  } else {
    *reinterpret_cast<uint16_t*>(element) =
        (level < 0) << 15 | std::min<int64_t>(std::abs(level), 0x7c00);
  }
}

// McIlroy's antiquicksort adversary (1999): it fixes values as late as possible, so that every
// pivot is poor. The input is `sign` times the result: its pivots are high for 1, and low for -1.
inline std::vector<int64_t> generate_antiquicksort_input(int size, int sign) {
  std::vector<int64_t> values(size, 0), order(size);
  std::iota(order.begin(), order.end(), 0);
  int64_t next = size, pivot_candidate = 0;
  std::sort(order.begin(), order.end(), [&](int64_t a, int64_t b) {
    if (!values[a] && !values[b]) values[a == pivot_candidate ? a : b] = next--;
    pivot_candidate = !values[a] ? a : !values[b] ? b : pivot_candidate;
    return sign * values[a] > sign * values[b];
  });
  return values;
}

inline std::vector<int64_t> generate_levels(Random& random, int row_count, int column_count) {
  const auto draw_below = [&](int64_t limit) { return int64_t(random() % limit); };
  // Low pivots fill the workspace, which matters on the few planes that threads share.
  const bool is_large = row_count * column_count > 65536;
  const int pattern = is_large && draw_below(3) == 0 ? 8 : draw_below(9),
            valid_row_count = draw_below(row_count + 1),
            valid_column_count = draw_below(column_count + 1);
  const int64_t level_count = int64_t{1} << draw_below(15);
  std::vector<int64_t> levels(row_count * column_count), a(row_count), b(column_count);
  const int sign = pattern == 0 ? 1 : -1;
  const bool is_adversarial = pattern == 0 || pattern == 8;
  if (is_adversarial) levels = generate_antiquicksort_input(row_count * column_count, sign);
  // Only the values that the adversary fixed first are kept. The others become ties.
  const int64_t min_kept_level = row_count * column_count - draw_below(is_large ? 32 : 200);
  for (auto& factor : a) factor = draw_below(level_count);
  for (auto& factor : b) factor = draw_below(level_count);
  for (int position = 0; position < row_count * column_count; ++position) {
    const int row = position / column_count, column = position % column_count;
    const bool is_valid = row < valid_row_count && column < valid_column_count;
    int64_t& level = levels[position];
    if (is_adversarial)
      level = sign * (level > std::max<int64_t>(min_kept_level, 0) ? level - min_kept_level + 8
                                                                   : draw_below(8));
    if (pattern == 1) level = draw_below(level_count) - level_count / 2;
    if (pattern == 2) level = draw_below(60000) - 30000;
    if (pattern == 3) level = is_valid ? draw_below(level_count) - level_count / 4 : 0;
    if (pattern == 4)
      level = (row < valid_row_count) * a[row] + (column < valid_column_count) * b[column];
    if (pattern == 5) level = a[row] + b[column];
    if (pattern == 6)
      level = (valid_row_count % 2 ? position : -position) / (1 + level_count / 512);
    if (pattern == 7)
      level = std::min(position, row_count * column_count - position) % (level_count + 1);
  }
  return levels;
}

// The original algorithm, on a plane's values and row-major positions.
template <class Cells, class RecordMatch>
void match_greedily(Cells& cells, sfocus::PlaneShape plane, sfocus::TiePolicy ties,
                    RecordMatch record_match) {
  const auto is_greater = [](const auto& a, const auto& b) { return a.first > b.first; };
  ties == sfocus::TiePolicy::kLegacy ? std::sort(cells.begin(), cells.end(), is_greater)
                                     : std::stable_sort(cells.begin(), cells.end(), is_greater);
  std::vector<bool> is_row_matched(plane.row_count), is_column_matched(plane.column_count);
  for (int64_t position = 0, remaining_count = std::min(plane.row_count, plane.column_count);
       remaining_count > 0; ++position) {
    const int row = cells[position].second / plane.column_count,
              column = cells[position].second % plane.column_count;
    if (is_row_matched[row] || is_column_matched[column]) continue;
    is_row_matched[row] = is_column_matched[column] = true;
    record_match(row, column);
    --remaining_count;
  }
}

struct Case {
  int64_t shape[4];
  sfocus::CubeLayout layout;
  std::vector<char> x;
  std::vector<int32_t> indexes;
  std::vector<int64_t> lengths;
  sfocus::TiePolicy ties;
  bool is_negated = false;

  Case(Random& random, int max_side, int max_batch_size, int min_side = 1)
      : layout(generate_layout(random, max_side, max_batch_size, min_side)),
        x(layout.size() * get_element_size(layout.dtype)),
        indexes(1 + random() % 3),
        ties(random() % 4 ? sfocus::TiePolicy::kLegacy : sfocus::TiePolicy::kFirst) {
    for (auto& index : indexes) index = random() % layout.axis_size;
    const auto [row_count, column_count] = layout.plane;
    const int size = get_element_size(layout.dtype);
    const bool has_special_values = random() % 8 == 0;
    for (int64_t plane = 0; plane < layout.batch_size * layout.axis_size; ++plane) {
      const auto levels = generate_levels(random, row_count, column_count);
      for (int position = 0; position < row_count * column_count; ++position) {
        char* element = &x[size * get_offset(plane / layout.axis_size, plane % layout.axis_size,
                                             position / column_count, position % column_count)];
        store_level(layout.dtype, levels[position], element);
        // NaN, subnormals and zeros of both signs.
        const uint64_t special_bits[] = {random(), ~uint64_t{0}, random() % 3,
                                         uint64_t{1} << (8 * size - 1)};
        if (has_special_values && random() % 2)
          std::memcpy(element, &special_bits[random() % 4], size);
      }
    }
    is_negated = random() % 8 == 0;
    if (random() % 4) return;
    for (int64_t sample = 0; sample < layout.batch_size; ++sample) {
      lengths.push_back(random() % (row_count + 1));
      lengths.push_back(random() % (column_count + 1));
    }
    layout.lengths = lengths.data();
    layout.lengths_are_int64 = true;
  }

  sfocus::Selection get_selection() const {
    return {indexes.data(), int64_t(indexes.size()), ties, {is_negated}};
  }

  int64_t get_offset(int64_t sample, int64_t index, int64_t row, int64_t column) const {
    const int64_t coordinates[3][3] = {
        {index, row, column}, {row, index, column}, {row, column, index}};
    const int64_t* i = coordinates[layout.axis - 1];
    return ((sample * shape[1] + i[0]) * shape[2] + i[1]) * shape[3] + i[2];
  }

  sfocus::PlaneShape get_valid_shape(int64_t sample) const {
    if (lengths.empty()) return layout.plane;
    return {int32_t(lengths[2 * sample]), int32_t(std::max<int64_t>(lengths[2 * sample + 1], 0))};
  }

  std::vector<int32_t> compute_expected_matches() const {
    std::vector<int32_t> match_indices;
    for (int64_t sample = 0; sample < layout.batch_size; ++sample) {
      for (const int32_t index : indexes) {
        const auto [row_count, column_count] = get_valid_shape(sample);
        std::vector<std::pair<double, int>> cells;
        for (int position = 0; position < row_count * column_count; ++position) {
          const double value = decode_value(
              layout.dtype,
              &x[get_element_size(layout.dtype) *
                 get_offset(sample, index, position / column_count, position % column_count)]);
          cells.emplace_back(std::isnan(value) ? -INFINITY : is_negated ? -value : value, position);
        }
        std::vector<int32_t> match(layout.plane.row_count, -1);
        match_greedily(cells, get_valid_shape(sample), ties,
                       [&](int row, int column) { match[row] = column; });
        match_indices.insert(match_indices.end(), match.begin(), match.end());
      }
    }
    return match_indices;
  }

  // Checks the mask, and the cube focused with a floor of -1, cell by cell.
  bool verify_outputs(const std::vector<int32_t>& match_indices, const char* mask,
                      const char* focused) const {
    const auto [row_count, column_count] = layout.plane;
    const int64_t count = indexes.size();
    for (int64_t cell = 0; cell < layout.size(); ++cell) {
      const int64_t column = cell % column_count, row = cell / column_count % row_count;
      const int64_t plane = cell / column_count / row_count, sample = plane / layout.axis_size;
      bool is_matched = false;
      for (int64_t k = 0; k < count; ++k)
        is_matched |= match_indices[(sample * count + k) * row_count + row] == column;
      const int64_t position = get_element_size(layout.dtype) *
                               get_offset(sample, plane % layout.axis_size, row, column);
      const bool is_valid =
          row < get_valid_shape(sample).row_count && column < get_valid_shape(sample).column_count;
      const double expected =
          is_valid ? decode_value(layout.dtype, &x[position]) * (is_matched ? 1 : -1) : 0;
      const double actual = decode_value(layout.dtype, focused + position);
      if (decode_value(layout.dtype, mask + position) != is_matched) return false;
      if (actual != expected && !(std::isnan(actual) && std::isnan(expected))) return false;
    }
    return true;
  }

  void print_mismatch(const char* target_name, long case_index) const {
    std::printf("MISMATCH on %s in case %ld: dtype %d, shape [%ld, %ld, %ld, %ld], axis %d\n",
                target_name, case_index, int(layout.dtype), shape[0], shape[1], shape[2], shape[3],
                layout.axis);
  }

 private:
  sfocus::CubeLayout generate_layout(Random& random, int max_side, int max_batch_size,
                                     int min_side) {
    const int axis = 1 + random() % 3;
    const auto side = [&] {
      return 1 + random() % (random() % 8 ? std::min(max_side, 50) : max_side);
    };
    const int64_t shared = random() % 3 ? 0 : std::min<int64_t>(side(), 130);
    for (int64_t& size : shape) size = std::max<int64_t>(min_side, shared ? shared : side());
    shape[0] = 1 + random() % max_batch_size;
    shape[axis] = 1 + random() % 3;
    return {Dtype(random() % 4), shape, axis};
  }
};

}  // namespace testing
