// Process-wide settings, as C functions.
#include <cstring>

#include "sfocus/cpu/runtime/thread_pool.h"
#include "sfocus/cpu/simd/dispatch.h"

static const sfocus::cpu::DispatchTable* find_supported_target(const char* name) {
  for (const auto* table : sfocus::cpu::get_supported_targets()) {
    if (std::strcmp(table->target_name, name) == 0) return table;
  }
  return nullptr;
}

extern "C" {

int sfocus_get_max_thread_count() { return sfocus::cpu::kMaxThreadCount; }
int sfocus_get_thread_count() { return sfocus::cpu::get_thread_count(); }
// `thread_count` must be from 1 to the maximum, or 0 for the default.
void sfocus_set_thread_count(int thread_count) { sfocus::cpu::set_thread_count(thread_count); }

const char* sfocus_get_simd_target() { return sfocus::cpu::get_dispatch_table().target_name; }
int sfocus_supports_simd_target(const char* name) { return find_supported_target(name) != nullptr; }
// Ignores a target that this CPU does not support.
void sfocus_set_simd_target(const char* name) {
  if (const auto* table = find_supported_target(name)) sfocus::cpu::set_dispatch_table(*table);
}
}
