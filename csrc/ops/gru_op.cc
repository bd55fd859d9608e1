// sfocus_gru: Paddle 1.8's gru operator, on packed or padded sequences with lengths.
#include "ops/recurrence.h"

namespace sfocus::ops {
namespace {

struct GruOptions {
  bool is_reverse, origin_mode;
  Activation gate, candidate;
};

// The constructor runs the recurrence. A row of the input is update, reset, candidate.
template <class T>
class Gru {
  using Rows = Matrix<T>;

 public:
  Gru(const Tensor& x, const Tensor& weight, const Tensor& bias, const Tensor& h0,
      const Tensor& lengths, const GruOptions& options)
      : size_(get_state_size(x.shape(), weight.shape(), 3)),
        schedule_(x.shape(), lengths, options.is_reverse),
        options_(options),
        x_(make_host_tensor(x)),
        bias_(Rows::read("bias", bias, {{1, 3 * size_}})),
        h0_(Rows::read("h_0", h0, {{schedule_.get_batch_size(), size_}, {1, size_}})),
        gate_weight_(Rows::make_zeros({size_, 2 * size_})),
        candidate_weight_(Rows::make_zeros({size_, size_})),
        output_shape_(get_state_shape(x.shape(), weight.shape())),
        hidden_{schedule_.sort_state(h0_)} {
    // Despite its shape, the weight's memory holds one matrix after the other.
    const Rows weights = Rows::read("weight", weight, {{size_, 3 * size_}});
    std::copy_n(weights.data, 2 * size_ * size_, gate_weight_.data);
    std::copy_n(weights.data + 2 * size_ * size_, size_ * size_, candidate_weight_.data);
    for (int64_t step = 0; step < schedule_.get_step_count(); ++step) compute_step(step);
  }

  std::vector<Tensor> get_outputs() const {
    return {schedule_.scatter_states(hidden_, output_shape_)};
  }

  std::vector<Tensor> compute_gradients(const Tensor& hidden_grad) const {
    const int64_t n = size_;
    const Rows d_hidden = Rows::read("the gradient of hidden", hidden_grad, {output_shape_});
    const Rows d_x = Rows::make_zeros(x_.shape);
    const Rows d_weight = Rows::make_zeros({n, 3 * n}), d_bias = Rows::make_zeros({1, 3 * n});
    // The gradient of the state, from the later steps.
    const Rows d_h = Rows::make_zeros({schedule_.get_batch_size(), n});
    for (int64_t step = schedule_.get_step_count() - 1; step >= 0; --step) {
      const int64_t active_count = schedule_.get_active_count(step);
      const Rows &gates = gates_[step], &previous = hidden_[step];
      const Rows d_gates = Rows::make_zeros(gates.shape);
      const Rows d_candidates = Rows::make_zeros({active_count, n});
      for (int64_t rank = 0; rank < active_count; ++rank) {
        for (int64_t j = 0; j < n; ++j) {
          const T dh = d_h[rank][j] + d_hidden[schedule_.get_row(rank, step)][j];
          const T update = gates[rank][j], candidate = candidates_[step][rank][j];
          const T share = get_candidate_share(update);
          d_gates[rank][j] = (options_.origin_mode ? -dh : dh) * (candidate - previous[rank][j]) *
                             options_.gate.get_derivative(update);
          d_candidates[rank][j] = dh * share * options_.candidate.get_derivative(candidate);
          d_h[rank][j] = dh * (1 - share);
        }
      }
      const Rows d_reset_state = d_candidates.multiply(candidate_weight_, false, true);
      for (int64_t rank = 0; rank < active_count; ++rank) {
        for (int64_t j = 0; j < n; ++j) {
          const T reset = gates[rank][n + j], d = d_reset_state[rank][j];
          d_gates[rank][n + j] = d * previous[rank][j] * options_.gate.get_derivative(reset);
          d_h[rank][j] += d * reset;
        }
        T* const d_row = d_x[schedule_.get_row(rank, step)];
        std::copy_n(d_gates[rank], 2 * n, d_row);
        std::copy_n(d_candidates[rank], n, d_row + 2 * n);
        for (int64_t j = 0; j < 3 * n; ++j) d_bias.data[j] += d_row[j];
      }
      previous.multiply(d_gates, true).add_to(d_weight.data);
      reset_states_[step].multiply(d_candidates, true).add_to(d_weight.data + 2 * n * n);
      d_gates.multiply(gate_weight_, false, true).add_to(d_h.data);
    }
    return {d_x.to_tensor(), d_weight.to_tensor(), d_bias.to_tensor(),
            schedule_.unsort_state_gradient(d_h, h0_)};
  }

 private:
  T get_candidate_share(T update) const { return options_.origin_mode ? 1 - update : update; }

  void compute_step(int64_t step) {
    const int64_t n = size_, active_count = schedule_.get_active_count(step);
    const Rows previous = hidden_[step];
    const Rows& gates = gates_.emplace_back(previous.multiply(gate_weight_));
    const Rows& reset_state = reset_states_.emplace_back(Rows::make_zeros({active_count, n}));
    for (int64_t rank = 0; rank < active_count; ++rank) {
      const T* const x = x_[schedule_.get_row(rank, step)];
      for (int64_t j = 0; j < 2 * n; ++j) gates[rank][j] += x[j] + bias_.data[j];
      options_.gate.apply(gates[rank], 2 * n);
      for (int64_t j = 0; j < n; ++j) reset_state[rank][j] = gates[rank][n + j] * previous[rank][j];
    }
    const Rows& candidates = candidates_.emplace_back(reset_state.multiply(candidate_weight_));
    const Rows& hidden = hidden_.emplace_back(Rows::make_zeros({active_count, n}));
    for (int64_t rank = 0; rank < active_count; ++rank) {
      const T* const x = x_[schedule_.get_row(rank, step)];
      for (int64_t j = 0; j < n; ++j) candidates[rank][j] += x[2 * n + j] + bias_.data[2 * n + j];
      options_.candidate.apply(candidates[rank], n);
      for (int64_t j = 0; j < n; ++j) {
        const T share = get_candidate_share(gates[rank][j]);
        hidden[rank][j] = (1 - share) * previous[rank][j] + share * candidates[rank][j];
      }
    }
  }

  const int64_t size_;
  const Schedule schedule_;
  const GruOptions options_;
  const Rows x_, bias_, h0_, gate_weight_, candidate_weight_;
  const Shape output_shape_;
  // By step and rank. hidden_ begins with the initial state; gates and candidates are activated.
  std::vector<Rows> hidden_, gates_, reset_states_, candidates_;
};

}  // namespace

std::vector<Shape> GruInferShape(const Shape& x, const Shape& weight, const Shape&, const Shape&,
                                 const Shape&) {
  return {get_state_shape(x, weight)};
}

std::vector<DataType> GruInferDtype(const DataType& x, const DataType&, const DataType&,
                                    const DataType&, const DataType&) {
  return {x};
}

std::vector<Tensor> GruKernel(const Tensor& x, const Tensor& weight, const Tensor& bias,
                              const Tensor& h0, const Tensor& lengths, bool is_reverse,
                              bool origin_mode, const std::string& gate,
                              const std::string& candidate) {
  return run_on_host(x, [&](auto zero) {
    return Gru<decltype(zero)>(convert_from_onednn_layout(x), weight, bias, h0, lengths,
                               {is_reverse, origin_mode, Activation(gate), Activation(candidate)})
        .get_outputs();
  });
}

// Runs the recurrence again, so that the forward pass keeps only its inputs.
std::vector<Tensor> GruGradKernel(const Tensor& x, const Tensor& weight, const Tensor& bias,
                                  const Tensor& h0, const Tensor& lengths,
                                  const Tensor& hidden_grad, bool is_reverse, bool origin_mode,
                                  const std::string& gate, const std::string& candidate) {
  return run_on_host(x, [&](auto zero) {
    return Gru<decltype(zero)>(convert_from_onednn_layout(x), weight, bias, h0, lengths,
                               {is_reverse, origin_mode, Activation(gate), Activation(candidate)})
        .compute_gradients(hidden_grad);
  });
}

}  // namespace sfocus::ops

#define SFOCUS_GRU_ATTRIBUTES                                               \
  {"is_reverse: bool", "origin_mode: bool", "gate_activation: std::string", \
   "candidate_activation: std::string"}

PD_BUILD_OP(sfocus_gru)
    .Inputs({"X", "Weight", "Bias", "H0", "Lengths"})
    .Outputs({"Hidden"})
    .Attrs(SFOCUS_GRU_ATTRIBUTES)
    .SetKernelFn(PD_KERNEL(sfocus::ops::GruKernel))
    .SetInferShapeFn(PD_INFER_SHAPE(sfocus::ops::GruInferShape))
    .SetInferDtypeFn(PD_INFER_DTYPE(sfocus::ops::GruInferDtype));

PD_BUILD_GRAD_OP(sfocus_gru)
    .Inputs({"X", "Weight", "Bias", "H0", "Lengths", paddle::Grad("Hidden")})
    .Outputs({paddle::Grad("X"), paddle::Grad("Weight"), paddle::Grad("Bias"), paddle::Grad("H0")})
    .Attrs(SFOCUS_GRU_ATTRIBUTES)
    .SetKernelFn(PD_KERNEL(sfocus::ops::GruGradKernel));
