// Splits lines that each hold a flat JSON object into the values of a few keys. It takes only what
// feeds mostly write. At an escape, a nested value or a fault it gives up, and Python's json takes
// over, so it need not explain anything.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/types.hpp"

namespace dynhom {

enum JsonKind : std::uint8_t { kNoValue, kInteger, kDecimal, kString, kWord };

// One key's value in each line that is not blank.
struct JsonColumn {
  std::vector<std::uint8_t> kind;
  std::vector<std::int64_t> integer;
  std::vector<Offset> offsets{0};  // into `text`, as in Arrow
  std::vector<std::uint8_t> text;  // as it was written, less a string's quotes
};

std::optional<std::vector<JsonColumn>> split_flat_json(std::string_view lines,
                                                       std::span<const std::string> keys);

}  // namespace dynhom
