#include "counting/block_counter.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#include "counting/two_classes.hpp"
#include "support/buffer.hpp"
#include "support/simd.hpp"

namespace dynhom {
namespace {

constexpr Offset kChunk = OutlookChunk::kCapacity;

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
using ShortPair = PairCount<std::uint32_t>;
using LongPair = PairCount<std::uint64_t>;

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

// An empty sum that is ready for the block's weights, if they are of like size.
WeightSum ready_for(const Block& block) {
  // Positive doubles rank as their bits do, and compilers vectorise the minimum of integers.
  const auto [least, most] = vectorized([&block] {
    std::array<std::int64_t, 2> range{std::numeric_limits<std::int64_t>::max(), 0};
    for (Offset at = 0; at < block.size; ++at) {
      const auto bits = std::bit_cast<std::int64_t>(block.weight[at]);
      range = {std::min(range[0], bits), std::max(range[1], bits)};
    }
    return range;
  });
  return WeightSum::ready_for(std::bit_cast<double>(least), std::bit_cast<double>(most));
}

// Calls add(half-edge, its weight in the form that is quickest to add to a copy of `empty`).
template <class Add>
void for_each_weight(const double* weight, Offset begin, Offset end, WeightSum empty, Add add) {
  if (!empty.is_ready()) {
    for (Offset at = begin; at < end; ++at) add(at, weight[at]);
    return;
  }
  constexpr Offset kTile = 256;
  std::array<std::array<std::int32_t, kTile>, 3> digits;
  for (Offset first = begin; first < end; first += kTile) {
    const Offset size = std::min(kTile, end - first);
    vectorized([=, &digits, tile = weight + first] {
      for (Offset at = 0; at < size; ++at) {
        const WeightSum::Digits own = empty.digits_of(tile[at]);
        for (int place = 0; place < 3; ++place) digits[place][at] = own[place];
      }
    });
    for (Offset at = 0; at < size; ++at)
      add(first + at, WeightSum::Digits{digits[0][at], digits[1][at], digits[2][at]});
  }
}

}  // namespace

struct BlockCounter::Worker {
  Worker(const Scoring& scoring, Offset classes, bool weighted)
      : scorer(scoring, classes, weighted) {}

  Scorer scorer;
  Cases cases;
  Tally closed;
  std::tuple<Buffer<ShortPair>, Buffer<LongPair>, Buffer<PairWeights>, Buffer<ManyCounts>,
             Buffer<ManyWeights>>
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
  if (classes_ > 2) {
    weighted_ ? count_many<ManyWeights>(team, row, block)
              : count_many<ManyCounts>(team, row, block);
  } else if (weighted_) {
    weigh_two(team, row, block);
  } else {
    block.size <= ShortPair::kMost ? count_two<ShortPair>(team, row, block)
                                   : count_two<LongPair>(team, row, block);
  }
}

// Calls add(the receiver's counter, the sender's label, half-edge, any weight). Each thread has its
// own counters, which are merged if a hub has brought in more than one.
template <class Counter, class Add>
const Counter* BlockCounter::accumulate(const Team& team, Step row, const Block& block,
                                        const Add& add) {
  const auto counters_of = [this](int index) -> auto& {
    return std::get<Buffer<Counter>>(worker(index).counters);
  };
  const Offset slots = block.receivers.size;
  const int leader = team.leader();
  constexpr bool kWeighted = requires(Counter counter) { counter.of[0].add(1.0); };
  Counter empty{};
  if constexpr (kWeighted) empty.of.fill(ready_for(block));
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
    const auto add_one = [=](Offset at, auto... weight) {
      add(counters[slot[at]], labels[at], at, weight...);
    };
    if constexpr (kWeighted) {
      for_each_weight(block.weight, begin, end, empty.of[0], add_one);
    } else {
      for (Offset at = begin; at < end; ++at) add_one(at);
    }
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

template <class Counter>
void BlockCounter::count_two(const Team& team, Step row, const Block& block) {
  const auto* counts = accumulate<Counter>(
      team, row, block, [](Counter& count, Code label, Offset) { count.add(label); });
  team.ranges(block.receivers.size, kChunk, [&](Offset begin, Offset end, int index) {
    OutlookChunk labels;
    scoring_->look_ahead(*reader_, row, block.receivers.slice(begin, end), labels.outlook());
    Worker& own = worker(index);
    own.cases.add(counts + begin, labels, end - begin, own.scorer);
  });
}

void BlockCounter::weigh_two(const Team& team, Step row, const Block& block) {
  const auto* sums = accumulate<PairWeights>(team, row, block,
                                             [](PairWeights& sum, Code label, Offset, auto weight) {
                                               if (label != kUnknown) sum.of[label].add(weight);
                                             });
  team.ranges(block.receivers.size, kChunk, [&](Offset begin, Offset end, int index) {
    OutlookChunk labels;
    scoring_->look_ahead(*reader_, row, block.receivers.slice(begin, end), labels.outlook());
    Scorer& scorer = worker(index).scorer;
    for_each_active(
        begin, end, [=](Offset at) { return !sums[at].empty(); },
        [&](Offset at) { score_two(scorer, labels[at - begin], sums[at].of); });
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

  const auto* sums = accumulate<Counter>(
      team, row, block, [=](Counter& sum, Code label, Offset at, [[maybe_unused]] auto... weight) {
        const NodeLabels node = receivers[block.slot[at]];
        auto& own = sum.of[static_cast<int>(label == node.now) +
                           (2 * static_cast<int>(label == node.next))];
        if constexpr (kWeighted) {
          if (label != kUnknown) own.add(weight...);
        } else {
          own.count += static_cast<std::uint32_t>(label != kUnknown);
        }
      });

  // For each receiver, what its neighbours weigh; or if they weigh alike, what each one adds.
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
          if constexpr (kWeighted) {
            totals[at] = total;
            scorer.add_members(node, total, node.now, 1.0);
          } else {
            totals[at] = scorer.one_member(node, total);
            if (node.now != kUnknown) scorer.add_member(node, node.now, totals[at]);
          }
          scorer.add_node(node, total, alike, hits.value() + both.value());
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
        if constexpr (kWeighted) {
          scorer.add_mixing(node, label, weight[at]);
          scorer.add_members(node, totals[slot[at]], label, weight[at]);
        } else {
          scorer.add_mixing(node, label, Amount{1});
          scorer.add_member(node, label, totals[slot[at]]);
        }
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
