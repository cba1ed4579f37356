// A view of the caller's edge arrays. They may have changed since they were checked, so every
// kernel reads them through read(), which checks each id again as it narrows it.
#pragma once

#include <array>
#include <cstdint>

#include "support/types.hpp"

namespace dynhom {

enum class Repeats : std::uint8_t { kMerge, kAdd };

// Counters for one node in one step are 32 bits wide.
inline constexpr Offset kMaxStepEvents = (Offset{1} << 32) - 1;

struct EdgeBatch {
  static constexpr Offset kCapacity = 256;
  Offset size = 0;
  alignas(64) std::array<Node, kCapacity> src;
  alignas(64) std::array<Node, kCapacity> dst;
  std::array<double, kCapacity> weight;
};

struct EdgeList {
  const void* src = nullptr;
  const void* dst = nullptr;
  bool wide = false;  // int64 ids, else int32
  const double* weight = nullptr;
  Offset size = 0;
  Offset nodes = 0;
  bool directed = false;
  Repeats repeats = Repeats::kMerge;

  [[nodiscard]] EdgeList slice(Offset begin, Offset end) const;
  [[nodiscard]] Offset half_edges() const { return directed ? size : 2 * size; }

  // Reads up to a batch of events from `begin` on, less self-loops and edges of weight 0.
  void read(Offset begin, EdgeBatch& batch) const;

  template <class Visit>
  void for_each_batch(const Visit& visit) const {
    EdgeBatch batch;
    for (Offset begin = 0; begin < size; begin += EdgeBatch::kCapacity) {
      read(begin, batch);
      visit(batch);
    }
  }
};

}  // namespace dynhom
