// Passes over columns of node codes.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "support/simd.hpp"
#include "support/team.hpp"
#include "support/types.hpp"

namespace dynhom {

inline constexpr Offset kCodesPerTask = Offset{1} << 16;

// Narrows the ids and flags each in `seen`. False if one lies outside it.
template <class Id>
bool copy_small_ids(std::span<const Id> ids, std::span<std::int32_t> copies,
                    std::span<std::uint8_t> seen, const Team& team) {
  require(ids.size() == copies.size(), "ids and codes differ in length");
  require(std::ssize(seen) <= kMaxNodes, "too many small ids");
  std::atomic<bool> all_small = true;
  team.ranges(std::ssize(ids), kCodesPerTask, [=, &all_small](Offset begin, Offset end, int) {
    const std::span<const Id> from = ids;
    const std::span<std::uint8_t> flags = seen;
    std::int32_t* to = copies.data();
    for (Offset at = begin; at < end; ++at) {
      const auto id = static_cast<std::uint64_t>(from[at]);
      if (id >= flags.size()) {
        all_small = false;
        return;
      }
      to[at] = static_cast<std::int32_t>(id);
      // Writing only once keeps the line shared between cores.
      const std::atomic_ref flag(flags[id]);
      if (flag.load(std::memory_order_relaxed) == 0) flag.store(1, std::memory_order_relaxed);
    }
  });
  return all_small;
}

// Narrows the ids. Returns the largest read as unsigned, so a negative one is huge.
template <class Id>
std::uint64_t narrow_ids(std::span<const Id> ids, std::span<std::int32_t> copies,
                         const Team& team) {
  require(ids.size() == copies.size(), "ids and codes differ in length");
  std::vector<std::uint64_t> largest(static_cast<std::size_t>(team.size()));
  team.ranges(std::ssize(ids), kCodesPerTask, [&](Offset begin, Offset end, int worker) {
    const std::uint64_t own = vectorized([=, from = ids.data(), to = copies.data()] {
      std::make_unsigned_t<Id> most = 0;
      for (Offset at = begin; at < end; ++at) {
        most = std::max(most, static_cast<std::make_unsigned_t<Id>>(from[at]));
        to[at] = static_cast<std::int32_t>(from[at]);
      }
      return most;
    });
    largest[worker - team.leader()] = std::max(largest[worker - team.leader()], own);
  });
  return std::ranges::max(largest);
}

inline void renumber(std::span<std::int32_t> codes, std::span<const std::int32_t> new_codes,
                     const Team& team) {
  team.ranges(std::ssize(codes), kCodesPerTask, [=](Offset begin, Offset end, int) {
    for (Offset at = begin; at < end; ++at) {
      const auto code = static_cast<std::uint32_t>(codes[at]);
      require(code < new_codes.size(), "a code has no new number");
      codes[at] = new_codes[code];
    }
  });
}

}  // namespace dynhom
