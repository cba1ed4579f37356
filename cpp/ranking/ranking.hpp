// AUROC, average precision and class moments, from each class's scores in sorted order.
// NumPy does the sorting between split_scores and compare_sorted, since its vector sort is the
// fastest at hand. Sums over sorted scores do not depend on the order of the nodes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>

#include "support/buffer.hpp"
#include "support/simd.hpp"
#include "support/team.hpp"

namespace dynhom {

template <class Score>
struct SplitScores {
  Buffer<Score> scores;  // for each column, its negatives and then its positives
  Offset negatives = 0;
  Offset positives = 0;
};

// `side` is 1 for a positive, 0 for a negative and anything else to skip the item. `scores` holds
// `columns` runs of one score for each item.
template <class Score>
SplitScores<Score> split_scores(const Team& team, std::span<const Score> scores,
                                std::span<const std::int8_t> side, Offset columns) {
  constexpr Offset kGrain = 1 << 16;
  const Offset items = std::ssize(side);
  require(columns >= 0 && columns <= kMaxNodes && std::ssize(scores) == items * columns,
          "each item needs a score in each column");
  const Offset chunks = ceil_div(items, kGrain);
  const Buffer<std::array<Offset, 2>> starts(chunks + 1);
  const Buffer<std::int8_t> sides(items);  // a copy, which cannot change between the passes
  team.ranges(items, kGrain, [&](Offset begin, Offset end, int) {
    starts[(begin / kGrain) + 1] = vectorized([=, own = sides.data()] {
      std::copy(side.data() + begin, side.data() + end, own + begin);
      int negatives = 0;
      int positives = 0;
      for (Offset at = begin; at < end; ++at) {
        negatives += static_cast<int>(own[at] == 0);
        positives += static_cast<int>(own[at] == 1);
      }
      return std::array<Offset, 2>{negatives, positives};
    });
  });
  starts[0] = {0, 0};
  for (Offset chunk = 1; chunk <= chunks; ++chunk) {
    starts[chunk] = {starts[chunk][0] + starts[chunk - 1][0],
                     starts[chunk][1] + starts[chunk - 1][1]};
  }

  SplitScores<Score> split{{}, starts[chunks][0], starts[chunks][1]};
  const Offset kept = split.negatives + split.positives;
  split.scores.reset(kept * columns);
  (items < kGrain / 4 ? team.solo(0) : team).each(chunks * columns, [&](Offset task, int) {
    const Offset chunk = task % chunks;
    const Score* in = scores.data() + (task / chunks * items);
    Score* negative = split.scores.data() + (task / chunks * kept) + starts[chunk][0];
    Score* positive =
        split.scores.data() + (task / chunks * kept) + split.negatives + starts[chunk][1];
    const Offset end = std::min(items, (chunk + 1) * kGrain);
    // Every score is staged on both sides, and only one side moves on: no branch to mispredict.
    std::array<std::array<Score, 1024>, 2> staged;
    for (Offset begin = chunk * kGrain; begin < end; begin += 1024) {
      Offset negatives = 0;
      Offset positives = 0;
      const std::int8_t* own = sides.data();
      for (Offset at = begin; at < std::min(end, begin + 1024); ++at) {
        staged[0][negatives] = staged[1][positives] = in[at];
        negatives += static_cast<Offset>(own[at] == 0);
        positives += static_cast<Offset>(own[at] == 1);
      }
      negative = std::copy_n(staged[0].data(), negatives, negative);
      positive = std::copy_n(staged[1].data(), positives, positive);
    }
  });
  return split;
}

// python/dynhom/ranking.py names these figures in the same order.
using Comparison = std::array<double, 6>;

template <class Score>
std::array<double, 2> mean_and_variance(std::span<const Score> scores) {
  const auto mean_of = [scores](auto term) {
    return vectorized([=] {
      std::array<double, 16> lanes{};
      std::size_t at = 0;
      for (; at + lanes.size() <= scores.size(); at += lanes.size()) {
        for (std::size_t lane = 0; lane < lanes.size(); ++lane)
          lanes[lane] += term(static_cast<double>(scores[at + lane]));
      }
      double sum = 0;
      for (; at < scores.size(); ++at) sum += term(static_cast<double>(scores[at]));
      for (const double lane : lanes) sum += lane;
      return sum / static_cast<double>(scores.size());
    });
  };
  const double mean = mean_of([](double score) { return score; });
  return {mean, mean_of([mean](double score) { return (score - mean) * (score - mean); })};
}

// The first place from `from` on whose score fails `passes`, by strides that need few branches.
template <class Score, class Passes>
Offset advance(std::span<const Score> sorted, Offset from, Passes passes) {
  constexpr Offset kStride = 8;
  const Offset size = std::ssize(sorted);
  while (from + kStride <= size && passes(sorted[from + kStride - 1])) from += kStride;
  if (from + kStride > size) {
    while (from < size && passes(sorted[from])) ++from;
    return from;
  }
  Offset passed = 0;
  for (Offset lane = 0; lane < kStride - 1; ++lane)
    passed += static_cast<Offset>(passes(sorted[from + lane]));
  return from + passed;
}

template <class Score>
Comparison compare_sorted(std::span<const Score> negative, std::span<const Score> positive) {
  const Offset negatives = std::ssize(negative);
  const Offset positives = std::ssize(positive);
  double wins = 0;  // twice the pairs in the right order, plus the ties
  double precision = 0;
  Offset below = 0;
  for (Offset first = 0, end = 1; first < positives; first = end++) {
    const Score score = positive[first];
    const auto is_tied = [score](Score other) { return other == score; };
    if (end < positives && is_tied(positive[end])) end = advance(positive, end, is_tied);
    below = advance(negative, below, [score](Score other) { return other < score; });
    const Offset through =
        below < negatives && is_tied(negative[below]) ? advance(negative, below, is_tied) : below;
    const auto tied = static_cast<double>(end - first);
    wins += tied * static_cast<double>(below + through);
    precision += tied * static_cast<double>(positives - first) /
                 static_cast<double>(positives - first + negatives - below);
    below = through;
  }
  const auto [mean_negative, var_negative] = mean_and_variance(negative);
  const auto [mean_positive, var_positive] = mean_and_variance(positive);
  const double pairs = static_cast<double>(positives) * static_cast<double>(negatives);
  const double undefined = std::numeric_limits<double>::quiet_NaN();
  return {pairs > 0 ? wins / (2 * pairs) : undefined,
          pairs > 0 ? precision / static_cast<double>(positives) : undefined,
          mean_positive,
          mean_negative,
          var_positive,
          var_negative};
}

}  // namespace dynhom
