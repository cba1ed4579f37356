// The changes that a live feed makes to its nodes' slots; aliases.hpp says what those are.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "support/buffer.hpp"
#include "support/simd.hpp"

namespace dynhom {

// Calls visit(at, node) in order, with each node's items of the `arrays` fetched ahead.
template <class Visit, class... Item>
void for_each_node(std::span<const std::int32_t> nodes, const Visit& visit,
                   std::span<Item>... arrays) {
  constexpr Offset kAhead = 24;
  const Offset size = std::ssize(nodes);
  const std::size_t limit = std::min({arrays.size()...});
  require(size == 0 || limit > 0, "a node is out of range");
  for (Offset at = 0; at < size; ++at) {
    const auto ahead = static_cast<std::size_t>(nodes[std::min(at + kAhead, size - 1)]);
    (prefetch(&arrays[std::min(ahead, limit - 1)]), ...);
    const auto node = static_cast<std::size_t>(nodes[at]);
    require(node < limit, "a node is out of range");
    visit(at, node);
  }
}

// Gives each node its new slot in turn, and keeps `sizes` the count of nodes in each slot.
// `replaced` is the caller's, so that even an interrupted call can be undone.
template <class Slot>
void exchange_slots(std::span<Slot> slot, std::span<Offset> sizes,
                    std::span<const std::int32_t> nodes, std::span<const std::uint16_t> given,
                    std::span<std::uint16_t> replaced) {
  require(given.size() == nodes.size() && replaced.size() == nodes.size(),
          "each node needs a slot");
  for_each_node(
      nodes,
      [&](Offset at, std::size_t node) {
        const Slot before = slot[node];
        const auto after = static_cast<Slot>(given[at]);
        require(std::max(before, after) < sizes.size(), "a slot is out of range");
        replaced[at] = before;
        slot[node] = after;
        --sizes[before];
        ++sizes[after];
      },
      slot);
}

// Gives each node the largest slot, and its first place in `nodes` as its alias. Only that place
// of `replaced` is written. Returns the aliases.
template <class Slot>
Buffer<std::int32_t> mark_changing(std::span<Slot> slot, std::span<std::int32_t> alias,
                                   std::span<const std::int32_t> nodes,
                                   std::span<std::uint16_t> replaced) {
  constexpr Slot kChanging = std::numeric_limits<Slot>::max();
  require(replaced.size() == nodes.size(), "each node needs a slot");
  Buffer<std::int32_t> aliases(std::ssize(nodes));
  for_each_node(
      nodes,
      [&](Offset at, std::size_t node) {
        if (slot[node] != kChanging) {
          replaced[at] = slot[node];
          slot[node] = kChanging;
          alias[node] = static_cast<std::int32_t>(at);
        }
        aliases[at] = alias[node];
      },
      slot, alias);
  return aliases;
}

}  // namespace dynhom
