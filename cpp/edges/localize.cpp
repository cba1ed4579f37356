#include "edges/localize.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <vector>

#include "support/counting_sort.hpp"
#include "support/simd.hpp"

namespace dynhom {
namespace {

constexpr Offset kGrain = 1 << 16;

// A bit for each node; a node's new number is the count of bits before its own.
void renumber_by_bitmap(const Team& team, Offset nodes, LocalEdges& local) {
  std::vector<std::uint64_t> bitmap(static_cast<std::size_t>(ceil_div(nodes, 64)));
  std::uint64_t* words = bitmap.data();
  const Offset size = local.src.size();
  team.solo(team.leader()).ranges(size, kGrain, [&](Offset begin, Offset end, int) {
    vectorized([=, src = local.src.data(), dst = local.dst.data()] {
      for (Offset at = begin; at < end; ++at) {
        words[src[at] >> 6] |= std::uint64_t{1} << (src[at] & 63);
        words[dst[at] >> 6] |= std::uint64_t{1} << (dst[at] & 63);
      }
    });
  });
  const Buffer<std::int32_t> before(std::ssize(bitmap));
  std::int32_t* listed = local.nodes.reset(std::min(nodes, 2 * size));
  std::int32_t active = 0;
  for (Offset word = 0; word < std::ssize(bitmap); ++word) {
    before[word] = active;
    for (std::uint64_t bits = words[word]; bits != 0; bits &= bits - 1) {
      listed[active++] = static_cast<std::int32_t>((word * 64) + std::countr_zero(bits));
    }
  }
  local.nodes.truncate(active);
  team.ranges(size, kGrain, [&](Offset begin, Offset end, int) {
    for (std::int32_t* ids : {local.src.data(), local.dst.data()}) {
      vectorized([=, rank = before.data()] {
        for (Offset at = begin; at < end; ++at) {
          const std::uint64_t lower = (std::uint64_t{1} << (ids[at] & 63)) - 1;
          ids[at] = rank[ids[at] >> 6] + std::popcount(words[ids[at] >> 6] & lower);
        }
      });
    }
  });
}

void renumber_by_sorting(const Team& team, Offset nodes, LocalEdges& local) {
  const Offset size = local.src.size();
  Buffer<std::int32_t*> ends(2 * size);
  Buffer<std::int32_t*> spare;
  for (Offset at = 0; at < size; ++at) {
    ends[at] = &local.src[at];
    ends[size + at] = &local.dst[at];
  }
  sort_by_node(team, ends, spare, nodes,
               [](const std::int32_t* id) { return static_cast<Node>(*id); });
  std::int32_t* listed = local.nodes.reset(2 * size);
  std::int32_t active = 0;
  std::int32_t previous = -1;
  for (std::int32_t* id : ends) {
    active += static_cast<std::int32_t>(*id != previous);
    previous = *id;
    listed[active - 1] = previous;
    *id = active - 1;
  }
  local.nodes.truncate(active);
}

}  // namespace

LocalEdges localize(const Team& team, const EdgeList& step) {
  LocalEdges local;
  local.src.reset(step.size);
  local.dst.reset(step.size);
  local.weight.reset(step.weight != nullptr ? step.size : 0);
  std::atomic<Offset> filled = 0;
  team.ranges(step.size, kGrain, [&](Offset begin, Offset end, int) {
    step.slice(begin, end).for_each_batch([&](const EdgeBatch& batch) {
      const Offset place = filled.fetch_add(batch.size);
      std::copy_n(batch.src.data(), batch.size, local.src.data() + place);
      std::copy_n(batch.dst.data(), batch.size, local.dst.data() + place);
      if (step.weight != nullptr)
        std::copy_n(batch.weight.data(), batch.size, local.weight.data() + place);
    });
  });
  local.src.truncate(filled);
  local.dst.truncate(filled);
  if (step.nodes <= 512 * step.size) {
    renumber_by_bitmap(team, step.nodes, local);
  } else {
    renumber_by_sorting(team, step.nodes, local);
  }
  return local;
}

}  // namespace dynhom
