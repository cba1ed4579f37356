#include "edges/edge_list.hpp"

#include <algorithm>
#include <type_traits>

#include "support/simd.hpp"
#include "support/sums.hpp"

namespace dynhom {
namespace {

// Returns whether there was a self-loop.
template <class Id>
bool narrow(const Id* src, const Id* dst, Offset nodes, EdgeBatch& batch) {
  using Unsigned = std::make_unsigned_t<Id>;
  return vectorized([src, dst, nodes, &batch] {
    Unsigned largest = 0;
    Node loops = 0;
    const Offset size = batch.size;
    for (Offset at = 0; at < size; ++at) {
      const auto from = static_cast<Unsigned>(src[at]);
      const auto to = static_cast<Unsigned>(dst[at]);
      largest = std::max(largest, std::max(from, to));
      batch.src[at] = static_cast<Node>(from);
      batch.dst[at] = static_cast<Node>(to);
      loops |= static_cast<Node>(static_cast<Node>(from) == static_cast<Node>(to));
    }
    require(largest < static_cast<Unsigned>(nodes),
            "an edge names a node that is out of range: were the arrays changed after the graph "
            "was built?");
    return loops != 0;
  });
}

// Makes each edge of weight 0 a self-loop, and returns whether there was one.
bool read_weights(const double* weight, EdgeBatch& batch) {
  return vectorized([weight, &batch, size = batch.size] {
    Offset sound = 0;
    Offset zeros = 0;
    for (Offset at = 0; at < size; ++at) {
      const double value = weight[at];
      batch.weight[at] = value;
      sound +=
          static_cast<Offset>(value >= 0) & static_cast<Offset>(value <= WeightSum::kMaxWeight);
      zeros += static_cast<Offset>(value == 0);
    }
    require(
        sound == size,
        "a weight is negative or not finite: were the arrays changed after the graph was built?");
    for (Offset at = 0; zeros > 0 && at < size; ++at) {
      if (batch.weight[at] == 0) batch.dst[at] = batch.src[at];
    }
    return zeros > 0;
  });
}

}  // namespace

EdgeList EdgeList::slice(Offset begin, Offset end) const {
  require(0 <= begin && begin <= end && end <= size, "a step's range lies outside the edges");
  require(end - begin <= kMaxStepEvents,
          "a step holds over 4,294,967,295 events: use a shorter window");
  const Offset skipped = begin * (wide ? 8 : 4);
  EdgeList part = *this;
  part.src = static_cast<const char*>(src) + skipped;
  part.dst = static_cast<const char*>(dst) + skipped;
  part.weight = weight == nullptr ? nullptr : weight + begin;
  part.size = end - begin;
  return part;
}

void EdgeList::read(Offset begin, EdgeBatch& batch) const {
  batch.size = std::min(EdgeBatch::kCapacity, size - begin);
  // The next batch then comes from memory while the caller works on this one.
  const auto fetch_next = [&](const auto* column) {
    const Offset end = std::min(size, begin + (2 * EdgeBatch::kCapacity));
    for (Offset at = begin + EdgeBatch::kCapacity; at < end; at += 64 / sizeof(*column))
      prefetch<2>(column + at);
  };
  const auto read_as = [&]<class Id>(Id) {
    const auto* from = static_cast<const Id*>(src);
    const auto* to = static_cast<const Id*>(dst);
    const bool loops = narrow(from + begin, to + begin, nodes, batch);
    fetch_next(from);
    fetch_next(to);
    return loops;
  };
  bool has_loops = wide ? read_as(std::int64_t{}) : read_as(std::int32_t{});
  if (weight != nullptr) {
    has_loops |= read_weights(weight + begin, batch);
    fetch_next(weight);
  }
  if (!has_loops) return;
  // Self-loops are rare, so each is overwritten by the batch's last edge.
  Offset kept = batch.size;
  for (Offset at = kept - 1; at >= 0; --at) {
    if (batch.src[at] != batch.dst[at]) continue;
    --kept;
    batch.src[at] = batch.src[kept];
    batch.dst[at] = batch.dst[kept];
    if (weight != nullptr) batch.weight[at] = batch.weight[kept];
  }
  batch.size = kept;
}

}  // namespace dynhom
