// Finds the values that a label array holds, at a cost that does not depend on what they are.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "support/buffer.hpp"
#include "support/simd.hpp"
#include "support/team.hpp"

namespace dynhom {

// Up to this many values, one vector pass for each beats a table.
inline constexpr int kFewValues = 8;
inline constexpr Offset kByteChunk = 1 << 13;

struct ByteCounts {
  std::vector<Offset> key;  // row * 256 + byte; a key may come more than once
  std::vector<Offset> count;
};

// Adds a chunk's bytes to `counts`, and those that are new to `seen`.
inline void count_chunk(const std::uint8_t* bytes, Offset size, std::vector<std::uint8_t>& seen,
                        std::array<Offset, 256>& counts) {
  if (std::ssize(seen) <= kFewValues) {
    std::array<Offset, kFewValues> found{};
    Offset total = 0;
    for (std::size_t nth = 0; nth < seen.size(); ++nth) {
      found[nth] = vectorized([=, value = seen[nth]] {
        std::array<std::uint8_t, 64> lanes{};  // a chunk is too short to overflow them
        Offset at = 0;
        for (; at + 64 <= size; at += 64) {
          for (int lane = 0; lane < 64; ++lane)
            lanes[lane] += static_cast<std::uint8_t>(bytes[at + lane] == value);
        }
        int sum = static_cast<int>(std::count(bytes + at, bytes + size, value));
        for (const std::uint8_t lane : lanes) sum += lane;
        return sum;
      });
      total += found[nth];
    }
    if (total == size) {
      for (std::size_t nth = 0; nth < seen.size(); ++nth) counts[seen[nth]] += found[nth];
      return;
    }
  }
  for (Offset at = 0; at < size; ++at) ++counts[bytes[at]];
  for (int byte = 0; byte < 256 && std::ssize(seen) <= kFewValues; ++byte) {
    if (counts[byte] > 0 && std::ranges::find(seen, byte) == seen.end())
      seen.push_back(static_cast<std::uint8_t>(byte));
  }
}

// How often each byte stands in each row of a matrix.
inline ByteCounts count_bytes(const Team& team, std::span<const std::uint8_t> bytes,
                              Offset columns) {
  require(columns > 0, "a label matrix needs a column");
  ByteCounts all;
  std::mutex turn;
  team.ranges(std::ssize(bytes), 1 << 20, [&](Offset begin, Offset end, int) {
    std::vector<std::uint8_t> seen;
    ByteCounts own;
    for (Offset at = begin; at < end;) {
      const Offset row = at / columns;
      const Offset row_end = std::min(end, (row + 1) * columns);
      std::array<Offset, 256> counts{};
      while (at < row_end) {
        const Offset size = std::min(seen.empty() ? 256 : kByteChunk, row_end - at);
        count_chunk(&bytes[at], size, seen, counts);
        at += size;
      }
      for (int byte = 0; byte < 256; ++byte) {
        if (counts[byte] == 0) continue;
        own.key.push_back((row * 256) + byte);
        own.count.push_back(counts[byte]);
      }
    }
    const std::scoped_lock held(turn);
    all.key.insert(all.key.end(), own.key.begin(), own.key.end());
    all.count.insert(all.count.end(), own.count.begin(), own.count.end());
  });
  return all;
}

// Numbers the distinct values of an array in the order that threads meet them.
template <class Value>
class ByteEncoder {
 public:
  // Returns false, and soon, if there are more than 256.
  bool encode(const Team& team, std::span<const Value> values, std::uint8_t* bytes) {
    team.ranges(std::ssize(values), 1 << 18, [&](Offset begin, Offset end, int) {
      Cache cache;
      for (Offset at = begin; at < end && !overflowed_; at += kByteChunk / 4) {
        const Offset size = std::min(kByteChunk / 4, end - at);
        if (!encode_by_comparing(&values[at], size, bytes + at))
          encode_by_hashing(cache, &values[at], size, bytes + at);
      }
    });
    return !overflowed_;
  }

  [[nodiscard]] std::vector<Value> distinct() const {
    return {known_.begin(), known_.begin() + count_};
  }

 private:
  struct Cache {
    std::array<Value, 1024> value{};
    std::array<std::int16_t, 1024> byte_plus_one{};
  };

  bool encode_by_comparing(const Value* values, Offset size, std::uint8_t* bytes) const {
    const int count = count_;
    if (count > kFewValues) return false;
    return vectorized([=, known = known_.data()] {
      std::fill_n(bytes, size, kFewValues);
      for (int nth = 0; nth < count; ++nth) {
        const Value value = known[nth];
        for (Offset at = 0; at < size; ++at)
          bytes[at] = values[at] == value ? static_cast<std::uint8_t>(nth) : bytes[at];
      }
      std::uint8_t largest = 0;
      for (Offset at = 0; at < size; ++at) largest = std::max(largest, bytes[at]);
      return largest < kFewValues;
    });
  }

  void encode_by_hashing(Cache& cache, const Value* values, Offset size, std::uint8_t* bytes) {
    for (Offset at = 0; at < size; ++at) {
      const Value value = values[at];
      std::size_t slot = (value * 0x9E3779B97F4A7C15ULL) >> 54;
      while (cache.byte_plus_one[slot] != 0 && cache.value[slot] != value) slot = (slot + 1) % 1024;
      if (cache.byte_plus_one[slot] == 0) {
        const int byte = find_or_add(value);
        if (overflowed_) return;
        cache.value[slot] = value;
        cache.byte_plus_one[slot] = static_cast<std::int16_t>(byte + 1);
      }
      bytes[at] = static_cast<std::uint8_t>(cache.byte_plus_one[slot] - 1);
    }
  }

  int find_or_add(Value value) {
    const std::scoped_lock held(turn_);
    const auto byte = static_cast<int>(std::find(known_.begin(), known_.begin() + count_, value) -
                                       known_.begin());
    if (byte == 256) {
      overflowed_ = true;
    } else if (byte == count_) {
      known_[byte] = value;
      ++count_;
    }
    return byte;
  }

  std::array<Value, 256> known_{};
  std::atomic<int> count_ = 0;
  std::atomic<bool> overflowed_ = false;
  std::mutex turn_;
};

}  // namespace dynhom
