// Sorts a run of scores by spreading it over about as many bins as it has scores. Vector compares
// with a few neighbours then give the last places, with no branch on the data. NumPy's sort is as
// fast on some processors, but five times slower on AMD's Zen 4.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "support/simd.hpp"
#include "support/team.hpp"

namespace dynhom {

// Bins of equal width, in the order of the scores. NaN falls in the first.
struct ValueBins {
  double least = 0;
  double scale = 0;
  double last = 0;

  static ValueBins over(double least, double most, Offset bins) {
    const double scale = static_cast<double>(bins) / (most - least);
    if (!(scale > 0) || !std::isfinite(scale)) return {};
    return {least, scale, static_cast<double>(bins - 1)};
  }

  template <class Score>
  std::int32_t operator()(Score score) const {
    const double place = (static_cast<double>(score) - least) * scale;
    const double floored = place > 0 ? place : 0;
    return static_cast<std::int32_t>(floored < last ? floored : last);
  }
};

template <class Score>
class RunSorter {
 public:
  // `spare` has room for the run too. NaN goes beyond the infinities, at either end.
  static void sort(const Team& team, Score* run, Score* spare, Offset size) {
    sort_run(team, run, spare, size, true);
  }

 private:
  using Key = std::conditional_t<sizeof(Score) == 8, std::int64_t, std::int32_t>;
  using Gap = std::make_unsigned_t<Key>;
  static constexpr int kWindow = 8;  // a bin of no more than this is left to finish()
  static constexpr int kMostBinBits = 12;
  static constexpr Offset kTile = 512;

  // Integers that rank as the scores do, and the way back, which is the same map.
  static Key flipped(Key bits) {
    if constexpr (std::is_integral_v<Score>) return bits;
    return bits ^ ((bits >> ((8 * sizeof(Key)) - 1)) & std::numeric_limits<Key>::max());
  }
  static Key key_of(Score score) { return flipped(std::bit_cast<Key>(score)); }
  static double value_of(Key key) {
    return static_cast<double>(std::bit_cast<Score>(flipped(key)));
  }

  // Bins by value suit most scores. Bins by key take over within them, since those always split.
  // NOLINTNEXTLINE(misc-no-recursion): each level takes three bits or more off the range
  static void sort_run(const Team& team, Score* run, Score* spare, Offset size, bool by_value) {
    if (size < 2) return;
    if (size > 1 << 16) team.check();
    const auto [least, most] = vectorized([=] {
      Key low = key_of(run[0]);
      Key high = low;
      for (Offset at = 0; at < size; ++at) {
        low = std::min(low, key_of(run[at]));
        high = std::max(high, key_of(run[at]));
      }
      return std::array<Key, 2>{low, high};
    });
    if (least == most) return;
    const int bits = std::clamp(bits_for(size) - 1, 3, kMostBinBits);
    const auto bins = ValueBins::over(value_of(least), value_of(most), Offset{1} << bits);
    if (by_value && bins.scale > 0) {
      spread(team, run, spare, size, bits, bins);
    } else {
      const auto origin = static_cast<Gap>(least);
      const auto width = static_cast<int>(std::bit_width(static_cast<Gap>(most) - origin));
      spread(team, run, spare, size, bits,
             [origin, shift = std::max(width - bits, 0)](Score score) {
               return (static_cast<Gap>(key_of(score)) - origin) >> shift;
             });
    }
    finish(spare, run, size);
  }

  // Moves the run to `spare` in order of bin, and sorts the large bins.
  template <class BinOf>
  // NOLINTNEXTLINE(misc-no-recursion)
  static void spread(const Team& team, Score* run, Score* spare, Offset size, int bits,
                     BinOf bin_of) {
    const auto for_each_bin = [=](const auto& visit) {
      std::array<std::int32_t, kTile> bin;
      for (Offset begin = 0; begin < size; begin += kTile) {
        const Offset count = std::min(kTile, size - begin);
        vectorized([=, &bin, tile = run + begin] {
          for (Offset at = 0; at < count; ++at)
            bin[at] = static_cast<std::int32_t>(bin_of(tile[at]));
        });
        for (Offset at = 0; at < count; ++at) visit(bin[at], run[begin + at]);
      }
    };
    std::array<std::uint32_t, 1 << kMostBinBits> next;
    const int bins = 1 << bits;
    std::fill_n(next.data(), bins, 0);
    for_each_bin([&](std::int32_t bin, Score) { ++next[bin]; });
    std::uint32_t total = 0;
    std::uint32_t largest = 0;
    for (int bin = 0; bin < bins; ++bin) {
      largest = std::max(largest, next[bin]);
      total += std::exchange(next[bin], total);
    }
    for_each_bin([&](std::int32_t bin, Score score) { spare[next[bin]++] = score; });
    std::uint32_t begin = 0;
    for (int bin = 0; largest > kWindow && bin < bins; begin = next[bin++]) {
      if (next[bin] - begin > kWindow)
        sort_run(team, spare + begin, run + begin, next[bin] - begin, false);
    }
  }

  // Sorts scores of which any two that are out of order lie less than kWindow apart.
  static void finish(const Score* nearly, Score* sorted, Offset size) {
    vectorized([=] {
      std::array<Key, kTile + (2 * kWindow)> padded;
      std::array<Key, kTile> move;
      Key* key = padded.data() + kWindow;
      for (Offset begin = 0; begin < size; begin += kTile) {
        const Offset count = std::min(kTile, size - begin);
        std::fill_n(padded.data(), kWindow, std::numeric_limits<Key>::min());
        std::fill_n(key + count, kWindow, std::numeric_limits<Key>::max());
        const Offset end = std::min(count + kWindow, size - begin);
        for (Offset at = begin > 0 ? -kWindow : 0; at < end; ++at)
          key[at] = key_of(nearly[begin + at]);
        for (Offset at = 0; at < count; ++at) {
          Key own = 0;
          for (int gap = 1; gap < kWindow; ++gap)
            own += static_cast<Key>(key[at + gap] < key[at]) -
                   static_cast<Key>(key[at - gap] > key[at]);
          move[at] = own;
        }
        for (Offset at = 0; at < count; ++at) sorted[begin + at + move[at]] = nearly[begin + at];
      }
    });
  }
};

}  // namespace dynhom
