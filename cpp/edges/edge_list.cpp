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
  const auto read_as = [&]<class Id>(Id) {
    return narrow(static_cast<const Id*>(src) + begin, static_cast<const Id*>(dst) + begin, nodes,
                  batch);
  };
  const bool has_loops = wide ? read_as(std::int64_t{}) : read_as(std::int32_t{});
  if (weight != nullptr) {
    for (Offset at = 0; at < batch.size; ++at) {
      const double value = weight[begin + at];
      require(
          value >= 0 && value <= WeightSum::kMaxWeight,
          "a weight is negative or not finite: were the arrays changed after the graph was built?");
      batch.weight[at] = value;
      if (value == 0) batch.dst[at] = batch.src[at];
    }
  } else if (!has_loops) {
    return;
  }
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
