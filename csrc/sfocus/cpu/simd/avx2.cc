#ifdef __x86_64__
#include <immintrin.h>

#include "sfocus/cpu/simd/dispatch.h"
#pragma GCC target("avx2,bmi,bmi2,popcnt")
#include "sfocus/cpu/simd/target_kernels.h"

namespace sfocus::cpu {

template <class Key>
struct Avx2 : SimdOps<Avx2<Key>, Key, 32> {
  using Base = SimdOps<Avx2, Key, 32>;
  using typename Base::Parts;
  using typename Base::Vec;

  static Parts load_indices(const typename Base::PartIndices& indices) {
    return Parts(_mm256_cvtepi8_epi32(_mm_loadu_si64(&indices)));
  }
  static Parts select_if_negative(Parts condition, Parts a, Parts b) {
    return Parts(_mm256_blendv_ps(__m256(b), __m256(a), __m256(condition)));
  }

  static Mask sign_mask(Vec v) {
    return sizeof(Key) == 4 ? _mm256_movemask_ps(__m256(v)) : _mm256_movemask_pd(__m256d(v));
  }

  static Vec gather(const typename Base::Word* base, typename Base::Words indices) {
    if constexpr (sizeof(Key) == 8) return Base::gather(base, indices);
    return Vec(_mm256_i32gather_epi32(reinterpret_cast<const int*>(base), __m256i(indices), 4));
  }

  static void stream(void* destination, Vec v) {
    _mm256_stream_si256(static_cast<__m256i*>(destination), __m256i(v));
  }
};

constexpr DispatchTable kAvx2Table = make_dispatch_table<Avx2>("avx2");

}  // namespace sfocus::cpu
#endif
