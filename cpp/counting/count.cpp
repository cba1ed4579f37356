#include "counting/count.hpp"

#include <algorithm>
#include <cstddef>
#include <mutex>
#include <vector>

#include "edges/neighborhoods.hpp"
#include "labels/packed.hpp"
#include "labels/records.hpp"

namespace dynhom {
namespace {

constexpr Offset kLargeStep = 1 << 15;  // events; fewer are not worth a team
constexpr Offset kStepOverhead = 64;    // what an empty step costs, in events

// The blocks of a graph that is the same at every step, so that they are built once.
class StoredBlocks {
 public:
  StoredBlocks(const Team& team, const EdgeList& step, Neighborhoods& neighborhoods)
      : ids_(3 * step.half_edges()), weights_(step.weight != nullptr ? step.half_edges() : 0) {
    std::mutex turn;
    neighborhoods.visit(team, step, [&](const Block& block, const Team&) {
      const Offset listed = block.receivers.listed != nullptr ? block.receivers.size : 0;
      std::unique_lock held(turn);
      Node* ids = ids_.data() + ids_used_;
      double* weight = block.weight != nullptr ? weights_.data() + size_ : nullptr;
      ids_used_ += (2 * block.size) + listed;
      size_ += block.size;
      Block& stored =
          blocks_.emplace_back(Block{block.receivers, block.size, ids, ids + block.size, weight});
      if (listed > 0) stored.receivers.listed = ids + (2 * block.size);
      held.unlock();
      std::copy_n(block.slot, block.size, ids);
      std::copy_n(block.sender, block.size, ids + block.size);
      std::copy_n(block.receivers.listed, listed, ids + (2 * block.size));
      if (weight != nullptr) std::copy_n(block.weight, block.size, weight);
    });
  }

  void visit(const Team& team, const BlockVisitor& visitor) const {
    const Offset hub = std::max(2 * kLargeStep, size_ / (Offset{4} * team.size()));
    team.share(
        std::ssize(blocks_), [&](Offset nth) { return blocks_[nth].size > hub; },
        [&](Offset nth, const Team& crew) { visitor(blocks_[nth], crew); });
  }

 private:
  Buffer<Node> ids_;
  Buffer<double> weights_;
  Offset ids_used_ = 0;
  Offset size_ = 0;
  std::vector<Block> blocks_;
};

void check_rows(std::span<const Step> rows, const Labels& labels, const Scoring& scoring) {
  require(std::ranges::is_sorted(rows), "rows must ascend");
  for (const Step row : rows) scoring.check_row(row, labels);
}

}  // namespace

Tally count_steps(const Team& team, const EdgeList& edges, const Steps& steps, const Labels& labels,
                  const Scoring& scoring) {
  const Offset count = std::ssize(steps.rows);
  require(std::ssize(steps.begin) == count && std::ssize(steps.end) == count,
          "each row needs a range of events");
  check_rows(steps.rows, labels, scoring);
  const auto step = [&](Offset nth) { return edges.slice(steps.begin[nth], steps.end[nth]); };
  Offset events = 0;
  bool unchanging = count > 1;
  for (Offset nth = 0; nth < count; ++nth) {
    events += step(nth).size;
    unchanging = unchanging && steps.begin[nth] == steps.begin[0] && steps.end[nth] == steps.end[0];
  }

  // Waking a thread costs more than a tiny graph does.
  const Team all = events + (count * kStepOverhead) < kLargeStep / 8 ? team.solo(0) : team;
  PackingReader reader(labels, scoring.horizon, 2 * events);
  Neighborhoods neighborhoods(all.size());
  BlockCounter counter(all.size(), scoring, reader, labels.classes(), edges.weight != nullptr);
  const StoredBlocks stored(all, unchanging ? step(0) : edges.slice(0, 0), neighborhoods);

  // A batch shares one update of the label cache. It grows with the square of the team, so that a
  // step is split only if that gives every thread a task's worth.
  const Offset full_batch = Offset{all.size()} * std::max(all.size(), 2) * 2 * kLargeStep;
  for (Offset first = 0, end = 0; first < count; first = end) {
    Offset batch = 0;
    while (end < count && batch < full_batch) batch += step(end++).size + kStepOverhead;
    reader.prepare(all, steps.rows[first], steps.rows[end - 1]);
    const Offset large = std::max(kLargeStep, batch / (Offset{4} * all.size()));
    all.share(
        end - first, [&](Offset nth) { return step(first + nth).size > large; },
        [&](Offset nth, const Team& crew) {
          const Step row = steps.rows[first + nth];
          if (crew.size() == all.size()) reader.expect(crew, row, step(first + nth).half_edges());
          if (step(first + nth).size <= kLargeStep)
            reader.warm(row, step(first + nth).half_edges());
          const BlockVisitor visitor = [&counter, row](const Block& block, const Team& hands) {
            counter.count(hands, row, block);
          };
          if (unchanging) {
            stored.visit(crew, visitor);
          } else {
            neighborhoods.visit(crew, step(first + nth), visitor);
          }
          counter.close(crew, row);
        });
  }
  return counter.finish();
}

Tally count_alone(const Team& team, std::span<const Step> rows, std::span<const Offset> census,
                  const Labels& labels, const Scoring& scoring) {
  check_rows(rows, labels, scoring);
  const Offset classes = labels.classes();
  require(std::ssize(census) == std::ssize(rows) * classes, "each row needs its class sizes");
  require(std::ranges::all_of(census, [](Offset size) { return 0 <= size && size <= kMaxNodes; }),
          "a class size is out of range");
  // In a log, only nodes with a record up to the target need a look. The rest stay as they are.
  const auto* log = scoring.mask.empty() ? dynamic_cast<const LabelLog*>(&labels) : nullptr;
  const auto reader = labels.reader(scoring.horizon, 0);
  Tally tally;
  Scorer scorer(scoring, classes, false);
  team.solo(0).each(std::ssize(rows), [&](Offset nth, int) {
    const Step row = rows[nth];
    std::vector<Offset> unseen(census.begin() + (nth * classes),
                               census.begin() + ((nth + 1) * classes));
    std::vector<Node> recorded;
    NodeRun nodes{.size = labels.nodes()};
    if (log != nullptr) {
      if (!log->has_target(row + scoring.horizon)) return;
      const std::span<const Node> listed = log->recorded_between(row, row + scoring.horizon);
      recorded.assign(listed.begin(), listed.end());
      if (!std::ranges::is_sorted(recorded)) std::ranges::sort(recorded);
      recorded.erase(std::unique(recorded.begin(), recorded.end()), recorded.end());
      nodes = {.listed = recorded.data(), .size = std::ssize(recorded)};
    }
    team.solo(0).ranges(nodes.size, OutlookChunk::kCapacity, [&](Offset begin, Offset end, int) {
      OutlookChunk chunk;
      scoring.look_ahead(*reader, row, nodes.slice(begin, end), chunk.outlook());
      for (Offset at = 0; at < end - begin; ++at) {
        const NodeLabels node = chunk[at];
        if (node.now == kUnknown) continue;
        --unseen[node.now];
        if (node.next != kUnknown) scorer.add_alone(node, 1);
      }
    });
    for (Code code = 0; log != nullptr && code < classes; ++code) {
      if (scoring.among.empty() || scoring.among[code + 1] != 0)
        scorer.add_alone({code, code, false}, unseen[code]);
    }
    scorer.ledger().close(row, tally);
  });
  return tally;
}

Buffer<Offset> count_neighbors(const Team& team, const EdgeList& step, Step row,
                               const Labels& labels) {
  Scoring{}.check_row(row, labels);
  const Offset classes = labels.classes();
  Buffer<Offset> counts(labels.nodes() * classes);
  team.ranges(counts.size(), 1 << 18, [&](Offset begin, Offset end, int) {
    std::fill(counts.data() + begin, counts.data() + end, 0);
  });
  PackingReader reader(labels, 1, step.half_edges());
  reader.prepare(team, row, row);
  reader.expect(team, row, step.half_edges());
  Neighborhoods(team.size()).visit(team, step, [&](const Block& block, const Team& crew) {
    crew.solo(crew.leader())
        .ranges(block.size, OutlookChunk::kCapacity, [&](Offset begin, Offset end, int) {
          std::array<Code, OutlookChunk::kCapacity> codes;
          reader.now(row, {.listed = block.sender + begin, .size = end - begin}, codes.data());
          for (Offset at = begin; at < end; ++at) {
            const Code code = codes[at - begin];
            if (code != kUnknown) ++counts[(block.receivers[block.slot[at]] * classes) + code];
          }
        });
  });
  return counts;
}

}  // namespace dynhom
