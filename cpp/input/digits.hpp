// Integers as a program prints them, read eight digits at a time.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace dynhom {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::uint64_t kEachByte = 0x0101010101010101;

template <class Word = std::uint64_t>
std::uint64_t load_word(const char* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Reads up to 24 digits and returns where they end. Beyond 19 the value wraps. It looks as far as
// seven bytes past the first byte that is no digit.
inline const char* read_digits(const char* at, std::uint64_t& value) {
  static constexpr std::array<std::uint64_t, 9> kPowers{
      1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};
  value = 0;
  for (int round = 0; round < 3; ++round) {
    std::uint64_t word = load_word(at) ^ (kEachByte * '0');
    const std::uint64_t others = (word | (word + (kEachByte * 0x76))) & (kEachByte * 0x80);
    const int count = std::countr_zero(others) / 8;
    if (count == 0) break;
    word <<= 8 * (8 - count);
    word = ((word * 2561) >> 8) & 0x00FF00FF00FF00FF;  // pairs of digits, then fours, then all
    word = ((word * 6553601) >> 16) & 0x0000FFFF0000FFFF;
    value = (value * kPowers[count]) + ((word * 42949672960001) >> 32);
    at += count;
    if (count < 8) break;
  }
  return at;
}

}  // namespace dynhom
