// Renumbers a step's edges over its active nodes, so that later work does not follow the node
// count.
#pragma once

#include <cstdint>

#include "edges/edge_list.hpp"
#include "support/buffer.hpp"
#include "support/team.hpp"

namespace dynhom {

struct LocalEdges {
  Buffer<std::int32_t> nodes;  // ascending
  Buffer<std::int32_t> src;    // positions in `nodes`
  Buffer<std::int32_t> dst;
  Buffer<double> weight;
};

LocalEdges localize(const Team& team, const EdgeList& step);

}  // namespace dynhom
