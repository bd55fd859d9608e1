#include "sfocus/cpu/simd/dispatch.h"

#include <atomic>

namespace sfocus::cpu {

std::vector<const DispatchTable*> get_supported_targets() {
  std::vector<const DispatchTable*> targets;
#ifdef __x86_64__
  __builtin_cpu_init();
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
  if (has_avx2 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq")) {
    targets.push_back(&kAvx512Table);
  }
  if (has_avx2) targets.push_back(&kAvx2Table);
#endif
  targets.push_back(&kPortableTable);
  return targets;
}

static std::atomic<const DispatchTable*> active_table{get_supported_targets().front()};

const DispatchTable& get_dispatch_table() { return *active_table.load(std::memory_order_relaxed); }

void set_dispatch_table(const DispatchTable& table) { active_table = &table; }

}  // namespace sfocus::cpu
