// Each random number is a hash of a key and of what it is drawn for, so simulations do not depend
// on the thread count or on the order of the edges.
#pragma once

#include <cstdint>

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
  return static_cast<double>(static_cast<std::int64_t>(random_bits(key, counter) >> 11U)) * 0x1p-53;
}

constexpr Offset below(Offset limit, std::uint64_t key, std::uint64_t counter) {
  return static_cast<Offset>(uniform(key, counter) * static_cast<double>(limit));
}

}  // namespace dynhom
