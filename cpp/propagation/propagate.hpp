// Layers of a linear GCN. Each row pulls from its neighbours, so there are no atomics, and there
// is no array of normalised values to read: a row is summed and then divided.
#pragma once

#include <span>

#include "propagation/adjacency.hpp"
#include "support/buffer.hpp"
#include "support/team.hpp"

namespace dynhom {

struct Layers {
  Offset count = 1;
  bool symmetric = false;
  bool self_loops = true;
  bool keep_all = false;  // return depths 0 to `count`, not just the last
};

// `features` has a row of `width` numbers for each node.
template <class Real>
Buffer<Real> propagate(const Team& team, const Adjacency& adjacency, std::span<const Real> features,
                       Offset width, const Layers& layers);

}  // namespace dynhom
