// Contiguous host memory, indexed as rows of its last dimension.
#pragma once

#include "ops/sequence_input.h"

namespace sfocus::ops {

// Copies share their memory. A call of Paddle's API costs microseconds, more than a small step of
// a recurrence, so small matrices are allocated and multiplied without it.
template <class T>
class Matrix {
  static constexpr DataType kDtype = sizeof(T) == 4 ? DataType::FLOAT32 : DataType::FLOAT64;
  static constexpr int64_t kMaxHeapSize = 1024, kMaxDirectMultiplications = 8192;

 public:
  explicit Matrix(const Tensor& host) : Matrix(host.shape()) {
    tensor_ = host;
    data = get_data<T>(host);
  }

  static Matrix make_zeros(const Shape& shape) {
    Matrix result(shape);
    if (result.size_ > kMaxHeapSize) {
      result = Matrix(allocate_tensor(shape, kDtype, phi::CPUPlace()));
    } else {
      result.heap_.reset(result.data = new T[result.size_]);
    }
    std::fill_n(result.data, result.size_, T(0));
    return result;
  }

  // Throws unless `tensor` has one of `shapes`.
  static Matrix read(const char* name, const Tensor& tensor, const std::vector<Shape>& shapes) {
    const Tensor host = make_host_tensor(tensor);
    if (host.dtype() != kDtype || !std::count(shapes.begin(), shapes.end(), host.shape())) {
      throw_invalid_argument(name, " must be ", kDtype, " with shape ", shapes[0], ", got ",
                             host.dtype(), " with shape ", host.shape());
    }
    return Matrix(host);
  }

  T* operator[](int64_t row) const { return data + row * width; }
  int64_t get_row_count() const { return size_ / width; }

  // The result may or may not share this matrix's memory.
  Tensor to_tensor() const {
    if (tensor_) return *tensor_;
    const Tensor result = allocate_tensor(shape, kDtype, phi::CPUPlace());
    std::copy_n(data, size_, get_data<T>(result));
    return result;
  }

  Matrix multiply(const Matrix& other, bool transpose = false, bool transpose_other = false) const {
    if (transpose || transpose_other || size_ * other.width > kMaxDirectMultiplications) {
      return Matrix(
          paddle::experimental::matmul(to_tensor(), other.to_tensor(), transpose, transpose_other));
    }
    const Matrix result = make_zeros({get_row_count(), other.width});
    for (int64_t i = 0; i < get_row_count(); ++i) {
      for (int64_t k = 0; k < width; ++k) {
        const T factor = (*this)[i][k];
        for (int64_t j = 0; j < other.width; ++j) result[i][j] += factor * other[k][j];
      }
    }
    return result;
  }

  void add_to(T* target) const {
    for (int64_t i = 0; i < size_; ++i) target[i] += data[i];
  }

  Shape shape;
  int64_t width;
  T* data = nullptr;

 private:
  explicit Matrix(const Shape& dims)
      : shape(dims),
        width(dims.back()),
        size_(std::accumulate(dims.begin(), dims.end(), int64_t(1), std::multiplies<>())) {}

  int64_t size_;
  // One of these owns `data`.
  std::optional<Tensor> tensor_;
  std::shared_ptr<T[]> heap_;
};

}  // namespace sfocus::ops
