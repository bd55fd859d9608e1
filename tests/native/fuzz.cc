// Compares the CPU kernels with std::sort, without Paddle: fuzz SEED CASES [CALLERS]
// Prints one line for each SIMD target that this CPU supports.
#include <atomic>
#include <cstdlib>
#include <thread>

#include "cases.h"
#include "sfocus/cpu/kernels.h"
#include "sfocus/cpu/runtime/thread_pool.h"
#include "sfocus/cpu/simd/dispatch.h"

namespace {

namespace cpu = sfocus::cpu;

bool run_case(long seed, long case_index) {
  testing::Random random(seed * 1000003 + case_index);
  // Large planes defer their halves, and a single one is partitioned by several threads.
  const int min_side = case_index % 32 == 1 ? 260 : case_index % 8 == 3 ? 70 : 1;
  // Many small planes are matched one in each lane.
  const bool is_small = case_index % 4 == 2;
  const int max_batch_size = min_side > 1 ? 1 : is_small || case_index % 16 == 0 ? 24 : 2;
  testing::Case test(random, is_small ? 2 + random() % 30 : 700, max_batch_size, min_side);
  if (min_side > 1) test.indexes.resize(1);
  const auto expected = test.compute_expected_matches();
  std::vector<int32_t> actual(expected.size(), 7);
  std::vector<char> mask(test.x.size(), 7), focused(mask);
  const int64_t count = test.indexes.size();
  cpu::match_planes(test.layout, test.x.data(), test.get_selection(), actual.data());
  cpu::write_mask(test.layout, actual.data(), count, mask.data());
  cpu::write_focused_cube(test.layout, actual.data(), count, -1, test.x.data(), focused.data());
  if (actual == expected && test.verify_outputs(expected, mask.data(), focused.data())) return true;
  test.print_mismatch(cpu::get_dispatch_table().target_name, case_index);
  return false;
}

// Returns the number of cases that pass.
long run_cases(long seed, long case_count, int caller_count) {
  std::atomic<long> next_case{0}, pass_count{0};
  std::vector<std::thread> callers(caller_count);
  for (auto& caller : callers) {
    caller = std::thread([&] {
      for (long index; (index = next_case++) < case_count && run_case(seed, index);) ++pass_count;
    });
  }
  for (auto& caller : callers) caller.join();
  return pass_count;
}

}  // namespace

int main(int argc, char** argv) {
  const long seed = std::atol(argv[1]), case_count = std::atol(argv[2]);
  cpu::set_thread_count(3);
  // The target is process-wide, so it changes only while no caller runs.
  for (const cpu::DispatchTable* table : cpu::get_supported_targets()) {
    cpu::set_dispatch_table(*table);
    const long pass_count = run_cases(seed, case_count, argc > 3 ? std::atoi(argv[3]) : 1);
    std::printf("%s: %ld of %ld cases agree\n", table->target_name, pass_count, case_count);
    if (pass_count != case_count) return 1;
  }
}
