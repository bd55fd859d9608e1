// The operators' kernels. Each validates its own arguments.
//
// The operators' names, inputs and attributes are stored in users' saved models,
// so they are a file format: read docs/saved-models.md before changing one.
#pragma once

#include <string>
#include <vector>

#include "ops/validation.h"

namespace sfocus::ops {

// sfocus_mask. Returns {Out}.
std::vector<Tensor> MaskKernel(const Tensor& x, const OptionalTensor& lengths, int axis,
                               const std::vector<int>& indexes, const std::string& ties);

// sfocus_cube. Returns {Out, Picks}.
std::vector<Tensor> FocusCubeKernel(const Tensor& x, const OptionalTensor& lengths, int axis,
                                    const std::vector<int>& indexes, const std::string& ties,
                                    const std::string& floor);

std::vector<Shape> FocusCubeInferShape(const Shape& x, const OptionalShape& lengths, int axis,
                                       const std::vector<int>& indexes, const std::string& ties,
                                       const std::string& floor);

// Multiplies `out_grad` by the weights that `match_indices` and `lengths` define. The
// map is linear and self-adjoint, so it is the derivative of every order. Returns {X@GRAD}.
std::vector<Tensor> FocusCubeGradKernel(const Tensor& out_grad, const OptionalTensor& lengths,
                                        const Tensor& match_indices, int axis,
                                        const std::string& floor);

// Returns the columns and, with `return_scores`, their scores, which have no gradient.
std::vector<Tensor> compute_greedy_match(const Tensor& x, const OptionalTensor& lengths,
                                         const std::string& ties, std::optional<double> threshold,
                                         bool maximize, bool return_scores);

std::vector<Shape> GreedyMatchInferShape(const Shape& x, const OptionalShape& lengths,
                                         const std::string& ties);

}  // namespace sfocus::ops
