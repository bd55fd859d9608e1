// Which scores are eligible for a match, and in which direction they are ordered.
#pragma once

#include <algorithm>
#include <cstring>

#include "sfocus/common/sort_key.h"

namespace sfocus {

struct ScoreOrder {
  // Whether keys are those of the negated scores.
  bool is_negated = false;
  // A match with a smaller key is ineligible. Matching may omit such matches, or keep them.
  int64_t min_key = INT64_MIN;

  template <class F>
  SFOCUS_HOST_DEVICE typename F::Bits get_sign_flip() const {
    return is_negated ? ~F::kMagnitudeMask : 0;
  }
  template <class F, class Key = typename F::Key>
  SFOCUS_HOST_DEVICE Key get_min_key() const {
    return min_key > kMinSentinelKey<Key> ? Key(min_key) : kMinSentinelKey<Key> + 1;
  }
};

// Returns the smallest key whose value exceeds `threshold`, which must not be NaN. It uses
// integers only, so the floating-point mode has no effect.
template <class F>
int64_t compute_min_key_above(double threshold) {
  constexpr int mantissa_bits = __builtin_ctzll(F::kInfinity), bias = F::kOne >> mantissa_bits;
  int64_t bits;
  std::memcpy(&bits, &threshold, sizeof bits);
  const int64_t magnitude = bits & Float64::kMagnitudeMask, stored_exponent = magnitude >> 52;
  const int64_t significand = (magnitude & ((int64_t{1} << 52) - 1)) | int64_t{stored_exponent > 0}
                                                                           << 52;
  const int64_t exponent = std::max<int64_t>(stored_exponent, 1) - 1023 + bias;
  // Below F's normal range, each lower exponent costs one more bit.
  const int shift = std::min<int64_t>(52 - mantissa_bits + std::max<int64_t>(1 - exponent, 0), 62);
  int64_t truncated =
      (std::max<int64_t>(exponent - 1, 0) << mantissa_bits) + (significand >> shift);
  bool is_exact = significand >> shift << shift == significand;
  if (truncated >= F::kInfinity) {
    is_exact = magnitude == Float64::kInfinity;
    truncated = F::kInfinity - !is_exact;
  }
  return bits < 0 ? is_exact - truncated : truncated + 1;
}

}  // namespace sfocus
