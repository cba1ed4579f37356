// The simulators' kernels. Each random number is a hash of a key and of what it is drawn for, so
// results do not depend on the thread count or the order of the edges, and the repeats of an edge
// share one draw, which merges them at no cost.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <span>

#include "support/team.hpp"
#include "support/types.hpp"

namespace dynhom {

// Output number `counter` of the SplitMix64 generator seeded with `key`.
constexpr std::uint64_t random_bits(std::uint64_t key, std::uint64_t counter) {
  std::uint64_t bits = key + (counter * 0x9e3779b97f4a7c15);
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31U);
}

constexpr double uniform(std::uint64_t key, std::uint64_t counter) {
  return static_cast<double>(random_bits(key, counter) >> 11U) * 0x1p-53;
}

struct Contagion {
  std::span<const std::int8_t> infected;
  std::span<const double> infectiousness;
  std::span<const double> susceptibility;
  bool directed;
  std::uint64_t key;
};

// One round of infection: sets next[i] for every healthy node i that a neighbour infects.
template <class Id>
void infect(std::span<const Id> src, std::span<const Id> dst, const Contagion& contagion,
            std::span<std::int8_t> next, const Team& team) {
  constexpr Offset kBatch = 1024;
  const auto infected = contagion.infected;
  team.ranges(std::ssize(src), 64 * kBatch, [&](Offset begin, Offset end, int) {
    // Exposures are collected without branches, so that their cache misses overlap.
    std::array<std::uint64_t, kBatch> exposures;  // NOLINT(*-member-init): written before read
    for (Offset batch = begin; batch < end; batch += kBatch) {
      Offset found = 0;
      for (Offset edge = batch; edge < std::min(end, batch + kBatch); ++edge) {
        const auto from = static_cast<std::uint64_t>(src[edge]);
        const auto to = static_cast<std::uint64_t>(dst[edge]);
        if (std::max(from, to) >= infected.size()) require(false, "a node id is out of range");
        const int slope = infected[from] - infected[to];
        exposures[found] = std::rotl((from << 32U) | to, slope < 0 ? 32 : 0);
        found += contagion.directed ? slope > 0 : slope != 0;
      }
      Offset caught = 0;
      for (Offset at = 0; at < found; ++at) {
        const std::uint64_t pair = exposures[at];
        const auto target = static_cast<Node>(pair);
        const double chance =
            contagion.infectiousness[pair >> 32U] * contagion.susceptibility[target];
        exposures[caught] = target;
        caught += uniform(contagion.key, pair) < chance;
      }
      for (Offset at = 0; at < caught; ++at) {
        std::atomic_ref(next[exposures[at]]).store(1, std::memory_order_relaxed);
      }
    }
  });
}

// Gives node i the in-neighbours src[i * degree ...], each a positive node with chance[i].
// `by_class` lists the `negatives` negative nodes and then the positive ones.
inline void plant(std::span<const std::int32_t> by_class, Offset negatives,
                  std::span<const double> chance, std::uint64_t key, std::span<std::int32_t> src,
                  const Team& team) {
  const Offset nodes = std::ssize(by_class);
  const Offset degree = std::ssize(src) / nodes;
  team.ranges(nodes, ceil_div(1 << 16, degree), [&](Offset begin, Offset end, int) {
    for (Offset node = begin; node < end; ++node) {
      for (Offset edge = node * degree; edge < (node + 1) * degree; ++edge) {
        const auto counter = 2 * static_cast<std::uint64_t>(edge);
        const Offset positive = uniform(key, counter) < chance[node];
        const Offset members = negatives + (positive * (nodes - (2 * negatives)));
        const auto pick = uniform(key, counter + 1) * static_cast<double>(members);
        src[edge] = static_cast<std::int32_t>((positive * negatives) + static_cast<Offset>(pick));
      }
    }
    for (Offset edge = begin * degree; edge < end * degree; ++edge) src[edge] = by_class[src[edge]];
  });
}

}  // namespace dynhom
