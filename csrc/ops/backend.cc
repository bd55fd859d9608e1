#include "ops/backend.h"

#include <atomic>
#include <iostream>

namespace sfocus::ops {
namespace {

void warn_about_host_fallback(const Tensor& input) {
  static std::atomic<bool> has_warned{false};
  if (has_warned.exchange(true)) return;
  std::cerr << "paddle_sfocus: there are no kernels for " << input.place()
            << ", so its tensors are copied to the host and back. For an NVIDIA GPU, run `pip "
               "install 'paddle_sfocus[cuda]'` or install a CUDA toolkit that supports the card "
               "and its driver, and start Python again.\n";
}

}  // namespace

std::unique_ptr<Backend> select_backend(const Tensor& input) {
  const phi::DenseTensor& dense = get_dense_tensor(input);
  if (!dense.initialized()) {
    if (dense.numel() == 0) return make_cpu_backend();
    throw_invalid_argument("expected a dense tensor, got an uninitialized one");
  }
  if (is_in_host_memory(input)) return make_cpu_backend();
#ifdef SFOCUS_WITH_CUDA
  if (input.is_gpu()) {
    if (auto backend = make_cuda_backend(input)) return backend;
  }
#endif
  warn_about_host_fallback(input);
  return make_cpu_backend();
}

}  // namespace sfocus::ops
