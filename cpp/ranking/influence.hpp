// Each item's term in the sampling error of an AUROC (DeLong, DeLong and Clarke-Pearson 1988): the
// share of the other class that it is ranked correctly against, less the AUROC, over the size of
// its class. The terms only feed a variance, so the share is read from quantiles that stay in
// cache, and is right to 1 in 2,000.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "support/buffer.hpp"
#include "support/team.hpp"

namespace dynhom {

class Quantiles {
 public:
  static constexpr int kFirstStride = 512;

  explicit Quantiles(std::span<const double> sorted) {
    for (int at = 0; at < kCount; ++at) {
      value_[at] = sorted[((2 * at) + 1) * std::ssize(sorted) / (Offset{2} * kCount)];
    }
    value_[kCount] = std::numeric_limits<double>::quiet_NaN();
    for (int at = kCount - 1; at >= 0; --at) {
      ties_[at] = value_[at] == value_[at + 1] ? ties_[at + 1] + 1 : 1;
    }
  }

  // One step of a binary search, which starts from 0 with a stride of kFirstStride.
  [[nodiscard]] int narrow(int below, int stride, double score) const {
    return below + (stride & -static_cast<int>(value_[below + stride - 1] < score));
  }

  // From the end of that search. A tie counts half.
  [[nodiscard]] double share_below(int below, double score) const {
    const int tied = ties_[below] & -static_cast<int>(value_[below] == score);
    return ((2 * below) + tied) * (0.5 / kCount);
  }

 private:
  static constexpr int kCount = (2 * kFirstStride) - 1;
  std::array<double, kCount + 1> value_{};
  std::array<int, kCount + 1> ties_{};
};

// `scores` holds a run of items for each of `auroc`; `sorted` holds each run's negatives in order,
// and then its positives.
inline Buffer<double> auroc_influence(const Team& team, std::span<const double> scores,
                                      std::span<const std::uint8_t> positive,
                                      std::span<const double> sorted, Offset negatives,
                                      std::span<const double> auroc) {
  constexpr Offset kGrain = 1 << 15;
  constexpr Offset kBatch = 64;
  const Offset items = std::ssize(positive);
  const Offset columns = std::ssize(auroc);
  require(std::ssize(scores) == items * columns && sorted.size() == scores.size(),
          "each item needs a score in each column");
  require(0 < negatives && negatives < items, "both classes need an item");

  const auto scale_of = [](Offset members) {
    const auto size = static_cast<double>(members);
    return 1 / std::sqrt(size * std::max(size - 1, 1.0));
  };
  const std::array<double, 2> scale{-scale_of(negatives), scale_of(items - negatives)};
  std::vector<Quantiles> rivals;  // of a negative and of a positive, for each column
  for (Offset column = 0; column < columns; ++column) {
    const auto own = sorted.subspan(column * items, items);
    rivals.emplace_back(own.subspan(negatives));
    rivals.emplace_back(own.first(negatives));
  }

  Buffer<double> terms(items * columns);
  const Offset chunks = ceil_div(items, kGrain);
  (items < kGrain ? team.solo(0) : team).each(chunks * columns, [&](Offset task, int) {
    const Offset column = task / chunks;
    const Offset end = std::min(items, ((task % chunks) + 1) * kGrain);
    const std::array<double, 2> expected{1 - auroc[column], auroc[column]};
    // A batch of searches advances together, so that none waits on its own last load.
    for (Offset begin = task % chunks * kGrain; begin < end; begin += kBatch) {
      const Offset size = std::min(kBatch, end - begin);
      const double* score = &scores[(column * items) + begin];
      const Quantiles* rival = &rivals[2 * column];
      std::array<int, kBatch> side{};
      std::array<int, kBatch> below{};
      for (Offset at = 0; at < size; ++at) side[at] = static_cast<int>(positive[begin + at] != 0);
      for (int stride = Quantiles::kFirstStride; stride > 0; stride /= 2) {
        for (Offset at = 0; at < size; ++at)
          below[at] = rival[side[at]].narrow(below[at], stride, score[at]);
      }
      for (Offset at = 0; at < size; ++at) {
        const double share = rival[side[at]].share_below(below[at], score[at]);
        terms[(column * items) + begin + at] = (share - expected[side[at]]) * scale[side[at]];
      }
    }
  });
  return terms;
}

}  // namespace dynhom
