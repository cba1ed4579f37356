#include "counting/block_counter.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#include "support/buffer.hpp"
#include "support/simd.hpp"

namespace dynhom {
namespace {

constexpr Offset kChunk = OutlookChunk::kCapacity;

// The count of labelled neighbours, and above it the count of those in the second class.
struct PairCount {
  std::uint64_t packed;
  void merge(PairCount other) { packed += other.packed; }
};

struct Count {
  std::uint32_t count;
  void merge(Count other) { count += other.count; }
  [[nodiscard]] bool empty() const { return count == 0; }
  [[nodiscard]] std::uint64_t value() const { return count; }
};

template <class Sum, int Size>
struct Sums {
  std::array<Sum, Size> of;
  [[nodiscard]] bool empty() const {
    int used = 0;
    for (const Sum& sum : of) used += static_cast<int>(!sum.empty());
    return used == 0;
  }
  void merge(const Sums& other) {
    for (int nth = 0; nth < Size; ++nth) of[nth].merge(other.of[nth]);
  }
};

// With more than two classes, a neighbour goes to the sum numbered (like the node) + 2 * (like its
// target).
using ManyCounts = Sums<Count, 4>;
using ManyWeights = Sums<WeightSum, 4>;
using PairWeights = Sums<WeightSum, 2>;

template <class Amount>
inline void score_two(Scorer& scorer, NodeLabels node, std::array<Amount, 2> by_class,
                      Offset times = 1) {
  const Amount total = by_class[0] + by_class[1];
  scorer.add_node(node, total, by_class[node.now & 1], by_class[node.next & 1], times);
  scorer.add_mixing(node, 0, by_class[0], times);
  scorer.add_mixing(node, 1, by_class[1], times);
}

// Calls visit(at) wherever is_active(at), which is as good as random, so it is not branched on.
template <class IsActive, class Visit>
void for_each_active(Offset begin, Offset end, const IsActive& is_active, const Visit& visit) {
  std::array<Node, kChunk> active;
  Offset count = 0;
  for (Offset at = begin; at < end; ++at) {
    active[count] = static_cast<Node>(at);
    count += static_cast<Offset>(is_active(at));
  }
  vectorized([&] {
    for (Offset nth = 0; nth < count; ++nth) visit(active[nth]);
  });
}

// An empty counter. One for weights is made ready for the block's, if they are of like size.
template <class Counter>
Counter empty_counter(const Block& block) {
  Counter counter{};
  if constexpr (requires { counter.of[0].add(1.0); }) {
    // Positive doubles rank as their bits do, and compilers vectorise the minimum of integers.
    const auto [least, most] = vectorized([&block] {
      std::array<std::int64_t, 2> range{std::numeric_limits<std::int64_t>::max(), 0};
      for (Offset at = 0; at < block.size; ++at) {
        const auto bits = std::bit_cast<std::int64_t>(block.weight[at]);
        range = {std::min(range[0], bits), std::max(range[1], bits)};
      }
      return range;
    });
    counter.of.fill(
        WeightSum::ready_for(std::bit_cast<double>(least), std::bit_cast<double>(most)));
  }
  return counter;
}

// Most nodes have few neighbours, so with two classes they fall into few cases. Counting the cases
// and scoring each once is far cheaper than scoring every node, and gives the same sums.
class Cases {
 public:
  void add(const PairCount* counts, const OutlookChunk& labels, Offset size, Scorer& scorer) {
    alignas(64) std::array<std::uint16_t, kChunk> cases;
    vectorized([counts, size, &labels, &cases] {
      for (Offset at = 0; at < size; ++at) {
        const auto total = static_cast<std::uint32_t>(counts[at].packed);
        const auto ones = static_cast<std::uint32_t>(counts[at].packed >> 32);
        const int state =
            ((((labels.now[at] + 1) * 3) + labels.next[at] + 1) * 2) + labels.recorded[at];
        // Nodes with no neighbours are spread over spare cases, lest their increments queue up.
        const auto idle = static_cast<std::uint32_t>(kCases + (at & 15));
        const std::uint32_t usual = (((total * kFew) + ones) * kStates) + state;
        const std::uint32_t active = total < kFew ? usual : kCrowded;
        cases[at] = static_cast<std::uint16_t>(total == 0 ? idle : active);
      }
    });
    for (Offset at = 0; at < size; ++at) ++times_[cases[at]];
    used_ = true;
    for (Offset at = 0; times_[kCrowded] > 0; ++at, --times_[kCrowded]) {
      at = find_crowded(cases.data(), at, size);
      const std::uint64_t ones = counts[at].packed >> 32;
      score_two<std::uint64_t>(scorer, labels[at], {(counts[at].packed & 0xFFFFFFFF) - ones, ones});
    }
  }

  void flush(Scorer& scorer) {
    if (!std::exchange(used_, false)) return;
    for (std::uint64_t total = 1; total < kFew; ++total) {
      for (std::uint64_t ones = 0; ones <= total; ++ones) {
        std::uint32_t* times = &times_[((total * kFew) + ones) * kStates];
        std::uint32_t any = 0;
        for (int state = 0; state < kStates; ++state) any |= times[state];
        for (int state = 0; any != 0 && state < kStates; ++state) {
          if (times[state] == 0) continue;
          const NodeLabels node{static_cast<Code>((state / 6) - 1),
                                static_cast<Code>((state / 2 % 3) - 1), state % 2 != 0};
          score_two<std::uint64_t>(scorer, node, {total - ones, ones},
                                   std::exchange(times[state], 0));
        }
      }
    }
  }

 private:
  static constexpr std::uint32_t kFew = 16;
  static constexpr int kStates = 18;
  static constexpr std::uint32_t kCases = kFew * kFew * kStates;
  static constexpr std::uint32_t kCrowded = kCases + 16;

  static Offset find_crowded(const std::uint16_t* cases, Offset from, Offset size) {
    return vectorized([=] {
      Offset at = from;
      for (; at + 32 <= size; at += 32) {
        std::uint16_t largest = 0;
        for (int lane = 0; lane < 32; ++lane) largest = std::max(largest, cases[at + lane]);
        if (largest == kCrowded) break;
      }
      while (cases[at] != kCrowded) ++at;
      return at;
    });
  }

  std::array<std::uint32_t, kCrowded + 1> times_{};
  bool used_ = false;
};

}  // namespace

struct BlockCounter::Worker {
  Worker(const Scoring& scoring, Offset classes, bool weighted)
      : scorer(scoring, classes, weighted) {}

  Scorer scorer;
  Cases cases;
  Tally closed;
  std::tuple<Buffer<PairCount>, Buffer<PairWeights>, Buffer<ManyCounts>, Buffer<ManyWeights>>
      counters;
  Buffer<Code> sender_labels;
  Buffer<NodeLabels> receiver_labels;
  std::tuple<Buffer<double>, Buffer<std::uint64_t>> totals;
};

BlockCounter::BlockCounter(int workers, const Scoring& scoring, const LabelReader& reader,
                           Offset classes, bool weighted)
    : scoring_(&scoring),
      reader_(&reader),
      classes_(classes),
      weighted_(weighted),
      workers_(static_cast<std::size_t>(workers)) {}

BlockCounter::~BlockCounter() = default;

BlockCounter::Worker& BlockCounter::worker(int index) {
  if (!workers_[index]) workers_[index] = std::make_unique<Worker>(*scoring_, classes_, weighted_);
  return *workers_[index];
}

void BlockCounter::count(const Team& team, Step row, const Block& block) {
  if (classes_ <= 2) {
    weighted_ ? weigh_two(team, row, block) : count_two(team, row, block);
  } else {
    weighted_ ? count_many<ManyWeights>(team, row, block)
              : count_many<ManyCounts>(team, row, block);
  }
}

// Calls add(the receiver's counter, the sender's label, half-edge). Each thread has its own
// counters, which are merged if a hub has brought in more than one.
template <class Counter, class Add>
const Counter* BlockCounter::accumulate(const Team& team, Step row, const Block& block,
                                        const Add& add) {
  const auto counters_of = [this](int index) -> auto& {
    return std::get<Buffer<Counter>>(worker(index).counters);
  };
  const Offset slots = block.receivers.size;
  const int leader = team.leader();
  const auto empty = empty_counter<Counter>(block);
  team.each(team.size(), [&](Offset nth, int) {
    vectorized([=, counters = counters_of(leader + static_cast<int>(nth)).reset(slots)] {
      std::fill_n(counters, slots, empty);
    });
  });
  Code* labels = worker(leader).sender_labels.reset(block.size);
  team.ranges(block.size, 8 * kChunk, [&](Offset begin, Offset end, int index) {
    reader_->now(row, {.listed = block.sender + begin, .size = end - begin}, labels + begin);
    Counter* counters = counters_of(index).data();
    const Node* slot = block.slot;
    const Add add_one = add;
    for (Offset at = begin; at < end; ++at) add_one(counters[slot[at]], labels[at], at);
  });
  Counter* merged = counters_of(leader).data();
  team.ranges(team.size() > 1 ? slots : 0, kChunk, [&](Offset begin, Offset end, int) {
    for (int other = leader + 1; other < leader + team.size(); ++other) {
      const Counter* counters = counters_of(other).data();
      for (Offset at = begin; at < end; ++at) merged[at].merge(counters[at]);
    }
  });
  return merged;
}

void BlockCounter::count_two(const Team& team, Step row, const Block& block) {
  static constexpr std::array<std::uint64_t, 3> kIncrement{0, 1, (std::uint64_t{1} << 32) + 1};
  const auto* counts = accumulate<PairCount>(
      team, row, block,
      [](PairCount& count, Code label, Offset) { count.packed += kIncrement[label + 1]; });
  team.ranges(block.receivers.size, kChunk, [&](Offset begin, Offset end, int index) {
    OutlookChunk labels;
    scoring_->look_ahead(*reader_, row, block.receivers.slice(begin, end), labels.outlook());
    Worker& own = worker(index);
    own.cases.add(counts + begin, labels, end - begin, own.scorer);
  });
}

void BlockCounter::weigh_two(const Team& team, Step row, const Block& block) {
  const auto* sums = accumulate<PairWeights>(
      team, row, block, [weight = block.weight](PairWeights& sum, Code label, Offset at) {
        if (label != kUnknown) sum.of[label].add(weight[at]);
      });
  team.ranges(block.receivers.size, kChunk, [&](Offset begin, Offset end, int index) {
    OutlookChunk labels;
    scoring_->look_ahead(*reader_, row, block.receivers.slice(begin, end), labels.outlook());
    Scorer& scorer = worker(index).scorer;
    for_each_active(
        begin, end, [=](Offset at) { return !sums[at].empty(); },
        [&](Offset at) {
          score_two<double>(scorer, labels[at - begin],
                            {sums[at].of[0].value(), sums[at].of[1].value()});
        });
  });
}

template <class Counter>
void BlockCounter::count_many(const Team& team, Step row, const Block& block) {
  constexpr bool kWeighted = std::is_same_v<Counter, ManyWeights>;
  using Amount = std::conditional_t<kWeighted, double, std::uint64_t>;
  const Offset slots = block.receivers.size;
  Worker& lead = worker(team.leader());
  NodeLabels* receivers = lead.receiver_labels.reset(slots);
  team.ranges(slots, kChunk, [&](Offset begin, Offset end, int) {
    OutlookChunk labels;
    scoring_->look_ahead(*reader_, row, block.receivers.slice(begin, end), labels.outlook());
    for (Offset at = begin; at < end; ++at) receivers[at] = labels[at - begin];
  });

  const auto* sums =
      accumulate<Counter>(team, row, block, [=](Counter& sum, Code label, Offset at) {
        const NodeLabels node = receivers[block.slot[at]];
        auto& own = sum.of[static_cast<int>(label == node.now) +
                           (2 * static_cast<int>(label == node.next))];
        if constexpr (kWeighted) {
          if (label != kUnknown) own.add(block.weight[at]);
        } else {
          own.count += static_cast<std::uint32_t>(label != kUnknown);
        }
      });

  Amount* totals = std::get<Buffer<Amount>>(lead.totals).reset(slots);
  team.ranges(slots, kChunk, [&](Offset begin, Offset end, int index) {
    Scorer& scorer = worker(index).scorer;
    for_each_active(
        begin, end, [=](Offset at) { return !sums[at].empty(); },
        [&](Offset at) {
          const auto& [neither, same, hits, both] = sums[at].of;
          const Amount alike = same.value() + both.value();
          const Amount total = alike + (neither.value() + hits.value());
          const NodeLabels node = receivers[at];
          totals[at] = total;
          scorer.add_node(node, total, alike, hits.value() + both.value());
          scorer.add_members(node, total, node.now, Amount{1});
        });
  });

  const Code* labels = lead.sender_labels.data();
  team.ranges(block.size, 8 * kChunk, [&](Offset begin, Offset end, int index) {
    Scorer& scorer = worker(index).scorer;
    vectorized([=, &scorer, slot = block.slot, weight = block.weight] {
      for (Offset at = begin; at < end; ++at) {
        const Code label = labels[at];
        if (label == kUnknown) continue;
        const NodeLabels node = receivers[slot[at]];
        const auto amount = static_cast<Amount>(kWeighted ? weight[at] : 1);
        scorer.add_mixing(node, label, amount);
        scorer.add_members(node, totals[slot[at]], label, amount);
      }
    });
  });
}

void BlockCounter::close(const Team& team, Step row) {
  Worker& lead = worker(team.leader());
  for (int index = team.leader(); index < team.leader() + team.size(); ++index) {
    Worker* own = workers_[index].get();
    if (own == nullptr) continue;
    own->cases.flush(lead.scorer);
    if (own != &lead) lead.scorer.ledger().absorb(own->scorer.ledger());
  }
  lead.scorer.ledger().close(row, lead.closed);
}

Tally BlockCounter::finish() {
  Tally all = std::move(worker(0).closed);
  for (const auto& own : std::span(workers_).subspan(1)) {
    for (int table = 0; own && table < kTables; ++table) {
      const Cells& cells = own->closed[table];
      all[table].key.insert(all[table].key.end(), cells.key.begin(), cells.key.end());
      all[table].value.insert(all[table].value.end(), cells.value.begin(), cells.value.end());
    }
  }
  return all;
}

}  // namespace dynhom
