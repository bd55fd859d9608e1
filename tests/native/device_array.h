// The CUDA kernels and device memory: on a GPU under nvcc, and otherwise in the emulator.
#pragma once

#include <vector>

#ifndef __CUDACC__
#include "cuda_emulator.h"
#endif
#include "sfocus/cuda/kernels.cu"

namespace testing {

using sfocus::cuda::check_cuda_status;

template <class T>
class DeviceArray {
 public:
  // Filled with a nonzero byte, to expose elements that a kernel does not write.
  explicit DeviceArray(size_t size) {
    check_cuda_status(cudaMalloc(reinterpret_cast<void**>(&data_), size * sizeof(T)));
    if (size) check_cuda_status(cudaMemsetAsync(data_, 7, size * sizeof(T), nullptr));
  }
  explicit DeviceArray(const std::vector<T>& elements) : DeviceArray(elements.size()) {
    write(elements);
  }
  DeviceArray(const DeviceArray&) = delete;
  ~DeviceArray() { cudaFree(data_); }

  T* get() const { return data_; }
  void write(const std::vector<T>& elements, size_t start = 0) const {
    copy(data_ + start, elements.data(), elements.size());
  }
  void read(std::vector<T>& elements, size_t start = 0) const {
    copy(elements.data(), data_ + start, elements.size());
  }

 private:
  static void copy(T* to, const T* from, size_t size) {
    if (size) check_cuda_status(cudaMemcpy(to, from, size * sizeof(T), cudaMemcpyDefault));
  }

  T* data_ = nullptr;
};

}  // namespace testing
