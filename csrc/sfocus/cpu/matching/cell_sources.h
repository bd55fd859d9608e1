// The two inputs of a partition: arrays of keys and cells, and the tensor itself.
//
// A source's load_keys() takes any position. Its read<direction>() takes the position of the
// cursor from seek(), which it moves by one vector in `direction`.
#pragma once

#include "sfocus/cpu/matching/key_rows.h"

namespace sfocus::cpu {

template <class V>
struct CellVector {
  typename V::Vec keys, cells;
};

template <class V>
struct SpanSource {
  struct Cursor {};

  KeyIndexSpan<typename V::Key> span;

  typename V::Vec load_keys(int64_t position) const { return V::load(span.keys + position); }
  Cursor seek(int64_t) const { return {}; }

  template <int direction>
  CellVector<V> read(int64_t position, Cursor&) const {
    return {load_keys(position), V::load(span.cells + position)};
  }
};

// A contiguous plane in row-major order, after the first partition has swapped its pivot with
// position 0. Rows must be at least one vector long.
template <class V, class F>
class PlaneSource {
 public:
  using Key = typename V::Key;
  using Vec = typename V::Vec;
  // The cells at the cursor's position, without that swap.
  using Cursor = typename V::Words;

  explicit PlaneSource(const KeyRows<V, F>& plane)
      : plane_(plane),
        codec_(plane.shape.column_count),
        size_(plane.shape.cell_count()),
        gap_(codec_.column_mask() + 1 - plane.shape.column_count) {
    const int64_t positions[] = {0, 1, size_ / 2, size_ - 1};
    Key keys[] = {0, plane.get_key(0, 1), plane.get_key(0, size_ / 2), plane.get_key(0, size_ - 1)};
    pivot_position_ = positions[select_median_of_three(KeyIndexSpan<Key>{keys, nullptr}, {0, 4, 0},
                                                       TiePolicy::kLegacy)];
  }

  Key pivot_key() const { return plane_.get_key(0, pivot_position_); }
  uint32_t pivot_cell() const { return get_cell(pivot_position_); }

  __attribute__((always_inline)) Vec load_keys(int64_t position) const {
    return needs_load_by_lane(position) ? load_by_lane(*this, position).keys
                                        : plane_.load_unchecked(position);
  }

  Cursor seek(int64_t position) const {
    const Cursor cells = Cursor(V::iota()) + get_cell(position);
    const Key remaining_count = plane_.shape.column_count - position % plane_.shape.column_count;
    return V::iota() < remaining_count ? cells : cells + gap_;
  }

  template <int direction>
  __attribute__((always_inline)) CellVector<V> read(int64_t position, Cursor& cursor) const {
    const Vec cells = Vec(cursor), columns = cells & Key(codec_.column_mask());
    const auto changes_row =
        direction > 0 ? columns > plane_.shape.column_count - 1 - kLanes : columns < kLanes;
    const Cursor step = (Cursor(changes_row) & gap_) + kLanes;
    cursor = direction > 0 ? cursor + step : cursor - step;
    if (needs_load_by_lane(position)) return load_by_lane(*this, position);
    return {plane_.load_unchecked(position), cells};
  }

 private:
  static constexpr int kLanes = V::kLanes;

  uint32_t get_cell(uint32_t position) const {
    return position + position / plane_.shape.column_count * gap_;
  }

  // Whether the vector at `position` extends past the plane, or holds the swapped cell.
  bool needs_load_by_lane(int64_t position) const {
    return __builtin_expect(
        position > size_ - kLanes || uint64_t(pivot_position_ - position) < kLanes, false);
  }

  // `source` is a copy, so that the caller's can stay in registers.
  __attribute__((noinline, cold)) static CellVector<V> load_by_lane(PlaneSource source,
                                                                    int64_t first_position) {
    CellVector<V> result{};
    for (int lane = 0; lane < kLanes; ++lane) {
      int64_t position = first_position + lane;
      if (position >= source.size_ || position == source.pivot_position_) position = 0;
      result.keys[lane] = source.plane_.get_key(0, position);
      result.cells[lane] = source.get_cell(position);
    }
    return result;
  }

  KeyRows<V, F> plane_;
  CellIndexCodec codec_;
  int64_t size_, pivot_position_;
  // The number of unused cell indexes after each row.
  uint32_t gap_;
};

}  // namespace sfocus::cpu
