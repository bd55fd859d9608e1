// sfocus_lstm: Paddle 1.8's lstm operator, on packed or padded sequences with lengths.
#include "ops/recurrence.h"

namespace sfocus::ops {
namespace {

struct LstmActivations {
  Activation gate, cell, candidate;
};

// The constructor runs the recurrence. A row of gates is candidate, input, forget, output.
template <class T>
class Lstm {
  using Rows = Matrix<T>;

 public:
  Lstm(const Tensor& x, const Tensor& weight, const Tensor& bias, const Tensor& h0,
       const Tensor& c0, const Tensor& lengths, bool is_reverse, const LstmActivations& activations)
      : size_(get_state_size(x.shape(), weight.shape(), 4)),
        schedule_(x.shape(), lengths, is_reverse),
        activations_(activations),
        x_(make_host_tensor(x)),
        weight_(Rows::read("weight", weight, {{size_, 4 * size_}})),
        bias_(Rows::read("bias", bias, {{1, 7 * size_}, {1, 4 * size_}})),
        h0_(Rows::read("h_0", h0, {{schedule_.get_batch_size(), size_}, {1, size_}})),
        c0_(Rows::read("c_0", c0, {{schedule_.get_batch_size(), size_}, {1, size_}})),
        peepholes_(bias_.width == 7 * size_ ? bias_.data + 4 * size_ : nullptr),
        output_shape_(get_state_shape(x.shape(), weight.shape())),
        hidden_{schedule_.sort_state(h0_)},
        cell_{schedule_.sort_state(c0_)} {
    for (int64_t step = 0; step < schedule_.get_step_count(); ++step) {
      const int64_t active_count = schedule_.get_active_count(step);
      gates_.push_back(hidden_[step].multiply(weight_));
      hidden_.push_back(Rows::make_zeros({active_count, size_}));
      cell_.push_back(Rows::make_zeros({active_count, size_}));
      for (int64_t rank = 0; rank < active_count; ++rank) compute_step(step, rank);
    }
  }

  std::vector<Tensor> get_outputs() const {
    return {schedule_.scatter_states(hidden_, output_shape_),
            schedule_.scatter_states(cell_, output_shape_)};
  }

  std::vector<Tensor> compute_gradients(const Tensor& hidden_grad, const Tensor& cell_grad) const {
    const Rows d_hidden = Rows::read("the gradient of hidden", hidden_grad, {output_shape_});
    const Rows d_cell = Rows::read("the gradient of cell", cell_grad, {output_shape_});
    const Rows d_x = Rows::make_zeros(x_.shape);
    const Rows d_weight = Rows::make_zeros(weight_.shape);
    const Rows d_bias = Rows::make_zeros(bias_.shape);
    // The gradients of the states, from the later steps.
    Rows d_h = Rows::make_zeros({schedule_.get_batch_size(), size_});
    const Rows d_c = Rows::make_zeros({schedule_.get_batch_size(), size_});
    const int64_t n = size_;
    const auto& [gate_activation, cell_activation, candidate_activation] = activations_;
    std::vector<T> activated(n);
    for (int64_t step = schedule_.get_step_count() - 1; step >= 0; --step) {
      const Rows d_gates = Rows::make_zeros(gates_[step].shape);
      for (int64_t rank = 0; rank < schedule_.get_active_count(step); ++rank) {
        const int64_t row = schedule_.get_row(rank, step);
        const T *gates = gates_[step][rank], *previous = cell_[step][rank];
        const T* const cell = cell_[step + 1][rank];
        T* const d = d_gates[rank];
        std::copy_n(cell, n, activated.data());
        cell_activation.apply(activated.data(), n);
        for (int64_t j = 0; j < n; ++j) {
          const T candidate = gates[j], input = gates[n + j], forget = gates[2 * n + j];
          const T output = gates[3 * n + j], dh = d_h[rank][j] + d_hidden[row][j];
          d[3 * n + j] = dh * activated[j] * gate_activation.get_derivative(output);
          T dc = d_c[rank][j] + d_cell[row][j] +
                 dh * output * cell_activation.get_derivative(activated[j]);
          if (peepholes_) dc += d[3 * n + j] * peepholes_[2 * n + j];
          d[j] = dc * input * candidate_activation.get_derivative(candidate);
          d[n + j] = dc * candidate * gate_activation.get_derivative(input);
          d[2 * n + j] = dc * previous[j] * gate_activation.get_derivative(forget);
          d_c[rank][j] = dc * forget;
          if (peepholes_) {
            d_c[rank][j] += d[n + j] * peepholes_[j] + d[2 * n + j] * peepholes_[n + j];
            d_bias.data[4 * n + j] += d[n + j] * previous[j];
            d_bias.data[5 * n + j] += d[2 * n + j] * previous[j];
            d_bias.data[6 * n + j] += d[3 * n + j] * cell[j];
          }
        }
        std::copy_n(d, 4 * n, d_x[row]);
        for (int64_t j = 0; j < 4 * n; ++j) d_bias.data[j] += d[j];
      }
      hidden_[step].multiply(d_gates, true).add_to(d_weight.data);
      d_h = d_gates.multiply(weight_, false, true);
    }
    return {d_x.to_tensor(), d_weight.to_tensor(), d_bias.to_tensor(),
            schedule_.unsort_state_gradient(d_h, h0_), schedule_.unsort_state_gradient(d_c, c0_)};
  }

 private:
  void compute_step(int64_t step, int64_t rank) {
    const int64_t n = size_;
    const T *x = x_[schedule_.get_row(rank, step)], *previous = cell_[step][rank];
    T *gates = gates_[step][rank], *cell = cell_[step + 1][rank], *hidden = hidden_[step + 1][rank];
    T *input = gates + n, *forget = gates + 2 * n, *output = gates + 3 * n;
    for (int64_t j = 0; j < 4 * n; ++j) gates[j] += x[j] + bias_.data[j];
    if (peepholes_) {
      for (int64_t j = 0; j < n; ++j) input[j] += previous[j] * peepholes_[j];
      for (int64_t j = 0; j < n; ++j) forget[j] += previous[j] * peepholes_[n + j];
    }
    activations_.candidate.apply(gates, n);
    activations_.gate.apply(input, 2 * n);
    for (int64_t j = 0; j < n; ++j) cell[j] = gates[j] * input[j] + previous[j] * forget[j];
    if (peepholes_) {
      for (int64_t j = 0; j < n; ++j) output[j] += cell[j] * peepholes_[2 * n + j];
    }
    activations_.gate.apply(output, n);
    std::copy_n(cell, n, hidden);
    activations_.cell.apply(hidden, n);
    for (int64_t j = 0; j < n; ++j) hidden[j] *= output[j];
  }

  const int64_t size_;
  const Schedule schedule_;
  const LstmActivations activations_;
  const Rows x_, weight_, bias_, h0_, c0_;
  const T* const peepholes_;
  const Shape output_shape_;
  // By step and rank. The states begin with the initial ones; the gates are activated.
  std::vector<Rows> hidden_, cell_, gates_;
};

}  // namespace

std::vector<Shape> LstmInferShape(const Shape& x, const Shape& weight, const Shape&, const Shape&,
                                  const Shape&, const Shape&) {
  return {get_state_shape(x, weight), get_state_shape(x, weight)};
}

std::vector<DataType> LstmInferDtype(const DataType& x, const DataType&, const DataType&,
                                     const DataType&, const DataType&, const DataType&) {
  return {x, x};
}

std::vector<Tensor> LstmKernel(const Tensor& x, const Tensor& weight, const Tensor& bias,
                               const Tensor& h0, const Tensor& c0, const Tensor& lengths,
                               bool is_reverse, const std::string& gate, const std::string& cell,
                               const std::string& candidate) {
  return run_on_host(x, [&](auto zero) {
    return Lstm<decltype(zero)>(convert_from_onednn_layout(x), weight, bias, h0, c0, lengths,
                                is_reverse,
                                {Activation(gate), Activation(cell), Activation(candidate)})
        .get_outputs();
  });
}

// Runs the recurrence again, so that the forward pass keeps only its inputs.
std::vector<Tensor> LstmGradKernel(const Tensor& x, const Tensor& weight, const Tensor& bias,
                                   const Tensor& h0, const Tensor& c0, const Tensor& lengths,
                                   const Tensor& hidden_grad, const Tensor& cell_grad,
                                   bool is_reverse, const std::string& gate,
                                   const std::string& cell, const std::string& candidate) {
  return run_on_host(x, [&](auto zero) {
    return Lstm<decltype(zero)>(convert_from_onednn_layout(x), weight, bias, h0, c0, lengths,
                                is_reverse,
                                {Activation(gate), Activation(cell), Activation(candidate)})
        .compute_gradients(hidden_grad, cell_grad);
  });
}

std::vector<Shape> LstmBackwardInferShape(const Shape& x, const Shape& weight, const Shape& bias,
                                          const Shape& h0, const Shape& c0, const Shape&,
                                          const Shape&, const Shape&) {
  return {x, weight, bias, h0, c0};
}

std::vector<DataType> LstmBackwardInferDtype(const DataType& x, const DataType&, const DataType&,
                                             const DataType&, const DataType&, const DataType&,
                                             const DataType&, const DataType&) {
  return std::vector<DataType>(5, x);
}

}  // namespace sfocus::ops

#define SFOCUS_LSTM_ATTRIBUTES                                                         \
  {"is_reverse: bool", "gate_activation: std::string", "cell_activation: std::string", \
   "candidate_activation: std::string"}

PD_BUILD_OP(sfocus_lstm)
    .Inputs({"X", "Weight", "Bias", "H0", "C0", "Lengths"})
    .Outputs({"Hidden", "Cell"})
    .Attrs(SFOCUS_LSTM_ATTRIBUTES)
    .SetKernelFn(PD_KERNEL(sfocus::ops::LstmKernel))
    .SetInferShapeFn(PD_INFER_SHAPE(sfocus::ops::LstmInferShape))
    .SetInferDtypeFn(PD_INFER_DTYPE(sfocus::ops::LstmInferDtype));

PD_BUILD_GRAD_OP(sfocus_lstm)
    .Inputs({"X", "Weight", "Bias", "H0", "C0", "Lengths", paddle::Grad("Hidden"),
             paddle::Grad("Cell")})
    .Outputs({paddle::Grad("X"), paddle::Grad("Weight"), paddle::Grad("Bias"), paddle::Grad("H0"),
              paddle::Grad("C0")})
    .Attrs(SFOCUS_LSTM_ATTRIBUTES)
    .SetKernelFn(PD_KERNEL(sfocus::ops::LstmGradKernel));

// The gradient kernel for dygraph, which cannot call a gradient operator. It is never saved.
PD_BUILD_OP(sfocus_lstm_backward)
    .Inputs({"X", "Weight", "Bias", "H0", "C0", "Lengths", "DHidden", "DCell"})
    .Outputs({"DX", "DWeight", "DBias", "DH0", "DC0"})
    .Attrs(SFOCUS_LSTM_ATTRIBUTES)
    .SetKernelFn(PD_KERNEL(sfocus::ops::LstmGradKernel))
    .SetInferShapeFn(PD_INFER_SHAPE(sfocus::ops::LstmBackwardInferShape))
    .SetInferDtypeFn(PD_INFER_DTYPE(sfocus::ops::LstmBackwardInferDtype));
