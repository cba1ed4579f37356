#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "support/buffer.hpp"
#include "support/team.hpp"
#include "support/types.hpp"

namespace dynhom {

// A column of text in Arrow's layout. Offsets are checked as they are used.
template <class Position>
struct Texts {
  std::span<const Position> offsets;
  std::span<const std::uint8_t> bytes;

  [[nodiscard]] Offset size() const { return offsets.empty() ? 0 : std::ssize(offsets) - 1; }

  std::string_view operator[](Offset row) const {
    const Offset begin = offsets[row];
    const Offset end = offsets[row + 1];
    require(0 <= begin && begin <= end && end <= std::ssize(bytes), "text lies outside its buffer");
    return {reinterpret_cast<const char*>(bytes.data()) + begin,
            static_cast<std::size_t>(end - begin)};
  }
};

// The rows in the order of their bytes, which for UTF-8 is that of Python's strings.
Buffer<std::int32_t> text_order(const Texts<Offset>& texts, const Team& team);

}  // namespace dynhom
