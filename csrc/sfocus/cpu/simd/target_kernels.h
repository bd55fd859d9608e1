// Instantiates the kernels for one SIMD target, in every dtype.
#pragma once

#include "sfocus/cpu/matching/plane_range.h"
#include "sfocus/cpu/simd/apply_weights.h"

namespace sfocus::cpu {

template <template <class> class Target>
struct TargetKernels {
  static void match_plane_range(const PlaneBatch& batch, int64_t begin, int64_t end,
                                Workspace& workspace) {
    dispatch_dtype(batch.layout.dtype, [&](auto traits) {
      using F = decltype(traits);
      PlaneRangeMatcher<Target<typename F::Key>, F>(batch, begin, end, workspace).run();
    });
  }

  static void apply_weights(Dtype dtype, const void* x, const WeightCode* codes, void* out,
                            int64_t size, double floor, bool is_streaming) {
    dispatch_dtype(dtype, [&](auto traits) {
      using F = decltype(traits);
      using Bits = typename F::Bits;
      cpu::apply_weights<Target<typename F::Key>, F>(
          static_cast<const Bits*>(x), codes, static_cast<Bits*>(out), size, floor, is_streaming);
    });
  }
};

template <template <class> class Target>
constexpr DispatchTable make_dispatch_table(const char* name) {
  return {name, TargetKernels<Target>::match_plane_range, TargetKernels<Target>::apply_weights};
}

}  // namespace sfocus::cpu
