// What the LSTM and the GRU share: activations, and the order of their steps.
#pragma once

#include "ops/host_matrix.h"

namespace sfocus::ops {

// An activation of Paddle 1.8's recurrent operators, which clamp the arguments of exp.
class Activation {
 public:
  explicit Activation(const std::string& name) {
    const char* const names[] = {"sigmoid", "tanh", "relu", "identity"};
    kind_ = Kind(std::find(names, names + 4, name) - names);
    if (kind_ == kUnknown) {
      throw_invalid_argument("an activation must be sigmoid, tanh, relu or identity, got ", name);
    }
  }

  template <class T>
  void apply(T* values, int64_t count) const {
    T* const end = values + count;
    if (kind_ == kSigmoid) {
      for (T* x = values; x < end; ++x) *x = std::exp(-std::clamp<T>(*x, -40, 13));
      for (T* x = values; x < end; ++x) *x = 1 / (1 + *x);
    } else if (kind_ == kTanh) {
      for (T* x = values; x < end; ++x) *x = std::exp(std::min<T>(-2 * *x, 40));
      for (T* x = values; x < end; ++x) *x = 2 / (1 + *x) - 1;
    } else if (kind_ == kRelu) {
      for (T* x = values; x < end; ++x) *x = std::max<T>(*x, 0);
    }
  }

  // The derivative at the argument whose result is `y`.
  template <class T>
  T get_derivative(T y) const {
    if (kind_ == kSigmoid) return y * (1 - y);
    if (kind_ == kTanh) return 1 - y * y;
    return kind_ == kIdentity || y > 0;
  }

 private:
  enum Kind { kSigmoid, kTanh, kRelu, kIdentity, kUnknown } kind_;
};

// Orders the sequences by descending length, so that those active at a step are a prefix. A
// sequence's position in that order is its rank.
class Schedule {
 public:
  // `shape` is [batch, steps, width] for padded input, or [total_steps, width] for packed input.
  Schedule(const Shape& shape, const Tensor& lengths, bool is_reverse)
      : lengths_(read_sequence_lengths(lengths, shape, shape.size() == 3)),
        is_reverse_(is_reverse) {
    for (int64_t i = 0, start = 0; i < get_batch_size(); ++i) {
      order_.push_back(i);
      starts_.push_back(start);
      start += shape.size() == 3 ? shape[1] : lengths_[i];
      if (lengths_[i] > get_step_count()) active_counts_.resize(lengths_[i]);
      for (int64_t step = 0; step < lengths_[i]; ++step) ++active_counts_[step];
    }
    std::sort(order_.begin(), order_.end(), [&](int64_t a, int64_t b) {
      return std::pair(-lengths_[a], a) < std::pair(-lengths_[b], b);
    });
  }

  int64_t get_batch_size() const { return lengths_.size(); }
  int64_t get_step_count() const { return active_counts_.size(); }
  int64_t get_active_count(int64_t step) const {
    return step < get_step_count() ? active_counts_[step] : 0;
  }

  // The row of the input and the outputs.
  int64_t get_row(int64_t rank, int64_t step) const {
    const int64_t i = order_[rank];
    return starts_[i] + (is_reverse_ ? lengths_[i] - 1 - step : step);
  }

  // Returns an initial state by rank. A `state` with one row serves every sequence.
  template <class T>
  Matrix<T> sort_state(const Matrix<T>& state) const {
    const auto sorted = Matrix<T>::make_zeros({get_batch_size(), state.width});
    for (int64_t rank = 0; rank < get_batch_size(); ++rank) {
      std::copy_n(state[order_[rank] % state.get_row_count()], state.width, sorted[rank]);
    }
    return sorted;
  }

  // The adjoint of sort_state.
  template <class T>
  Tensor unsort_state_gradient(const Matrix<T>& sorted, const Matrix<T>& state) const {
    const auto result = Matrix<T>::make_zeros(state.shape);
    for (int64_t rank = 0; rank < get_active_count(0); ++rank) {
      T* const target = result[order_[rank] % state.get_row_count()];
      for (int64_t j = 0; j < state.width; ++j) target[j] += sorted[rank][j];
    }
    return result.to_tensor();
  }

  // Writes `states`, of which the first is the initial one, to their rows. Padding is 0.
  template <class T>
  Tensor scatter_states(const std::vector<Matrix<T>>& states, const Shape& shape) const {
    const auto result = Matrix<T>::make_zeros(shape);
    for (int64_t step = 0; step < get_step_count(); ++step) {
      for (int64_t rank = 0; rank < get_active_count(step); ++rank) {
        std::copy_n(states[step + 1][rank], result.width, result[get_row(rank, step)]);
      }
    }
    return result.to_tensor();
  }

 private:
  std::vector<int64_t> lengths_, order_, starts_, active_counts_;
  bool is_reverse_;
};

// Does not throw, since an exception from shape inference aborts under PIR.
inline Shape get_state_shape(Shape x, const Shape& weight) {
  if (!x.empty() && !weight.empty()) x.back() = weight[0];
  return x;
}

// Returns the state's size, after checking the ranks and the width of `x`.
inline int64_t get_state_size(const Shape& x, const Shape& weight, int gate_count) {
  if (weight.size() != 2 || weight[0] < 1) {
    throw_invalid_argument("weight must have shape [size, ", gate_count, " * size], got ", weight);
  }
  if (x.size() < 2 || x.size() > 3 || x.back() != gate_count * weight[0]) {
    throw_invalid_argument("input must have 2 or 3 dimensions, the last of size ",
                           gate_count * weight[0], ", got shape ", x);
  }
  return weight[0];
}

// Calls `function` with a zero of the dtype of `x`, and moves its results to the device of `x`.
template <class Function>
std::vector<Tensor> run_on_host(const Tensor& x, const Function& function) {
  if (x.dtype() != DataType::FLOAT32 && x.dtype() != DataType::FLOAT64) {
    throw_invalid_argument("input must be float32 or float64, got ", x.dtype());
  }
  std::vector<Tensor> results = x.dtype() == DataType::FLOAT32 ? function(0.0f) : function(0.0);
  for (Tensor& result : results) result = copy_to_device_of(x, result);
  return results;
}

}  // namespace sfocus::ops
