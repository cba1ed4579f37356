// Scoring with two classes, where a node's two counts say everything about its neighbours.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "counting/scoring.hpp"
#include "support/simd.hpp"

namespace dynhom {

// The count of labelled neighbours, and above it the count of those in the second class.
struct PairCount {
  std::uint64_t packed;
  void merge(PairCount other) { packed += other.packed; }
};

template <class Amount>
inline void score_two(Scorer& scorer, NodeLabels node, std::array<Amount, 2> by_class,
                      Offset times = 1) {
  const Amount total = by_class[0] + by_class[1];
  scorer.add_node(node, total, by_class[node.now & 1], by_class[node.next & 1], times);
  scorer.add_mixing(node, 0, by_class[0], times);
  scorer.add_mixing(node, 1, by_class[1], times);
}

// Most nodes have few neighbours, so with two classes they fall into few cases. Counting the cases
// and scoring each once is far cheaper than scoring every node, and gives the same sums.
class Cases {
 public:
  void add(const PairCount* counts, const OutlookChunk& labels, Offset size, Scorer& scorer) {
    alignas(64) std::array<std::uint16_t, OutlookChunk::kCapacity> cases;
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

}  // namespace dynhom
