// Scoring with two classes, where a node's two counts say everything about its neighbours.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "counting/scoring.hpp"
#include "support/simd.hpp"

namespace dynhom {

// The count of labelled neighbours, and above it the count of those in the second class.
template <class Word>
struct PairCount {
  static constexpr int kHalf = 4 * sizeof(Word);
  static constexpr Offset kMost = (Offset{1} << kHalf) - 1;

  Word packed;

  void add(Code label) {
    static constexpr std::array<Word, 3> kIncrement{0, 1, (Word{1} << kHalf) + 1};
    packed += kIncrement[label + 1];
  }
  void merge(PairCount other) { packed += other.packed; }
  [[nodiscard]] std::uint32_t total() const { return static_cast<std::uint32_t>(packed & kMost); }
  [[nodiscard]] std::uint32_t ones() const { return static_cast<std::uint32_t>(packed >> kHalf); }
};

inline std::uint64_t value_of(std::uint64_t count) { return count; }
inline double value_of(const WeightSum& sum) { return sum.value(); }

template <class Sum>
void score_two(Scorer& scorer, NodeLabels node, const std::array<Sum, 2>& by_class,
               Offset times = 1) {
  const std::array values{value_of(by_class[0]), value_of(by_class[1])};
  scorer.add_node(node, values[0] + values[1], values[node.now & 1], values[node.next & 1], times);
  scorer.add_mixing(node, 0, by_class[0], times);
  scorer.add_mixing(node, 1, by_class[1], times);
}

// Most nodes have few neighbours, so with two classes they fall into few cases. Counting the cases
// and scoring each once is far cheaper than scoring every node, and gives the same sums.
class Cases {
 public:
  template <class Counter>
  void add(const Counter* counts, const OutlookChunk& labels, Offset size, Scorer& scorer) {
    alignas(64) std::array<std::uint16_t, OutlookChunk::kCapacity> cases;
    vectorized([counts, size, &labels, &cases] {
      for (Offset at = 0; at < size; ++at) {
        const std::uint32_t total = counts[at].total();
        const std::uint32_t ones = counts[at].ones();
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
    if (std::exchange(times_[kCrowded], 0) == 0) return;
    for_each_flagged(
        size, [&cases](Offset at) { return cases[at] == kCrowded; },
        [&](Offset at) {
          const std::uint64_t ones = counts[at].ones();
          score_two<std::uint64_t>(scorer, labels[at], {counts[at].total() - ones, ones});
        });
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

  // Calls visit(at) at the few places where is_flagged(at).
  template <class IsFlagged, class Visit>
  static void for_each_flagged(Offset size, IsFlagged is_flagged, const Visit& visit) {
    alignas(64) std::array<char, OutlookChunk::kCapacity> flags;
    vectorized([=, &flags] {
      for (Offset at = 0; at < size; ++at) flags[at] = static_cast<char>(is_flagged(at));
    });
    const std::string_view all(flags.data(), static_cast<std::size_t>(size));
    for (auto at = all.find('\1'); at != std::string_view::npos; at = all.find('\1', at + 1))
      visit(static_cast<Offset>(at));
  }

  std::array<std::uint32_t, kCrowded + 1> times_{};
  bool used_ = false;
};

}  // namespace dynhom
