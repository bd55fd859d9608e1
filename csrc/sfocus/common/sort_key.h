// The order of scores. Each is mapped to an integer key, so that NaN, signed zeros
// and subnormals compare alike on every device and in every floating-point mode.
#pragma once

#include <cstdint>

#include "sfocus/common/macros.h"

namespace sfocus {

enum class Dtype { kFloat16, kBfloat16, kFloat32, kFloat64 };
enum class TiePolicy { kLegacy, kFirst };

// The bit patterns of a floating-point format.
template <class BitsType, class KeyType, KeyType infinity, KeyType one>
struct FloatTraits {
  using Bits = BitsType;
  using Key = KeyType;
  static constexpr Key kInfinity = infinity;
  static constexpr Bits kOne = one;
  static constexpr Key kMagnitudeMask = (uint64_t{1} << (8 * sizeof(Bits) - 1)) - 1;
};

using Float16 = FloatTraits<int16_t, int32_t, 0x7c00, 0x3c00>;
using Bfloat16 = FloatTraits<int16_t, int32_t, 0x7f80, 0x3f80>;
using Float32 = FloatTraits<int32_t, int32_t, 0x7f800000, 0x3f800000>;
using Float64 = FloatTraits<int64_t, int64_t, 0x7ff0000000000000, 0x3ff0000000000000>;

// Calls `function` with the FloatTraits of `dtype`.
template <class Function>
decltype(auto) dispatch_dtype(Dtype dtype, Function&& function) {
  switch (dtype) {
    case Dtype::kFloat16:
      return function(Float16{});
    case Dtype::kBfloat16:
      return function(Bfloat16{});
    case Dtype::kFloat32:
      return function(Float32{});
    default:
      return function(Float64{});
  }
}

inline int64_t get_element_size(Dtype dtype) {
  return dispatch_dtype(dtype, [](auto traits) { return sizeof(typename decltype(traits)::Bits); });
}

// No score maps to either sentinel.
template <class Key>
constexpr Key kMaxSentinelKey = (uint64_t{1} << (8 * sizeof(Key) - 1)) - 1;
template <class Key>
constexpr Key kMinSentinelKey = -kMaxSentinelKey<Key>;

// Converts sign-extended `bits`, a scalar or a vector, to keys. NaN maps to the key of -inf.
// The argument is a reference because a vector's calling convention depends on the target.
template <class F, class Lanes>
SFOCUS_HOST_DEVICE void convert_to_sort_keys(Lanes& bits) {
  const Lanes magnitude = bits & F::kMagnitudeMask;
  bits = bits < 0 ? -magnitude : magnitude;
  bits = magnitude > F::kInfinity ? Lanes{} - F::kInfinity : bits;
}

template <class F>
SFOCUS_HOST_DEVICE typename F::Key to_sort_key(typename F::Bits bits) {
  typename F::Key key = bits;
  convert_to_sort_keys<F>(key);
  return key;
}

}  // namespace sfocus
