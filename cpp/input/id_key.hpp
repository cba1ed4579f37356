// An id in the form in which it is compared: an integer or short text whole, long text by its hash.
#pragma once

#include <charconv>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "input/digits.hpp"

namespace dynhom {

enum class IdKind : std::uint8_t { kNatural, kNegative, kText };

inline constexpr std::size_t kShortText = 11;
inline constexpr std::uint32_t kNaturalTag = 0x20U
                                             << 24;  // short text is tagged with its length + 1
inline constexpr std::uint32_t kNegativeTag = 0x21U << 24;
inline constexpr std::uint32_t kLongTag = 0x22U << 24;

inline std::uint64_t mix_bits(std::uint64_t bits) {
  bits = (bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 29)) * 0xBF58476D1CE4E5B9;
  return bits ^ (bits >> 32);
}

// For text of at least eight bytes. Words are mixed apart, so that the multiplications overlap.
inline std::uint64_t hash_text(std::string_view text) {
  std::uint64_t hash = mix_bits(load_word(&text[text.size() - 8]) + text.size());
  for (std::size_t at = 0; at + 8 < text.size(); at += 8) {
    hash = (hash * 0xD6E8FEB86659FD93) + mix_bits(load_word(&text[at]));
  }
  return hash;
}

inline std::uint32_t byte_at(std::string_view text, std::size_t at) {
  return static_cast<std::uint8_t>(text[at]);
}

// Whether the text is an integer of 64 bits as a program would print it: no "+7", "007" or "-0".
inline bool parse_integer(std::string_view text, std::uint64_t& bits) {
  if (text.empty() || text.size() > 20) return false;
  const char* end = &text.back() + 1;
  if (text[0] == '-') {
    std::int64_t value = 0;
    const auto parsed = std::from_chars(&text.front(), end, value);
    bits = static_cast<std::uint64_t>(value);
    return parsed.ec == std::errc{} && parsed.ptr == end && text[1] != '0';
  }
  if (text[0] > '9' || (text[0] == '0' && text.size() > 1)) return false;
  const auto parsed = std::from_chars(&text.front(), end, bits);
  return parsed.ec == std::errc{} && parsed.ptr == end;
}

struct IdKey {
  std::uint64_t head = 0;  // the hash, for long text
  std::uint32_t tail = 0;
  std::string_view text;

  IdKey() = default;

  template <std::integral Integer>
  explicit IdKey(Integer id)
      : head(static_cast<std::uint64_t>(id)),
        tail(std::cmp_less(id, 0) ? kNegativeTag : kNaturalTag) {}

  explicit IdKey(std::string_view id) : text(id) {
    const std::size_t size = id.size();
    if (parse_integer(id, head)) {
      tail = id[0] == '-' ? kNegativeTag : kNaturalTag;
    } else if (size > kShortText) {
      head = hash_text(id);
      tail = kLongTag | static_cast<std::uint32_t>(mix_bits(head) >> 40);
    } else {
      // Overlapping reads cover every byte without a loop; the length tells them apart.
      tail = static_cast<std::uint32_t>(size + 1) << 24;
      head = 0;
      if (size >= 8) {
        head = load_word<std::uint64_t>(&id.front());
        tail |=
            byte_at(id, size - 3) | (byte_at(id, size - 2) << 8) | (byte_at(id, size - 1) << 16);
      } else if (size >= 4) {
        head =
            load_word<std::uint32_t>(&id.front()) | (load_word<std::uint32_t>(&id[size - 4]) << 32);
      } else if (size >= 1) {
        head = byte_at(id, 0) | (byte_at(id, size / 2) << 8) | (byte_at(id, size - 1) << 16);
      }
    }
  }

  [[nodiscard]] bool is_long() const { return tail >= kLongTag; }
  [[nodiscard]] IdKind kind() const {
    if (tail == kNaturalTag) return IdKind::kNatural;
    return tail == kNegativeTag ? IdKind::kNegative : IdKind::kText;
  }
};

}  // namespace dynhom
