// Sorts the negatives' scores and the positives'. One parallel pass splits them by class and by
// range of value, into runs that fit the cache. Propagated labels tie heavily, so that pass also
// takes the commonest values out, and they are put back at the end.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "ranking/run_sorter.hpp"
#include "support/buffer.hpp"
#include "support/counting_sort.hpp"
#include "support/simd.hpp"
#include "support/team.hpp"

namespace dynhom {

template <class Score>
struct SortedSides {
  std::span<const Score> negative;
  std::span<const Score> positive;
  bool has_nan = false;
};

template <class Score>
class ScoreSorter {
 public:
  // `side` is 1 for a positive, 0 for a negative, and -1 to skip the item. The result lasts until
  // the next call.
  SortedSides<Score> sort(const Team& team, std::span<const Score> scores,
                          std::span<const std::int8_t> side) {
    const Offset items = std::ssize(scores);
    require(items <= std::numeric_limits<std::uint32_t>::max(),
            "there are over 4,294,967,295 scores, which is the limit");
    const Plan plan = plan_for(scores, side);
    std::uint16_t* bins = bins_.reset(items);
    team.ranges(items, 1 << 12, [&](Offset begin, Offset end, int) {
      plan.assign(&scores[begin], &side[begin], end - begin, bins + begin);
    });
    Score* sorted = sorted_.reset(items);
    const Offsets starts = counting_sort(
        team, items, plan.aside(kCommon + 1, 0), [=](Offset at) { return bins[at]; },
        [=](Offset at, Offset place) { sorted[place] = scores[at]; });

    spares_.resize(static_cast<std::size_t>(team.size()));
    std::atomic<bool> has_nan = false;
    team.each(2 * plan.ranges, [&](Offset range, int worker) {
      const Offset size = starts[range + 1] - starts[range];
      Score* run = sorted + starts[range];
      RunSorter<Score>::sort(team.solo(worker), run, spares_[worker - team.leader()].reset(size),
                             size);
      if (size > 0 && (std::isnan(run[0]) || std::isnan(run[size - 1]))) has_nan = true;
    });
    if (has_nan) return {{}, {}, true};

    Score* end = sorted + starts[plan.aside(kCommon, 0)];
    Score* middle = put_back(plan, starts, 1, end);
    put_back(plan, starts, 0, middle);
    return {{sorted, middle}, {middle, end}};
  }

 private:
  static constexpr int kCommon = 4;
  static constexpr int kLanes = 4;  // bins that take turns, lest increments of one queue up
  static constexpr Offset kSample = 32;

  struct Plan {
    int ranges = 1;
    ValueBins range_of;
    std::vector<Score> common;  // ascending

    // The first bin for a common value. Skipped items come as if they were the one after the last.
    [[nodiscard]] int aside(int nth, int side) const {
      return (2 * ranges) + (((2 * nth) + side) * kLanes);
    }

    void assign(const Score* score, const std::int8_t* side, Offset size,
                std::uint16_t* bins) const {
      const auto set_aside = [&](int nth, auto is_aside) {
        vectorized([=, first = aside(nth, 0), count = static_cast<int>(size)] {
          for (int at = 0; at < count; ++at) {
            const int bin = first + ((side[at] & 1) * kLanes) + (at & (kLanes - 1));
            const int kept = bins[at];
            bins[at] =
                static_cast<std::uint16_t>(kept ^ ((kept ^ bin) & -static_cast<int>(is_aside(at))));
          }
        });
      };
      vectorized([=, range = range_of, count = ranges] {
        for (Offset at = 0; at < size; ++at)
          bins[at] = static_cast<std::uint16_t>(((side[at] & 1) * count) + range(score[at]));
      });
      for (int nth = 0; nth < std::ssize(common); ++nth)
        set_aside(nth, [score, value = common[nth]](int at) { return score[at] == value; });
      set_aside(kCommon, [side](int at) { return side[at] < 0; });
    }
  };

  static Plan plan_for(std::span<const Score> scores, std::span<const std::int8_t> side) {
    Plan plan;
    if (std::ssize(scores) < 8 * kSample) return plan;
    plan.ranges = static_cast<int>(std::clamp<Offset>(std::ssize(scores) / 4096, 1, 512));
    const auto stride = (scores.size() / std::max<std::size_t>(8 * plan.ranges, kSample)) | 1;
    std::vector<Score> sample;
    sample.reserve((scores.size() / stride) + 1);
    for (std::size_t at = 0; at < scores.size(); at += stride) {
      const Score score = scores[at];
      if (side[at] >= 0 && std::isfinite(score)) sample.push_back(score);
    }
    if (sample.empty()) return plan;
    const auto [least, most] = std::ranges::minmax(sample);
    plan.range_of =
        ValueBins::over(static_cast<double>(least), static_cast<double>(most), plan.ranges);

    const auto often = std::max<Offset>(std::ssize(sample) / 12, 2);
    for (Offset nth = 0; nth < std::min(kSample, std::ssize(sample)); ++nth) {
      const Score score = sample[nth];
      if (std::ssize(plan.common) < kCommon && std::ranges::count(plan.common, score) == 0 &&
          std::ranges::count(sample, score) > often)
        plan.common.push_back(score);
    }
    std::ranges::sort(plan.common);
    return plan;
  }

  // Moves a side up against `end`, with the common values among it. Returns where it begins.
  Score* put_back(const Plan& plan, const Offsets& starts, int side, Score* end) {
    Score* first = sorted_.data() + starts[Offset{side} * plan.ranges];
    Score* last = sorted_.data() + starts[Offset{side + 1} * plan.ranges];
    for (auto nth = static_cast<int>(plan.common.size()) - 1; nth >= 0; --nth) {
      Score* place = std::lower_bound(first, last, plan.common[nth]);
      const Offset copies = starts[plan.aside(nth, side + 1)] - starts[plan.aside(nth, side)];
      end = move_up(place, std::exchange(last, place), end) - copies;
      std::fill_n(end, copies, plan.common[nth]);
    }
    return move_up(first, last, end);
  }

  static Score* move_up(Score* first, Score* last, Score* end) {
    return last == end ? first : std::copy_backward(first, last, end);
  }

  Buffer<std::uint16_t> bins_;
  Buffer<Score> sorted_;
  std::vector<Buffer<Score>> spares_;
};

}  // namespace dynhom
