// One step's neighbours, row by row. Each row is sorted, so that floating-point sums over it come
// out the same whatever the order of the events and the number of threads.
#pragma once

#include <cstdint>
#include <span>

#include "edges/edge_list.hpp"
#include "support/buffer.hpp"
#include "support/team.hpp"

namespace dynhom {

// Rows lie wherever their block put them, which saves the copy that would close the gaps. Within a
// block they lie by degree, so that a walk in `order` predicts where each row's loop ends.
struct Adjacency {
  static constexpr Offset kPadding = 64;  // senders past the end, for prefetching

  Offset nodes = 0;
  bool weighted = false;
  Buffer<Node> order;
  Buffer<Offset> begin;
  Buffer<Node> degree;
  Buffer<Node> sender;
  Buffer<double> weight;
};

Adjacency build_adjacency(const Team& team, const EdgeList& step);

// The same rows in order and with no gaps, as SciPy wants them.
struct CompressedRows {
  Buffer<Offset> starts;
  Buffer<std::int32_t> sender;
  Buffer<double> weight;
};

CompressedRows compress(const Team& team, const Adjacency& adjacency);

// For each node, whether any of its neighbours has a label.
Buffer<bool> has_labelled_neighbor(const Team& team, const Adjacency& adjacency,
                                   std::span<const Code> labels);

// For each node, the share of independent noise's variance that is left in its neighbourhood's
// mean.
Buffer<double> noise_kept(const Team& team, const Adjacency& adjacency);

}  // namespace dynhom
