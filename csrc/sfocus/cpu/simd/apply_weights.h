// The elementwise pass of focus_cube and its gradient.
#pragma once

#include "sfocus/cpu/simd/simd_ops.h"

namespace sfocus::cpu {

template <class V, class F, class Bits = typename F::Bits>
__attribute__((always_inline)) inline void apply_weights_cached(const Bits* __restrict x,
                                                                const WeightCode* __restrict codes,
                                                                Bits* __restrict out, int64_t size,
                                                                ComputeType<F> floor) {
  // Uses bit masks, since the compiler does not vectorize a conditional multiplication.
  static_assert(kOne == -1 && kZero == 0 && kFloor == 1);
  for (int64_t offset = 0; offset < size; ++offset) {
    const Bits code = codes[offset], one_mask = code >> 1, valid_mask = -(code & 1);
    out[offset] =
        ((x[offset] & one_mask) | (scale_value<F>(x[offset], floor) & ~one_mask)) & valid_mask;
  }
}

template <class V, class F, class Bits = typename F::Bits>
void apply_weights(const Bits* x, const WeightCode* codes, Bits* out, int64_t size,
                   ComputeType<F> floor, bool is_streaming) {
  using Vec = typename V::Vec;
  constexpr int kBlockSize = 64, kVectorCount = kBlockSize * sizeof(Bits) / sizeof(Vec);
  constexpr int kPrefetchDistanceBytes = 2048;
  int64_t offset = 0;
  if (is_streaming) {
    offset = std::min<int64_t>(size, -reinterpret_cast<uintptr_t>(out) % 64 / sizeof(Bits));
    apply_weights_cached<V, F>(x, codes, out, offset, floor);
    for (; offset + kBlockSize <= size; offset += kBlockSize) {
      for (size_t line = 0; line < kBlockSize * sizeof(Bits); line += 64) {
        __builtin_prefetch(reinterpret_cast<const char*>(x + offset) + kPrefetchDistanceBytes +
                           line);
      }
      Bits block[kBlockSize];
      apply_weights_cached<V, F>(x + offset, codes + offset, block, kBlockSize, floor);
      for (int v = 0; v < kVectorCount; ++v) {
        Vec vector;
        std::memcpy(&vector, block + v * kBlockSize / kVectorCount, sizeof vector);
        V::stream(out + offset + v * kBlockSize / kVectorCount, vector);
      }
    }
  }
  apply_weights_cached<V, F>(x + offset, codes + offset, out + offset, size - offset, floor);
}

}  // namespace sfocus::cpu
