// Reads a plane's rows as sort keys, without a copy if the rows are contiguous.
#pragma once

#include "sfocus/cpu/simd/simd_ops.h"

namespace sfocus::cpu {

template <class V, class F>
typename V::Vec load_sort_keys(const typename F::Bits* source) {
  typename V::Vec keys = V::load(source);
  convert_to_sort_keys<F>(keys);
  return keys;
}

template <class V, class F>
class KeyRows {
 public:
  using Bits = typename F::Bits;
  using Vec = typename V::Vec;

  const PlaneShape shape;
  const bool is_copy;
  // Matching may stop below this key.
  const typename V::Key min_key;

  // A plane with strided rows or negated scores is first copied into `buffer`.
  KeyRows(const PlaneView& plane, Buffer& buffer)
      : shape(plane.shape),
        is_copy(plane.column_stride != 1 || plane.order.is_negated),
        min_key(plane.order.get_min_key<F>()),
        data_(static_cast<const Bits*>(plane.data)),
        readable_end_(static_cast<const Bits*>(plane.readable_end)),
        stride_(plane.row_stride) {
    if (!is_copy) return;
    Bits* copy = reinterpret_cast<Bits*>(
        buffer.reserve(shape.cell_count() * sizeof(Bits) + Buffer::kPaddingBytes));
    const int64_t column_count = shape.column_count;
    const auto copy_rows = [=, data = data_](int64_t begin, int64_t end) {
      const Bits sign_flip = plane.order.get_sign_flip<F>();
      for (int64_t row = begin; row < end; ++row) {
        const Bits* source = data + row * plane.row_stride;
#pragma GCC unroll 4
        for (int64_t column = 0; column < column_count; ++column)
          copy[row * column_count + column] = source[column * plane.column_stride] ^ sign_flip;
      }
    };
    share_among_threads(0, shape.row_count, plane.thread_count, copy_rows);
    data_ = copy;
    readable_end_ = copy + shape.cell_count() + V::kLanes;
    stride_ = column_count;
  }

  typename V::Key get_key(int64_t row, int64_t column) const {
    return to_sort_key<F>(data_[row * stride_ + column]);
  }

  bool is_contiguous() const { return stride_ == shape.column_count; }

  // `offset` counts elements from the first cell, and a whole vector must be readable there.
  Vec load_unchecked(int64_t offset) const { return load_sort_keys<V, F>(data_ + offset); }

  // Lanes past the row's end are unspecified.
  Vec load(int64_t row, int64_t column) const {
    const Bits* source = data_ + row * stride_ + column;
    return readable_end_ - source >= V::kLanes ? load_sort_keys<V, F>(source)
                                               : load_partial(source, shape.column_count - column);
  }

  // Calls visit(column, keys) along a row. Lanes past its end are unspecified.
  template <class Visitor>
  __attribute__((always_inline)) void for_each_vector(int64_t row, Visitor visit) const {
    const Bits* source = data_ + row * stride_;
    const int64_t column_count = shape.column_count;
    const int64_t readable_count = std::min(column_count, readable_end_ - source - (V::kLanes - 1));
    int64_t column = 0;
    for (; column < readable_count; column += V::kLanes)
      visit(column, load_sort_keys<V, F>(source + column));
    if (__builtin_expect(column < column_count, false)) {
      visit(column, load_partial(source + column, column_count - column));
    }
  }

 private:
  static Vec load_partial(const Bits* source, int64_t count) {
    Bits padded[V::kLanes] = {};
    std::copy_n(source, count, padded);
    return load_sort_keys<V, F>(padded);
  }

  const Bits* data_;
  const Bits* readable_end_;
  int64_t stride_;
};

}  // namespace sfocus::cpu
