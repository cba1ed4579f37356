#pragma once

#include <bit>
#include <cstdint>
#include <stdexcept>

namespace dynhom {

using Node = std::uint32_t;   // a node's position, below 2^31
using Offset = std::int64_t;  // a position in, or the length of, an array
using Step = std::int64_t;    // a result row; records may lie before the first or past the last
using Code = std::int16_t;    // a class's position among the sorted classes

inline constexpr Code kUnknown = -1;
inline constexpr Offset kMaxClasses = 1000;
inline constexpr Offset kMaxNodes = (Offset{1} << 31) - 1;

// Reaches Python as a ValueError.
inline void require(bool holds, const char* fault) {
  if (!holds) throw std::invalid_argument(fault);
}

constexpr Offset ceil_div(Offset total, Offset each) { return (total + each - 1) / each; }

// The bits needed to tell `count` things apart.
constexpr int bits_for(Offset count) {
  return count < 2 ? 0 : static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
}

}  // namespace dynhom
