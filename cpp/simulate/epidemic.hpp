// One round of an epidemic. The repeats of an edge share one random number, which merges them at no
// cost. Labels are read as bits, which stay in cache, and exposures are collected without branches,
// so that the cache misses for their rates overlap.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "simulate/random.hpp"
#include "support/simd.hpp"
#include "support/team.hpp"

namespace dynhom {

struct Disease {
  std::span<const double> infectiousness;
  std::span<const double> susceptibility;
  std::span<const double> recovery;  // empty if nobody recovers
  bool directed;
};

class Round {
 public:
  // Begins `next` as `now`, less those who recover.
  Round(const Team& team, const Disease& disease, std::uint64_t key, const std::int8_t* now,
        std::int8_t* next)
      : disease_(disease), key_(key), next_(next), infected_(ceil_div(nodes(), 32)) {
    team.ranges(nodes(), 1 << 16, [&](Offset begin, Offset end, int) {
      vectorized([=, words = infected_.data(), recovery = disease.recovery] {
        for (Offset first = begin; first < end; first += 32) {
          std::uint32_t word = 0;
          const auto count = static_cast<std::uint32_t>(std::min<Offset>(32, end - first));
          for (std::uint32_t bit = 0; bit < count; ++bit)
            word |= static_cast<std::uint32_t>(now[first + bit]) << bit;
          words[first / 32] = word;
        }
        std::copy(now + begin, now + end, next + begin);
        if (recovery.empty()) return;
        for (Offset node = begin; node < end; ++node) {
          next[node] =
              static_cast<std::int8_t>(now[node] & (uniform(~key, node) >= recovery[node]));
        }
      });
    });
  }

  template <class Id>
  void infect(const Team& team, std::span<const Id> src, std::span<const Id> dst) const {
    team.ranges(std::ssize(src), 64 * kBatch, [&](Offset begin, Offset end, int) {
      vectorized([=, this] {
        Pairs pairs;  // NOLINT(*-member-init): written before it is read
        for (Offset first = begin; first < end; first += kBatch) {
          transmit(pairs, expose(&src[first], &dst[first], std::min(kBatch, end - first), pairs));
        }
      });
    });
  }

 private:
  static constexpr Offset kBatch = 1024;
  using Pairs = std::array<std::uint64_t, kBatch>;  // the infected end, then the healthy one

  [[nodiscard]] Offset nodes() const { return std::ssize(disease_.infectiousness); }

  template <class Id>
  Offset expose(const Id* src, const Id* dst, Offset count, Pairs& pairs) const {
    // Ids are clamped, as the caller may have changed them since they were checked.
    const auto last = static_cast<Node>(nodes() - 1);
    const std::uint32_t* words = infected_.data();
    const std::uint32_t both_ways = disease_.directed ? 0 : 1;
    for (Offset at = 0; at < count; ++at) {
      const Node from = std::min(static_cast<Node>(src[at]), last);
      const Node to = std::min(static_cast<Node>(dst[at]), last);
      const std::uint32_t from_ill =
          (words[static_cast<std::int32_t>(from / 32)] >> (from % 32)) & 1U;
      const std::uint32_t to_ill = (words[static_cast<std::int32_t>(to / 32)] >> (to % 32)) & 1U;
      const Node keep = 0U - ((from_ill ^ to_ill) & (from_ill | both_ways));
      const Node swap = (from ^ to) & (0U - to_ill);
      pairs[at] = (std::uint64_t{(from ^ swap) & keep} << 32U) | ((to ^ swap) & keep);
    }
    Offset found = 0;
    for (Offset at = 0; at < count; ++at) {
      const std::uint64_t pair = pairs[at];
      pairs[found] = pair;
      found += static_cast<Offset>(pair != 0);
    }
    return found;
  }

  void transmit(Pairs& pairs, Offset count) const {
    const double* gives = disease_.infectiousness.data();
    const double* takes = disease_.susceptibility.data();
    const std::uint64_t key = key_;
    std::array<double, kBatch> chance;  // NOLINT(*-member-init): written before it is read
    for (Offset at = 0; at < count; ++at)
      chance[at] = gives[pairs[at] >> 32U] * takes[static_cast<Node>(pairs[at])];
    for (Offset at = 0; at < count; ++at) chance[at] -= uniform(key, pairs[at]);
    Offset caught = 0;
    for (Offset at = 0; at < count; ++at) {
      pairs[caught] = static_cast<Node>(pairs[at]);
      caught += static_cast<Offset>(chance[at] > 0);
    }
    for (Offset at = 0; at < caught; ++at)
      std::atomic_ref(next_[pairs[at]]).store(1, std::memory_order_relaxed);
  }

  Disease disease_;
  std::uint64_t key_;
  std::int8_t* next_;
  std::vector<std::uint32_t> infected_;
};

}  // namespace dynhom
