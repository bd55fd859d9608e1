// The 16-byte target, which every 64-bit processor supports.
#include "sfocus/cpu/simd/dispatch.h"
#ifdef __x86_64__
// Paddle's own wheels require AVX. Without SSE4.2, 64-bit comparisons are emulated.
#pragma GCC target("sse4.2,popcnt")
#endif
#include "sfocus/cpu/simd/target_kernels.h"

namespace sfocus::cpu {

template <class Key>
struct Portable : SimdOps<Portable<Key>, Key, 16> {
#ifdef __x86_64__
  static Mask sign_mask(typename SimdOps<Portable, Key, 16>::Vec v) {
    if constexpr (sizeof(Key) == 4) return __builtin_ia32_movmskps(VectorOf<float, 4>::Type(v));
    return __builtin_ia32_movmskpd(VectorOf<double, 2>::Type(v));
  }
#endif
};

constexpr DispatchTable kPortableTable = make_dispatch_table<Portable>("portable");

}  // namespace sfocus::cpu
