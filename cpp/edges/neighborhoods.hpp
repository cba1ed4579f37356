// Turns one step's events into half-edges with repeats merged, a block of receiving nodes at a
// time. A block's half-edges and counters fit the cache, and no two blocks share a receiver, so
// counting and building the adjacency need neither atomics nor per-thread arrays over the nodes.
#pragma once

#include <functional>
#include <memory>

#include "edges/edge_list.hpp"
#include "support/team.hpp"
#include "support/types.hpp"

namespace dynhom {

// Nodes that are either listed, or consecutive from `first` on.
struct NodeRun {
  const Node* listed = nullptr;
  Node first = 0;
  Offset size = 0;

  Node operator[](Offset at) const {
    return listed != nullptr ? listed[at] : first + static_cast<Node>(at);
  }

  [[nodiscard]] NodeRun slice(Offset begin, Offset end) const {
    return {listed != nullptr ? listed + begin : nullptr, first + static_cast<Node>(begin),
            end - begin};
  }
};

// Half-edge k goes from sender[k] to receivers[slot[k]]. A node may be listed more than once, but
// only one of its slots has half-edges.
struct Block {
  NodeRun receivers;
  Offset size = 0;
  const Node* slot = nullptr;
  const Node* sender = nullptr;
  const double* weight = nullptr;
};

// The team is the whole one for a block that holds a hub, and otherwise a single thread.
using BlockVisitor = std::function<void(const Block&, const Team&)>;

// Keeps its buffers from step to step. Several threads may each visit a step with a solo team.
class Neighborhoods {
 public:
  explicit Neighborhoods(int workers);
  Neighborhoods(const Neighborhoods&) = delete;
  Neighborhoods& operator=(const Neighborhoods&) = delete;
  ~Neighborhoods();

  void visit(const Team& team, const EdgeList& step, const BlockVisitor& visitor);

 private:
  struct Splitters;
  std::unique_ptr<Splitters> splitters_;
};

}  // namespace dynhom
