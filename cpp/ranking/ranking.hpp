// AUROC, average precision and class moments, from each class's scores in sorted order.
// Sums over sorted scores do not depend on the order of the nodes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>

#include "support/simd.hpp"
#include "support/types.hpp"

namespace dynhom {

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
