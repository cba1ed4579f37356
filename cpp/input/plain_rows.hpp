// Splits a block of delimited text into columns, if its rows are plain: all of one width, with no
// comments, and with quotes only around whole cells on one line. Anything else is left to Arrow,
// which is more general and slower. A column holds integers if every cell is one as a program
// would print it, so that nothing is lost, and otherwise text.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "support/buffer.hpp"
#include "support/types.hpp"

namespace dynhom {

// Bytes that must follow the last row, since words are read whole.
inline constexpr Offset kRowPadding = 16;

struct PlainColumn {
  bool is_text = false;
  Buffer<std::int64_t> values;  // the integers, or the offsets of the text
  Buffer<std::uint8_t> text;
};

// The rows are block[0, end) and end with a line feed. A space stands for any run of white space.
std::optional<std::vector<PlainColumn>> split_plain_rows(std::span<const char> block, Offset end,
                                                         char separator, Offset width,
                                                         std::span<const Offset> wanted);

}  // namespace dynhom
