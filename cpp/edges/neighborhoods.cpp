#include "edges/neighborhoods.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "edges/buckets.hpp"
#include "edges/half_edge.hpp"
#include "edges/matcher.hpp"
#include "support/buffer.hpp"
#include "support/simd.hpp"

namespace dynhom {
namespace {

constexpr Offset kBlockSize = 1 << 13;    // the half-edges that a block aims for
constexpr Offset kOneBlock = 1 << 15;     // a step with no more than this is not split
constexpr Offset kLargestPart = 1 << 16;  // a larger block is split again, by hash
constexpr int kMostBlockBits = 11;        // more streams than this would thrash the cache
constexpr Offset kEventsPerTask = 1 << 14;
constexpr Offset kPagesPerTask = 256;

// The receiver and sender of an edge. An undirected one goes the same way each time it comes, and
// to its larger end as often as to its smaller, which keeps blocks even.
std::pair<Node, Node> oriented(Node src, Node dst, bool directed) {
  const Node gap = src ^ dst;
  const Node receiver = directed ? dst : std::min(src, dst) ^ (gap & (0 - (gap & 1)));
  return {receiver, receiver ^ gap};
}

template <class Key, bool Weighted>
class Splitter {
  using Format = Packing<Key, Weighted>;
  using Item = typename Format::Item;
  using Writer = typename Buckets<Item>::Writer;

 public:
  explicit Splitter(int workers) : workers_(workers) {}

  // Undirected edges are merged once, and mirrored afterwards.
  void visit(const Team& team, const EdgeList& step, Format format, const BlockVisitor& visitor) {
    if (format.slot_bits == format.sender_bits) {
      visit_whole(team.solo(team.leader()), step, format, visitor);
      return;
    }
    Scratch& lead = scratch(team.leader());
    const Offset span = Offset{1} << format.slot_bits;
    const Offset count = ceil_div(step.nodes, span);
    distribute(team, step, format, count, lead.blocks);
    lead.mirrored.open(team, count, merges(step) && !step.directed ? step.size : 0);
    if constexpr (!Weighted) {
      if (merges(step)) merge_blocks(team, step, format, count, lead);
    }
    lead.mirrored.close(team);

    const auto size_of = [&](Offset block) {
      return lead.blocks.size(block) + lead.mirrored.size(block);
    };
    team.share(
        count, [&](Offset block) { return size_of(block) > hub_size(team, step.half_edges()); },
        [&](Offset block, const Team& crew) {
          Scratch& own = scratch(crew.leader());
          own.make_room(size_of(block));
          unpack_block(crew, format, lead.blocks, block, own, 0);
          unpack_block(crew, format, lead.mirrored, block, own, lead.blocks.size(block));
          const Offset first = block * span;
          hand_over(crew,
                    {.first = static_cast<Node>(first), .size = std::min(span, step.nodes - first)},
                    own, visitor);
        });
  }

 private:
  struct alignas(64) Scratch {
    Buckets<Item> blocks;
    Buckets<Item> mirrored;
    Buckets<Item> parts;
    Buffer<Item> items;
    Buffer<Item> merged;  // from all the parts
    Matcher<Key> edge_matcher;
    Matcher<Node> node_matcher;
    Buffer<Node> slot;
    Buffer<Node> sender;
    Buffer<Node> listed;
    Buffer<double> weight;

    void make_room(Offset size) {
      slot.reset(size);
      sender.reset(size);
      if constexpr (Weighted) weight.reset(size);
    }

    void unpack(Format format, std::span<const Item> from, Offset place) {
      format.unpack(from.data(), std::ssize(from), &slot[place], &sender[place],
                    Weighted ? &weight[place] : nullptr);
    }
  };

  Scratch& scratch(int worker) {
    if (!workers_[worker]) workers_[worker] = std::make_unique<Scratch>();
    return *workers_[worker];
  }

  static bool merges(const EdgeList& step) { return step.repeats == Repeats::kMerge; }

  static Offset hub_size(const Team& team, Offset items) {
    return std::max(kLargestPart, items / (Offset{4} * team.size()));
  }

  // A small step is one block.
  void visit_whole(const Team& team, const EdgeList& step, Format format,
                   const BlockVisitor& visitor) {
    Scratch& own = scratch(team.leader());
    Item* next = own.items.reset(step.size);
    step.for_each_batch([&](const EdgeBatch& batch) {
      vectorized([&batch, next, format, size = batch.size, directed = step.directed] {
        for (Offset at = 0; at < size; ++at) {
          const auto [receiver, sender] = oriented(batch.src[at], batch.dst[at], directed);
          next[at] = Format::item(format.key(receiver, sender), batch.weight.data(), at);
        }
      });
      next += batch.size;
    });
    own.items.truncate(next - own.items.data());
    if constexpr (!Weighted) {
      if (merges(step)) own.edge_matcher.distinct(own.items);
    }

    const Offset edges = own.items.size();
    own.make_room(step.directed ? edges : 2 * edges);
    own.unpack(format, own.items.span(), 0);
    if (!step.directed) {
      std::copy_n(own.sender.data(), edges, own.slot.data() + edges);
      std::copy_n(own.slot.data(), edges, own.sender.data() + edges);
      if constexpr (Weighted) std::copy_n(own.weight.data(), edges, own.weight.data() + edges);
    }
    hand_over(team, {.size = step.nodes}, own, visitor);
  }

  // Appends half-edge ends_of(at), a receiver and a sender, to its block, for up to a batch.
  template <class EndsOf>
  static void scatter(Offset size, EndsOf ends_of, const double* weight, Format format,
                      Writer& writer) {
    alignas(64) std::array<Key, EdgeBatch::kCapacity> keys;
    alignas(64) std::array<Node, EdgeBatch::kCapacity> blocks;
    vectorized([=, &keys, &blocks] {
      for (Offset at = 0; at < size; ++at) {
        const auto [receiver, sender] = ends_of(at);
        keys[at] = format.key(receiver, sender);
        blocks[at] = format.block_of(receiver);
      }
    });
    writer.append(
        size, [&](Offset at) { return blocks[at]; },
        [&keys, weight](Offset at) { return Format::item(keys[at], weight, at); });
  }

  // Edges that are to be merged go one way for now, and the others both ways.
  static void distribute(const Team& team, const EdgeList& step, Format format, Offset count,
                         Buckets<Item>& blocks) {
    const bool both_ways = !step.directed && !merges(step);
    blocks.open(team, count, both_ways ? 2 * step.size : step.size);
    team.ranges(step.size, kEventsPerTask, [&](Offset begin, Offset end, int worker) {
      step.slice(begin, end).for_each_batch([&](const EdgeBatch& batch) {
        const auto send = [&](const Node* src, const Node* dst, bool directed) {
          scatter(
              batch.size, [=](Offset at) { return oriented(src[at], dst[at], directed); },
              batch.weight.data(), format, blocks.writer(worker));
        };
        send(batch.src.data(), batch.dst.data(), step.directed || both_ways);
        if (both_ways) send(batch.dst.data(), batch.src.data(), true);
      });
    });
    blocks.close(team);
  }

  // Leaves one copy of each edge in `blocks`, and adds its way back to `mirrored`.
  void merge_blocks(const Team& team, const EdgeList& step, Format format, Offset count,
                    Scratch& lead) {
    Buckets<Item>& blocks = lead.blocks;
    const auto merge = [&](const Buckets<Item>& from, Offset bucket, Offset block, int worker) {
      Scratch& own = scratch(worker);
      from.copy(bucket, own.items);
      own.edge_matcher.distinct(own.items);
      const std::span<const Item> kept = own.items.span();
      if (!step.directed) mirror(kept, block, format, lead.mirrored.writer(worker));
      return kept;
    };
    team.share(
        count, [&](Offset block) { return blocks.size(block) > hub_size(team, step.size); },
        [&](Offset block, const Team& crew) {
          if (blocks.size(block) <= kLargestPart) {
            blocks.replace(block, merge(blocks, block, block, crew.leader()));
            return;
          }
          Scratch& own = scratch(crew.leader());
          Item* all = own.merged.reset(blocks.size(block));
          std::atomic<Offset> filled = 0;
          crew.each(split_by_hash(crew, blocks, block, own.parts), [&](Offset part, int worker) {
            const auto kept = merge(own.parts, part, block, worker);
            std::ranges::copy(kept, all + filled.fetch_add(std::ssize(kept)));
          });
          blocks.replace(block, {all, all + filled});
        });
  }

  static void mirror(std::span<const Item> edges, Offset block, Format format, Writer& writer) {
    const auto first = static_cast<Node>(block << format.slot_bits);
    for (Offset begin = 0; begin < std::ssize(edges); begin += EdgeBatch::kCapacity) {
      scatter(
          std::min(EdgeBatch::kCapacity, std::ssize(edges) - begin),
          [=, key = &edges[begin]](Offset at) {
            return std::pair{format.sender(key[at]), first + format.slot(key[at])};
          },
          nullptr, format, writer);
    }
  }

  // A hash of the whole half-edge spreads a hub's evenly. Returns the number of parts.
  static Offset split_by_hash(const Team& crew, const Buckets<Item>& blocks, Offset block,
                              Buckets<Item>& parts) {
    const int bits = std::min(bits_for(blocks.size(block) / kBlockSize), kMostBlockBits);
    parts.open(crew, Offset{1} << bits, blocks.size(block));
    crew.ranges(blocks.pages(block), kPagesPerTask, [&](Offset begin, Offset end, int worker) {
      blocks.for_each_page(block, begin, end, [&](std::span<const Item> items) {
        parts.writer(worker).append(
            std::ssize(items),
            [=](Offset at) { return (items[at] * 0xC2B2AE3D27D4EB4FULL) >> (64 - bits); },
            [=](Offset at) { return items[at]; });
      });
    });
    parts.close(crew);
    return Offset{1} << bits;
  }

  static void unpack_block(const Team& crew, Format format, const Buckets<Item>& from, Offset block,
                           Scratch& into, Offset first) {
    std::atomic<Offset> filled = first;
    crew.ranges(from.pages(block), kPagesPerTask, [&](Offset begin, Offset end, int) {
      Offset size = 0;
      for (Offset nth = begin; nth < end; ++nth) size += std::ssize(from.page(block, nth));
      Offset place = filled.fetch_add(size);
      from.for_each_page(block, begin, end, [&](std::span<const Item> items) {
        into.unpack(format, items, place);
        place += std::ssize(items);
      });
    });
  }

  // Where few of a block's nodes are active, they are listed, so that the rest cost nothing.
  static void hand_over(const Team& crew, NodeRun receivers, Scratch& own,
                        const BlockVisitor& visitor) {
    const Offset size = own.slot.size();
    if (size == 0) return;
    if (receivers.size > 4 * size) {
      std::swap(own.slot, own.listed);
      own.node_matcher.representatives(own.listed, receivers.size, own.slot);
      for (Node& node : own.listed) node += receivers.first;
      receivers = {.listed = own.listed.data(), .size = size};
    }
    visitor({receivers, size, own.slot.data(), own.sender.data(),
             Weighted ? own.weight.data() : nullptr},
            crew);
  }

  std::vector<std::unique_ptr<Scratch>> workers_;
};

}  // namespace

struct Neighborhoods::Splitters {
  explicit Splitters(int workers)
      : narrow(workers), wide(workers), narrow_weighted(workers), wide_weighted(workers) {}
  Splitter<std::uint32_t, false> narrow;
  Splitter<std::uint64_t, false> wide;
  Splitter<std::uint32_t, true> narrow_weighted;
  Splitter<std::uint64_t, true> wide_weighted;
};

Neighborhoods::Neighborhoods(int workers) : splitters_(std::make_unique<Splitters>(workers)) {}
Neighborhoods::~Neighborhoods() = default;

void Neighborhoods::visit(const Team& team, const EdgeList& step, const BlockVisitor& visitor) {
  if (step.size == 0) return;
  const int node_bits = bits_for(step.nodes);
  const bool whole = step.half_edges() <= kOneBlock;
  const int block_bits =
      whole ? 0 : std::min({bits_for(step.half_edges() / kBlockSize), kMostBlockBits, node_bits});
  const int slot_bits = node_bits - block_bits;
  const auto visit_with = [&](auto& splitter) {
    splitter.visit(team, step, {slot_bits, node_bits}, visitor);
  };
  const bool narrow = slot_bits + node_bits <= 32;
  if (step.weight != nullptr) {
    narrow ? visit_with(splitters_->narrow_weighted) : visit_with(splitters_->wide_weighted);
  } else {
    narrow ? visit_with(splitters_->narrow) : visit_with(splitters_->wide);
  }
}

}  // namespace dynhom
