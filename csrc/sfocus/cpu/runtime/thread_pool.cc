#include "sfocus/cpu/runtime/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace sfocus::cpu {
namespace {

std::atomic<int> requested_thread_count{0};
// 0 on every thread but the pool's workers.
thread_local int thread_index = 0;
bool is_forked_child = false;
const int fork_handler = pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });

// Spins for up to 100 µs until `condition()` is true. A condition variable's wake-up
// latency is comparable to a small task's run time.
template <class Condition>
void spin_until(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!condition() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

class ThreadPool {
 public:
  // Runs `task` on the calling thread, and on each of up to `worker_count` workers that
  // wakes before that call returns.
  void run(int worker_count, const std::function<void()>& task) {
    // If another caller holds the pool, the cores are already busy.
    const std::unique_lock<std::mutex> ownership(owner_mutex_, std::try_to_lock);
    if (!ownership) return task();
    start_workers(worker_count);

    std::unique_lock<std::mutex> lock(state_mutex_);
    task_ = &task;
    std::fegetenv(&float_environment_);
    pending_worker_count_ = worker_count;
    lock.unlock();
    for (int i = 0; i < worker_count; ++i) task_available_.notify_one();

    run_task();

    lock.lock();
    pending_worker_count_ = 0;
    lock.unlock();
    spin_until([&] { return active_worker_count_ == 0; });
    lock.lock();
    workers_finished_.wait(lock, [&] { return active_worker_count_ == 0; });
    if (exception_) std::rethrow_exception(std::exchange(exception_, nullptr));
  }

 private:
  void start_workers(int count) {
    try {
      for (; started_worker_count_ < count; ++started_worker_count_) {
        std::thread([this, index = started_worker_count_ + 1] { run_worker_loop(index); }).detach();
      }
    } catch (const std::system_error&) {
      // The thread limit is reached. The existing threads process all items.
    }
  }

  void run_worker_loop(int index) {
    thread_index = index;
    // A thread's exception state is allocated on first use, and the process aborts if
    // that allocation fails while it throws bad_alloc.
    volatile const int exception_count = std::uncaught_exceptions();
    static_cast<void>(exception_count);
    while (true) {
      spin_until([&] { return pending_worker_count_ > 0; });
      std::unique_lock<std::mutex> lock(state_mutex_);
      const auto has_task = [&] { return pending_worker_count_ > 0; };
      if (!task_available_.wait_for(lock, std::chrono::seconds(1), has_task)) {
        release_workspace();
        task_available_.wait(lock, has_task);
      }
      --pending_worker_count_;
      ++active_worker_count_;
      lock.unlock();
      // Paddle sets flush-to-zero per thread, and results must not depend on the thread.
      std::fesetenv(&float_environment_);
      run_task();
      lock.lock();
      if (--active_worker_count_ == 0) workers_finished_.notify_one();
    }
  }

  void run_task() {
    try {
      (*task_)();
    } catch (...) {
      const std::lock_guard<std::mutex> lock(state_mutex_);
      exception_ = std::current_exception();
    }
  }

  std::mutex owner_mutex_, state_mutex_;
  std::condition_variable task_available_, workers_finished_;
  // Written under `state_mutex_`; atomic so that spin_until can read them without it.
  std::atomic<int> pending_worker_count_{0}, active_worker_count_{0};
  int started_worker_count_ = 0;
  const std::function<void()>* task_ = nullptr;
  std::fenv_t float_environment_;
  std::exception_ptr exception_;
};

// Never destroyed, because its workers outlive static destructors.
ThreadPool& pool = *new ThreadPool;

}  // namespace

int get_thread_count() {
  if (is_forked_child) return 1;
  if (const int count = requested_thread_count) return count;
  cpu_set_t cores[8];
  if (sched_getaffinity(0, sizeof cores, cores) != 0) return 1;
  return std::min(CPU_COUNT_S(sizeof cores, cores), kMaxThreadCount);
}

void set_thread_count(int thread_count) { requested_thread_count = thread_count; }

void parallel_for(int64_t item_count, int64_t grain_size, int64_t max_thread_count,
                  const RangeFunction& function) {
  const int thread_count =
      max_thread_count > 1 ? std::min<int64_t>(max_thread_count, get_thread_count()) : 1;
  const auto run_range = [&](int64_t range, Workspace& workspace) {
    function(range * grain_size, std::min((range + 1) * grain_size, item_count), workspace);
  };
  const int64_t range_count = (item_count + grain_size - 1) / grain_size;
  if (thread_count == 1) {
    WorkspaceGuard guard;
    for (int64_t range = 0; range < range_count; ++range) run_range(range, guard.workspace());
    return;
  }

  // Each thread starts with its own share of the ranges, which its cache may hold from the
  // previous pass, and then helps with the others.
  struct alignas(64) Share {
    std::atomic<int64_t> taken_count{0};
  };
  std::vector<Share> shares(thread_count);
  const auto task = [&] {
    WorkspaceGuard guard;
    for (int step = 0; step < thread_count; ++step) {
      const int index = (thread_index + step) % thread_count;
      const int64_t first = range_count * index / thread_count,
                    last = range_count * (index + 1) / thread_count;
      for (int64_t range; (range = first + shares[index].taken_count++) < last;)
        run_range(range, guard.workspace());
    }
  };
  pool.run(thread_count - 1, std::cref(task));
}

}  // namespace sfocus::cpu
