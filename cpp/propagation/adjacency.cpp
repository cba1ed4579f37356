#include "propagation/adjacency.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <numeric>

#include <vector>

#include "edges/neighborhoods.hpp"
#include "propagation/row_sorter.hpp"
#include "support/counting_sort.hpp"
#include "support/simd.hpp"
#include "support/sums.hpp"

namespace dynhom {
namespace {

constexpr Offset kGrain = 1 << 16;

// Adds up the repeats in a sorted row, and returns its new length.
Node add_repeats(Node* sender, double* weight, Offset size) {
  Node kept = 0;
  for (Offset first = 0, end = 1; first < size; first = end++) {
    while (end < size && sender[end] == sender[first]) ++end;
    double total = weight[first];
    if (end - first > 1) {
      WeightSum sum;
      for (Offset at = first; at < end; ++at) sum.add(weight[at]);
      total = sum.value();
    }
    sender[kept] = sender[first];
    weight[kept++] = total;
  }
  return kept;
}

class RowWriter {
 public:
  // Writes a block's rows into the adjacency, from `place` on.
  void write(const Team& team, const Block& block, Offset place, Adjacency& out) {
    lay_out(team, block, out);
    Node* senders = senders_.reset(block.size + RowSorter::kLanes);
    double* weights = out.weighted ? weights_.reset(block.size) : nullptr;
    std::fill_n(senders + block.size, RowSorter::kLanes, 0);
    Offset* ends = next_.data();
    for (Offset at = 0; at < block.size; ++at) {
      const Offset to = ends[block.slot[at]]++;
      senders[to] = block.sender[at];
      if (weights != nullptr) weights[to] = block.weight != nullptr ? block.weight[at] : 1.0;
    }

    const auto write_row = [&](Node slot, const auto& sort) {
      const Offset size = degree_[slot];
      const Offset first = ends[slot] - size;
      Node* sender = out.sender.data() + place + first;
      double* weight = weights != nullptr ? out.weight.data() + place + first : nullptr;
      sort(senders + first, weights != nullptr ? weights + first : nullptr, size, sender, weight);
      const Node node = block.receivers[slot];
      out.begin[node] = place + first;
      out.degree[node] =
          weight != nullptr ? add_repeats(sender, weight, size) : static_cast<Node>(size);
    };
    vectorized([&] {
      for (Offset nth = starts_[1]; nth < starts_[kLongRow]; ++nth)
        write_row(order_[nth], [](auto... row) { RowSorter::sort_short(row...); });
    });
    for (Offset nth = starts_[kLongRow]; nth < order_.size(); ++nth) {
      write_row(order_[nth], [&](auto... row) { sorter_.sort_long(team, out.nodes, row...); });
    }
  }

 private:
  static constexpr Node kLongRow = RowSorter::kShortRow + 1;

  // Orders the slots by degree, and chooses where each one's row starts.
  void lay_out(const Team& team, const Block& block, Adjacency& out) {
    const Offset slots = block.receivers.size;
    Node* degree = degree_.reset(slots);
    std::fill_n(degree, slots, 0);
    for (Offset at = 0; at < block.size; ++at) ++degree[block.slot[at]];
    Node* order = order_.reset(slots);
    starts_ = counting_sort(
        team, slots, kLongRow + 1,
        [=](Offset slot) { return degree[slot] < kLongRow ? degree[slot] : kLongRow; },
        [=](Offset slot, Offset place) { order[place] = static_cast<Node>(slot); });
    Offset* next = next_.reset(slots);
    Offset total = 0;
    for (const Node slot : order_) {
      next[slot] = total;
      total += degree[slot];
    }
    if (block.receivers.listed != nullptr) return;
    const Node first = block.receivers.first;
    std::transform(order, order + slots, &out.order[first],
                   [=](Node slot) { return first + slot; });
  }

  Buffer<Node> degree_;
  Buffer<Node> order_;
  Offsets starts_;  // in `order_`, by degree
  Buffer<Offset> next_;
  Buffer<Node> senders_;
  Buffer<double> weights_;
  RowSorter sorter_;
};

}  // namespace

Adjacency build_adjacency(const Team& team, const EdgeList& step) {
  Adjacency out;
  out.nodes = step.nodes;
  out.weighted = step.repeats == Repeats::kAdd;
  out.order.reset(step.nodes);
  out.begin.reset(step.nodes);
  out.degree.reset(step.nodes);
  out.sender.reset(step.half_edges() + Adjacency::kPadding);
  out.weight.reset(out.weighted ? step.half_edges() : 0);
  team.ranges(step.nodes, 4 * kGrain, [&](Offset begin, Offset end, int) {
    std::iota(out.order.data() + begin, out.order.data() + end, static_cast<Node>(begin));
    std::fill(out.begin.data() + begin, out.begin.data() + end, 0);
    std::fill(out.degree.data() + begin, out.degree.data() + end, 0);
  });
  std::vector<RowWriter> writers(static_cast<std::size_t>(team.size()));
  std::atomic<Offset> used = 0;
  Neighborhoods(team.size()).visit(team, step, [&](const Block& block, const Team& crew) {
    writers[crew.leader()].write(crew, block, used.fetch_add(block.size), out);
  });
  std::fill_n(out.sender.data() + used, Adjacency::kPadding, 0);
  out.sender.truncate(used);
  return out;
}

CompressedRows compress(const Team& team, const Adjacency& adjacency) {
  CompressedRows rows;
  Offset* starts = rows.starts.reset(adjacency.nodes + 1);
  starts[0] = 0;
  for (Offset node = 0; node < adjacency.nodes; ++node)
    starts[node + 1] = starts[node] + adjacency.degree[node];
  rows.sender.reset(starts[adjacency.nodes]);
  rows.weight.reset(starts[adjacency.nodes]);
  team.ranges(adjacency.nodes, kGrain / 4, [&](Offset begin, Offset end, int) {
    for (Offset node = begin; node < end; ++node) {
      const Offset from = adjacency.begin[node];
      for (Offset at = 0; at < adjacency.degree[node]; ++at) {
        rows.sender[starts[node] + at] = static_cast<std::int32_t>(adjacency.sender[from + at]);
        rows.weight[starts[node] + at] = adjacency.weighted ? adjacency.weight[from + at] : 1.0;
      }
    }
  });
  return rows;
}

Buffer<bool> has_labelled_neighbor(const Team& team, const Adjacency& adjacency,
                                   std::span<const Code> labels) {
  require(std::ssize(labels) == adjacency.nodes, "each node needs a label");
  const bool all_labelled = vectorized(
      [=] { return std::reduce(labels.begin(), labels.end(), Code{0}, std::bit_or<Code>()) >= 0; });
  Buffer<bool> found(adjacency.nodes);
  team.ranges(adjacency.nodes, kGrain, [&](Offset begin, Offset end, int) {
    for (Offset node = begin; node < end; ++node) {
      const std::span<const Node> row(&adjacency.sender[adjacency.begin[node]],
                                      adjacency.degree[node]);
      found[node] = all_labelled ? !row.empty() : std::ranges::any_of(row, [&](Node sender) {
        return labels[sender] != kUnknown;
      });
    }
  });
  return found;
}

Buffer<double> noise_kept(const Team& team, const Adjacency& adjacency) {
  Buffer<double> kept(adjacency.nodes);
  team.ranges(adjacency.nodes, kGrain, [&](Offset begin, Offset end, int) {
    for (Offset node = begin; node < end; ++node) {
      const Node degree = adjacency.degree[node];
      if (!adjacency.weighted) {
        kept[node] = 1 / (degree + 1.0);
        continue;
      }
      const double* row = adjacency.weight.data() + adjacency.begin[node];
      const double scale = 1 / std::accumulate(row, row + degree, 1.0);
      kept[node] = scale * scale;
      for (Node at = 0; at < degree; ++at) kept[node] += (row[at] * scale) * (row[at] * scale);
    }
  });
  return kept;
}

}  // namespace dynhom
