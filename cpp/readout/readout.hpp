// What a ridge read-out needs around the one matrix product that is left to BLAS: the scored rows,
// centred, with their sums by class, and a solver whose cost on tiny systems is not all overhead.
#pragma once

#include <span>

#include "support/buffer.hpp"
#include "support/team.hpp"
#include "support/types.hpp"

namespace dynhom {

struct Centred {
  Buffer<double> rows;      // fits x scored nodes x width
  Buffer<double> by_class;  // fits x width x classes: the sum of each class's centred rows
};

// `inputs` is fits x nodes x width. A node is scored if its target is not kUnknown.
template <class Real>
Centred centre(const Team& team, std::span<const Real> inputs, std::span<const Code> target,
               Offset width, Offset classes);

// Solves (xx + ridge * diag(xx)) w = xy for each fit, where xx is width x width and xy is
// width x outputs. An input that never varies gets no weight.
Buffer<double> solve_ridge(const Team& team, std::span<const double> xx, std::span<const double> xy,
                           Offset width, Offset outputs, double ridge);

// Each node's scores, as outputs x fits x nodes, for `weights` of fits x width x outputs. Equal
// rows get equal scores, which BLAS does not promise and an AUROC's ties need.
template <class Real>
Buffer<double> project(const Team& team, std::span<const Real> inputs,
                       std::span<const double> weights, Offset width, Offset outputs);

}  // namespace dynhom
