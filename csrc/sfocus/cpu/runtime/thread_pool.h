// A fork-safe thread pool. OpenMP is unsuitable: Paddle overwrites its settings, and
// it deadlocks in a forked child such as a DataLoader worker.
#pragma once

#include <cstdint>
#include <functional>

#include "sfocus/cpu/runtime/workspace.h"

namespace sfocus::cpu {

constexpr int kMaxThreadCount = 1024;

// Defaults to the number of cores in the affinity mask. Always 1 in a forked child.
int get_thread_count();
// 0 restores the default.
void set_thread_count(int thread_count);

using RangeFunction = std::function<void(int64_t begin, int64_t end, Workspace& workspace)>;

// Calls `function` for ranges of `grain_size` items that cover [0, item_count), on the
// calling thread and at most `max_thread_count` - 1 workers. `workspace` belongs to the
// executing thread. An exception on any thread is rethrown here.
void parallel_for(int64_t item_count, int64_t grain_size, int64_t max_thread_count,
                  const RangeFunction& function);

// Calls function(begin, end) for ranges that cover [first, last), a few for each thread.
template <class Function>
__attribute__((always_inline)) inline void share_among_threads(int64_t first, int64_t last,
                                                               int thread_count,
                                                               const Function& function) {
  if (thread_count == 1) return function(first, last);
  // Threads get a copy, so that the caller's captures can stay in registers.
  const auto run = [=](int64_t begin, int64_t end, Workspace&) {
    function(first + begin, first + end);
  };
  parallel_for(last - first, (last - first) / (4 * thread_count) + 1, thread_count, std::cref(run));
}

}  // namespace sfocus::cpu
