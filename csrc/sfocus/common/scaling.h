// floor * x, rounded as by a multiplication in float32, or in float64 for float64.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "sfocus/common/sort_key.h"

namespace sfocus {

template <class To, class From>
SFOCUS_HOST_DEVICE To bit_cast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// The float16 conversions never form a float32 subnormal, which is flushed if Paddle has
// enabled flush-to-zero. They are branch-free, so that loops vectorize.
constexpr uint32_t kHalfRebias = (127 - 15) << 23;
constexpr uint32_t kHalfSmallestNormal = kHalfRebias + (1 << 23);

SFOCUS_HOST_DEVICE float convert_from_float16(uint16_t half) {
  const uint32_t magnitude = half & 0x7fff;
  const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 2 : 1) * kHalfRebias;
  const uint32_t subnormal = bit_cast<uint32_t>(float(int32_t(magnitude)) * 0x1p-24f);
  const uint32_t is_subnormal = -uint32_t(magnitude < 0x400);
  return bit_cast<float>((subnormal & is_subnormal) | (normal & ~is_subnormal) |
                         uint32_t(half & 0x8000) << 16);
}

// Drops the low `bits` bits, rounding to nearest and ties to even.
SFOCUS_HOST_DEVICE uint32_t shift_right_round_to_even(uint32_t value, int bits) {
  return (value + (1u << (bits - 1)) - 1 + (value >> bits & 1)) >> bits;
}

SFOCUS_HOST_DEVICE uint16_t convert_to_float16(float value) {
  const uint32_t bits = bit_cast<uint32_t>(value), magnitude = bits & 0x7fffffff;
  // In [0.5, 1), float32's unit in the last place equals float16's smallest subnormal.
  const uint32_t subnormal = bit_cast<uint32_t>(bit_cast<float>(magnitude) + 0.5f) & 0x7ff;
  const uint32_t normal = shift_right_round_to_even(magnitude - kHalfRebias, 13);
  const uint32_t is_subnormal = -uint32_t(magnitude < kHalfSmallestNormal);
  const uint32_t finite =
      (subnormal & is_subnormal) | ((normal < 0x7c00 ? normal : 0x7c00) & ~is_subnormal);
  return uint16_t(finite | uint32_t(magnitude > 0x7f800000) << 9 | (bits >> 16 & 0x8000));
}

template <class F>
using ComputeType = std::conditional_t<std::is_same_v<F, Float64>, double, float>;

template <class F>
SFOCUS_HOST_DEVICE typename F::Bits scale_value(typename F::Bits bits, ComputeType<F> factor) {
  if constexpr (std::is_same_v<F, Float16>) {
    return convert_to_float16(convert_from_float16(bits) * factor);
  } else if constexpr (std::is_same_v<F, Bfloat16>) {
    const uint32_t product = bit_cast<uint32_t>(bit_cast<float>(uint32_t(bits) << 16) * factor);
    return (product & 0x7fffffff) > 0x7f800000 ? 0x7fc0 : shift_right_round_to_even(product, 16);
  } else {
    return bit_cast<typename F::Bits>(bit_cast<ComputeType<F>>(bits) * factor);
  }
}

}  // namespace sfocus
