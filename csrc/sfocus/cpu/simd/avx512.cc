#ifdef __x86_64__
#include <immintrin.h>

#include "sfocus/cpu/simd/dispatch.h"
#pragma GCC target("avx512f,avx512vl,avx512bw,avx512dq,bmi,bmi2,popcnt,prefer-vector-width=512")
#include "sfocus/cpu/simd/target_kernels.h"

namespace sfocus::cpu {

template <class Key>
struct Avx512 : SimdOps<Avx512<Key>, Key, 64> {
  using Vec = typename SimdOps<Avx512, Key, 64>::Vec;
  static constexpr bool kIs32Bit = sizeof(Key) == 4;

  template <int relation>
  static Mask compare(Vec a, Vec b) {
    std::conditional_t<kIs32Bit, __mmask16, __mmask8> mask;
    if constexpr (kIs32Bit) {
      mask = _mm512_cmp_epi32_mask(__m512i(a), __m512i(b), relation);
    } else {
      mask = _mm512_cmp_epi64_mask(__m512i(a), __m512i(b), relation);
    }
    // Keeps GCC from merging the widening into the comparison. GCC 12 can then
    // spill the narrow mask and reload it wide, with garbage in the upper bits.
    asm("" : "+k"(mask));
    return mask;
  }
  static Mask greater(Vec a, Vec b) { return compare<_MM_CMPINT_NLE>(a, b); }
  static Mask greater_equal(Vec a, Vec b) { return compare<_MM_CMPINT_NLT>(a, b); }
  static Mask equal(Vec a, Vec b) { return compare<_MM_CMPINT_EQ>(a, b); }
  static Mask sign_mask(Vec v) { return greater(Vec{}, v); }

  static Vec compress(Mask mask, Vec v) {
    return Vec(kIs32Bit ? _mm512_mask_compress_epi32(__m512i(v), mask, __m512i(v))
                        : _mm512_mask_compress_epi64(__m512i(v), mask, __m512i(v)));
  }
  static Vec compress_reversed(Mask mask, Vec v) { return reverse_front(mask, compress(mask, v)); }
  static Vec compress_reversed_to_back(Mask mask, Vec v) {
    return Avx512::reverse(compress(mask, v));
  }
  static Vec expand(Mask mask, Vec source, Vec v) {
    return Vec(kIs32Bit ? _mm512_mask_expand_epi32(__m512i(v), mask, __m512i(source))
                        : _mm512_mask_expand_epi64(__m512i(v), mask, __m512i(source)));
  }

  static Vec expand_reversed(Mask mask, Vec source, Vec v) {
    return expand(mask, reverse_front(mask, source), v);
  }
  // Reverses as many front lanes as `mask` has bits.
  static Vec reverse_front(Mask mask, Vec v) {
    return __builtin_shuffle(v, Avx512::count_true(mask) - 1 - Avx512::iota());
  }

  static Vec gather(const std::make_unsigned_t<Key>* base, typename Avx512::Words indices) {
    return Vec(kIs32Bit ? _mm512_i32gather_epi32(__m512i(indices), base, 4)
                        : _mm512_i64gather_epi64(__m512i(indices), base, 8));
  }

  static void stream(void* destination, Vec v) {
    _mm512_stream_si512(static_cast<__m512i*>(destination), __m512i(v));
  }
};

constexpr DispatchTable kAvx512Table = make_dispatch_table<Avx512>("avx512");

}  // namespace sfocus::cpu
#endif
