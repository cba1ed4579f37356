// Each item's term in the sampling error of an AUROC (DeLong, DeLong and Clarke-Pearson 1988): the
// share of the other class that it is ranked correctly against, less its class's mean share, over
// the size of its class. The terms only feed a variance, so the share is read from quantiles that
// stay in cache, and is right to 1 in 500.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

#include "ranking/score_sorter.hpp"
#include "support/buffer.hpp"
#include "support/simd.hpp"
#include "support/team.hpp"

namespace dynhom {

// The quantiles that a negative is ranked against, and after them those for a positive.
class Rivals {
 public:
  static constexpr Offset kSlots = 256;
  static constexpr Offset kBatch = 8;
  static constexpr double kWhole = 2 * (kSlots - 1);

  Rivals(std::span<const double> negatives, std::span<const double> positives) {
    value_.fill(std::numeric_limits<double>::quiet_NaN());
    const Offset distinct = std::max(fill(0, positives), fill(kSlots, negatives));
    first_stride_ = static_cast<Offset>(std::bit_floor(static_cast<std::uint64_t>(distinct)));
  }

  // Twice the rivals below each score, plus those tied with it. The searches advance together, so
  // that none waits on its own last load.
  template <Offset kSize>
  void rank(const double* score, const std::int8_t* positive, std::uint16_t* ranks) const {
    std::array<Offset, kSize> slot{};
    for (Offset at = 0; at < kSize; ++at)
      slot[at] = kSlots * static_cast<Offset>(positive[at] != 0);
    for (Offset stride = first_stride_; stride > 0; stride /= 2) {
      for (Offset at = 0; at < kSize; ++at) {
        slot[at] += stride * static_cast<Offset>(value_[slot[at] + stride - 1] < score[at]);
      }
    }
    for (Offset at = 0; at < kSize; ++at) {
      ranks[at] = rank_[slot[at]][static_cast<int>(value_[slot[at]] == score[at])];
    }
  }

 private:
  // Keeps each distinct quantile once, so that scores with few values need a short search.
  Offset fill(Offset first, std::span<const double> sorted) {
    Offset slot = first - 1;
    for (Offset nth = 0; nth < kSlots - 1; ++nth) {
      const double value = sorted[((2 * nth) + 1) * std::ssize(sorted) / (2 * (kSlots - 1))];
      if (nth == 0 || value != value_[slot]) {
        value_[++slot] = value;
        rank_[slot].fill(static_cast<std::uint16_t>(2 * nth));
      }
      ++rank_[slot][1];
    }
    rank_[++slot].fill(2 * (kSlots - 1));
    return slot - first;
  }

  Offset first_stride_ = 0;
  std::array<double, 2 * kSlots> value_{};
  std::array<std::array<std::uint16_t, 2>, 2 * kSlots> rank_{};  // of a score below it, and equal
};

// Writes a term for each score. `positive` holds 0 or 1, and `sides` the same scores in order.
inline void write_influence(const Team& team, std::span<const double> scores,
                            std::span<const std::int8_t> positive, const SortedSides<double>& sides,
                            float* terms) {
  constexpr Offset kGrain = 1 << 15;
  const Offset items = std::ssize(scores);
  const std::array<double, 2> size{static_cast<double>(sides.negative.size()),
                                   static_cast<double>(sides.positive.size())};
  require(size[0] > 0 && size[1] > 0, "both classes need an item");
  const Rivals rivals(sides.negative, sides.positive);
  const Buffer<std::uint16_t> ranks(items);
  std::array<std::atomic<Offset>, 2> sums{};
  team.ranges(items, kGrain, [&](Offset begin, Offset end, int) {
    Offset at = begin;
    for (; at + Rivals::kBatch <= end; at += Rivals::kBatch)
      rivals.rank<Rivals::kBatch>(&scores[at], &positive[at], &ranks[at]);
    for (; at < end; ++at) rivals.rank<1>(&scores[at], &positive[at], &ranks[at]);
    int of_all = 0;
    int of_positives = 0;
    for (at = begin; at < end; ++at) {
      of_all += ranks[at];
      of_positives += ranks[at] * static_cast<int>(positive[at] != 0);
    }
    sums[0] += of_all - of_positives;
    sums[1] += of_positives;
  });

  const auto scale_of = [](double members) {
    return 1 / (Rivals::kWhole * std::sqrt(members * std::max(members - 1, 1.0)));
  };
  const std::array<double, 2> scale{-scale_of(size[0]), scale_of(size[1])};
  const std::array<double, 2> mean{static_cast<double>(sums[0]) / size[0],
                                   static_cast<double>(sums[1]) / size[1]};
  team.ranges(items, 4 * kGrain, [&](Offset begin, Offset end, int) {
    vectorized([=, rank = ranks.data()] {
      for (Offset at = begin; at < end; ++at) {
        const bool side = positive[at] != 0;
        terms[at] = static_cast<float>((rank[at] - (side ? mean[1] : mean[0])) *
                                       (side ? scale[1] : scale[0]));
      }
    });
  });
}

// Adds each item's terms, times `weight`, to its node's row of `totals`.
inline void add_by_node(std::span<float> totals, std::span<const std::int32_t> nodes,
                        std::span<const float> terms, Offset columns, double weight) {
  const Offset items = std::ssize(nodes);
  require(0 < columns && columns <= kMaxNodes && std::ssize(terms) == items * columns,
          "each item needs a term in each column");
  const Offset rows = std::ssize(totals) / columns;
  for (Offset at = 0; at < items; ++at) {
    const Offset node = nodes[at];
    require(0 <= node && node < rows, "a node is out of range");
    for (Offset column = 0; column < columns; ++column) {
      totals[(node * columns) + column] +=
          static_cast<float>(weight * terms[(column * items) + at]);
    }
  }
}

}  // namespace dynhom
