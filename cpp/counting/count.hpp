// Homophily's sums for many steps. Small steps take a thread each, and large ones the whole team.
#pragma once

#include <span>

#include "counting/block_counter.hpp"
#include "counting/scoring.hpp"
#include "edges/edge_list.hpp"
#include "labels/labels.hpp"
#include "support/buffer.hpp"
#include "support/team.hpp"

namespace dynhom {

// Step k is result row rows[k], and holds the events from begin[k] to end[k]. Rows ascend.
struct Steps {
  std::span<const Step> rows;
  std::span<const Offset> begin;
  std::span<const Offset> end;
};

Tally count_steps(const Team& team, const EdgeList& edges, const Steps& steps, const Labels& labels,
                  const Scoring& scoring);

// Scores every labelled node as if it had no neighbours. `census` has the rows' class sizes.
Tally count_alone(const Team& team, std::span<const Step> rows, std::span<const Offset> census,
                  const Labels& labels, const Scoring& scoring);

// The distinct neighbours of each node in each class, for one unweighted step.
Buffer<Offset> count_neighbors(const Team& team, const EdgeList& step, Step row,
                               const Labels& labels);

}  // namespace dynhom
