// A stable, parallel counting sort, and the radix sort made of it.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <utility>

#include "support/buffer.hpp"
#include "support/team.hpp"
#include "support/types.hpp"

namespace dynhom {

// Calls put(item, place) for each item, in order of bin_of(item), and returns where each of the
// `bins` starts, and then `items`.
template <class BinOf, class Put>
Offsets counting_sort(const Team& team, Offset items, Offset bins, BinOf bin_of, Put put) {
  // Every slice has its own counters, so few items get few slices.
  constexpr Offset kLongestSlice = Offset{1} << 23;
  const Offset wanted = std::max<Offset>(team.size(), ceil_div(items, kLongestSlice));
  const Offset slices = std::clamp<Offset>(items / std::max<Offset>(2 * bins, 1 << 14), 1, wanted);
  const Offset length = std::max<Offset>(ceil_div(items, slices), 1);
  const Offset stride = bins + 8;  // keeps slices off each other's cache lines
  Offsets places(static_cast<std::size_t>(slices * stride));
  team.ranges(items, length, [&](Offset begin, Offset end, int) {
    Offset* counts = &places[begin / length * stride];
    const BinOf bin = bin_of;
    for (Offset item = begin; item < end; ++item) ++counts[bin(item)];
  });
  Offsets starts(static_cast<std::size_t>(bins + 1), items);
  Offset total = 0;
  for (Offset bin = 0; bin < bins; ++bin) {
    starts[bin] = total;
    for (Offset slice = 0; slice < slices; ++slice) {
      total += std::exchange(places[(slice * stride) + bin], total);
    }
  }
  team.ranges(items, length, [&](Offset begin, Offset end, int) {
    Offset* next = &places[begin / length * stride];
    const BinOf bin = bin_of;
    const Put store = put;
    const Offset last = items - 1;
    // The clamp matters only if another thread rewrites the input between the passes.
    for (Offset item = begin; item < end; ++item) store(item, std::min(next[bin(item)]++, last));
  });
  return starts;
}

// Sorts `items` stably by key_of(item), a node below `nodes`.
template <class Item, class KeyOf>
void sort_by_node(const Team& team, Buffer<Item>& items, Buffer<Item>& spare, Offset nodes,
                  KeyOf key_of) {
  const int bits = bits_for(nodes);
  const int passes = static_cast<int>(ceil_div(bits, std::clamp(bits_for(items.size()), 4, 11)));
  const int width = static_cast<int>(ceil_div(bits, std::max(passes, 1)));
  const Node mask = (Node{1} << width) - 1;
  for (int shift = 0; shift < bits; shift += width) {
    const Item* from = items.data();
    Item* to = spare.reset(items.size());
    counting_sort(
        team, items.size(), Offset{mask} + 1,
        [=](Offset item) { return (key_of(from[item]) >> shift) & mask; },
        [=](Offset item, Offset place) { to[place] = from[item]; });
    std::swap(items, spare);
  }
}

}  // namespace dynhom
