// The definitions of homophily: which nodes are scored, and what each adds to the ledger.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "counting/ledger.hpp"
#include "labels/labels.hpp"
#include "support/sums.hpp"

namespace dynhom {

struct Scoring {
  Step horizon = 1;
  std::span<const std::uint8_t> among;  // by code + 1; empty lets every node pass
  std::span<const std::uint8_t> mask;   // by node, or by row and node; empty likewise
  Offset mask_stride = 0;
  bool pooled = false;
  bool isolated = false;

  void check_row(Step row, const Labels& labels) const {
    require(0 <= row && row <= kMaxNodes, "a row is out of range");
    require(mask.empty() || (row * mask_stride) + labels.nodes() <= std::ssize(mask),
            "the mask is too short");
  }

  // Like LabelReader::look_ahead, but a node that does not pass has no target.
  void look_ahead(const LabelReader& reader, Step row, const NodeRun& nodes,
                  const Outlook& out) const {
    reader.look_ahead(row, nodes, out);
    const auto keep_if = [&](Offset at, bool passes) {
      out.next[at] = static_cast<Code>(out.next[at] | (static_cast<int>(passes) - 1));
    };
    if (!among.empty()) {
      for (Offset at = 0; at < nodes.size; ++at) keep_if(at, among[out.now[at] + 1] != 0);
    }
    if (!mask.empty()) {
      for (Offset at = 0; at < nodes.size; ++at)
        keep_if(at, mask[(row * mask_stride) + nodes[at]] != 0);
    }
  }
};

struct NodeLabels {
  Code now;
  Code next;
  bool recorded;
};

// The labels of a short run of nodes, on the stack.
struct OutlookChunk {
  static constexpr Offset kCapacity = 2048;
  alignas(64) std::array<Code, kCapacity> now;
  alignas(64) std::array<Code, kCapacity> next;
  alignas(64) std::array<std::uint8_t, kCapacity> recorded;

  Outlook outlook() { return {now.data(), next.data(), recorded.data()}; }
  NodeLabels operator[](Offset at) const { return {now[at], next[at], recorded[at] != 0}; }
};

// Amount is std::uint64_t for counts of neighbours and double for their weights.
class Scorer {
 public:
  Scorer(const Scoring& scoring, Offset classes, bool weighted)
      : ledger_(classes, scoring.pooled, weighted),
        classes_(classes),
        pooled_(scoring.pooled),
        isolated_(scoring.isolated) {}

  Ledger& ledger() { return ledger_; }

  // Scores a node whose labelled neighbours weigh `total`, of which `same` share its label and
  // `hits` hold its target. `times` nodes are alike in all that; weighted ones come singly.
  template <class Amount>
  void add_node(NodeLabels node, Amount total, Amount same, Amount hits, Offset times = 1) {
    const bool labelled = node.now != kUnknown;
    if (labelled) {
      add(kStaticShare, 0, in_share_units(real(same) / real(total)), times);
      add(kStaticNodes, 0, kOne, times);
    }
    if (node.next == kUnknown) return;
    add_scored(node, with_self(node, total), hits + static_cast<Amount>(node.now == node.next),
               times);
    // Every labelled node is also scored as if alone, which is taken back for those that are not.
    if (labelled && isolated_) add_alone(node, -times);
  }

  // Books neighbours of one class, which weigh `amount`, in the mixing matrix.
  template <class Amount>
  void add_mixing(NodeLabels node, Code label, const Amount& amount, Offset times = 1) {
    if (node.now != kUnknown) add(kMixing, (node.now * classes_) + label, amount, times);
  }

  // Books members of one class, among labelled neighbours that weigh `total`, in the compatibility
  // matrix. Two classes need none of this: their rows follow from the hits.
  template <class Amount>
  void add_members(NodeLabels node, Amount total, Code label, Amount amount, Offset times = 1) {
    if (node.next == kUnknown || label == kUnknown) return;
    add_part(kCompatibility, (node.next * classes_) + label, amount, with_self(node, total), times);
  }

  // What add_members() books for a single member, which is the same for each of a node's.
  [[nodiscard]] std::uint64_t one_member(NodeLabels node, std::uint64_t total) const {
    return pooled_ ? kOne : in_share_units(1 / real(with_self(node, total)));
  }

  void add_member(NodeLabels node, Code label, std::uint64_t one) {
    if (node.next != kUnknown) ledger_.add(kCompatibility, (node.next * classes_) + label, one);
  }

  void add_alone(NodeLabels node, Offset times) {
    add_scored(node, kOne, static_cast<std::uint64_t>(node.now == node.next), times);
    if (classes_ > 2) add_members(node, std::uint64_t{0}, node.now, kOne, times);
  }

 private:
  static constexpr std::uint64_t kOne = 1;

  static double real(double amount) { return amount; }
  static double real(std::uint64_t amount) {
    return static_cast<double>(static_cast<std::int64_t>(amount));
  }

  template <class Amount>
  static Amount with_self(NodeLabels node, Amount total) {
    return total + static_cast<Amount>(node.now != kUnknown);
  }

  template <class Weight>
  void add(Table table, Offset cell, const Weight& amount, Offset /*times*/) {
    ledger_.add(table, cell, amount);
  }

  void add(Table table, Offset cell, std::uint64_t amount, Offset times) {
    if (times == 1) {
      ledger_.add(table, cell, amount);
    } else {
      ledger_.add(table, cell, amount, times);
    }
  }

  template <class Amount>
  void add_part(Table table, Offset cell, Amount part, Amount whole, Offset times) {
    if (pooled_) {
      add(table, cell, part, times);
    } else {
      add(table, cell, in_share_units(real(part) / real(whole)), times);
    }
  }

  template <class Amount>
  void add_scored(NodeLabels node, Amount members, Amount hits, Offset times) {
    const int kind =
        static_cast<int>(node.now != node.next) + static_cast<int>(node.now == kUnknown);
    const Offset cell = (Offset{node.next} * kKinds) + kind;
    add(kScored, cell, kOne, times);
    add_part(kHits, cell, hits, members, times);
    if (pooled_) add(kPool, cell, members, times);
    if (!node.recorded) add(kCarried, 0, kOne, times);
  }

  Ledger ledger_;
  Offset classes_;
  bool pooled_;
  bool isolated_;
};

}  // namespace dynhom
