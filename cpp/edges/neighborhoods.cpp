#include "edges/neighborhoods.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "edges/buckets.hpp"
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
constexpr Offset kPagesPerTask = 64;

struct WeightedKey {
  std::uint64_t key;
  double weight;
};

// A half-edge is one Item: its receiver's place in the block, above its sender's bits.
template <class Item>
class Splitter {
  static constexpr bool kWeighted = std::is_same_v<Item, WeightedKey>;
  using Key = std::conditional_t<kWeighted, std::uint64_t, Item>;

 public:
  explicit Splitter(int workers) : scratch_(static_cast<std::size_t>(workers)) {}

  // A small step is one block. Its undirected edges are merged once, and mirrored afterwards.
  void visit_whole(const Team& team, const EdgeList& step, const BlockVisitor& visitor) {
    Scratch& own = scratch_[team.leader()];
    const int sender_bits = bits_for(step.nodes);
    Item* next = own.items.reset(step.size);
    step.for_each_batch([&](const EdgeBatch& batch) {
      vectorized([&batch, next, sender_bits, size = batch.size, directed = step.directed] {
        for (Offset at = 0; at < size; ++at) {
          const Node src = batch.src[at];
          const Node dst = batch.dst[at];
          next[at] = pack(directed ? dst : std::max(src, dst), directed ? src : std::min(src, dst),
                          sender_bits, batch, at);
        }
      });
      next += batch.size;
    });
    own.items.truncate(next - own.items.data());
    merge_repeats(step, own);

    const Offset edges = own.items.size();
    own.make_room(step.directed ? edges : 2 * edges);
    unpack(own.items, sender_bits, own, 0);
    if (!step.directed) {
      std::copy_n(own.sender.data(), edges, own.slot.data() + edges);
      std::copy_n(own.slot.data(), edges, own.sender.data() + edges);
      if constexpr (kWeighted) std::copy_n(own.weight.data(), edges, own.weight.data() + edges);
    }
    hand_over(team, {.size = step.nodes}, own, visitor);
  }

  void visit_blocks(const Team& team, const EdgeList& step, int slot_bits,
                    const BlockVisitor& visitor) {
    Buckets<Item>& blocks = scratch_[team.leader()].blocks;
    const int sender_bits = bits_for(step.nodes);
    const Offset span = Offset{1} << slot_bits;
    const Offset count = ceil_div(step.nodes, span);
    blocks.fill(team, count, step.half_edges(), ceil_div(step.size, kEventsPerTask),
                [&](Offset task, Writer& writer) {
                  const Offset begin = task * kEventsPerTask;
                  step.slice(begin, std::min(step.size, begin + kEventsPerTask))
                      .for_each_batch([&](const EdgeBatch& batch) {
                        scatter(batch, batch.dst.data(), batch.src.data(), slot_bits, sender_bits,
                                writer);
                        if (!step.directed)
                          scatter(batch, batch.src.data(), batch.dst.data(), slot_bits, sender_bits,
                                  writer);
                      });
                });

    const Offset hub = std::max(kLargestPart, step.half_edges() / (Offset{4} * team.size()));
    team.share(
        count, [&](Offset block) { return blocks.size(block) > hub; },
        [&](Offset block, const Team& crew) {
          Scratch& own = scratch_[crew.leader()];
          if (blocks.size(block) > kLargestPart) {
            gather_in_parts(crew, step, blocks, block);
          } else {
            blocks.copy(block, own.items);
            merge_repeats(step, own);
            own.make_room(own.items.size());
            unpack(own.items, sender_bits, own, 0);
          }
          const Offset first = block * span;
          hand_over(crew,
                    {.first = static_cast<Node>(first), .size = std::min(span, step.nodes - first)},
                    own, visitor);
        });
  }

 private:
  using Writer = typename Buckets<Item>::Writer;

  struct alignas(64) Scratch {
    Buckets<Item> blocks;
    Buckets<Item> parts;
    Buffer<Item> items;
    Matcher<Key> edge_matcher;
    Matcher<Node> node_matcher;
    Buffer<Node> slot;
    Buffer<Node> sender;
    Buffer<Node> listed;
    Buffer<double> weight;

    void make_room(Offset size) {
      slot.reset(size);
      sender.reset(size);
      if constexpr (kWeighted) weight.reset(size);
    }
  };

  static Key key_of(const Item& item) {
    if constexpr (kWeighted) {
      return item.key;
    } else {
      return item;
    }
  }

  static Item pack(Node slot, Node sender, int sender_bits, const EdgeBatch& batch, Offset at) {
    const Key key = (Key{slot} << sender_bits) | sender;
    if constexpr (kWeighted) {
      return {key, batch.weight[at]};
    } else {
      return key;
    }
  }

  static void unpack(const Buffer<Item>& items, int sender_bits, Scratch& into, Offset place) {
    vectorized([item = items.data(), size = items.size(), slot = into.slot.data() + place,
                sender = into.sender.data() + place, sender_bits] {
      const Node mask = (Node{1} << sender_bits) - 1;
      for (Offset at = 0; at < size; ++at) {
        slot[at] = static_cast<Node>(key_of(item[at]) >> sender_bits);
        sender[at] = static_cast<Node>(key_of(item[at])) & mask;
      }
    });
    if constexpr (kWeighted) {
      for (Offset at = 0; at < items.size(); ++at) into.weight[place + at] = items[at].weight;
    }
  }

  static void scatter(const EdgeBatch& batch, const Node* receiver, const Node* sender,
                      int slot_bits, int sender_bits, Writer& writer) {
    alignas(64) std::array<Item, EdgeBatch::kCapacity> items;
    alignas(64) std::array<Node, EdgeBatch::kCapacity> blocks;
    vectorized([=, &batch, &items, &blocks, size = batch.size] {
      const Node mask = (Node{1} << slot_bits) - 1;
      for (Offset at = 0; at < size; ++at) {
        items[at] = pack(receiver[at] & mask, sender[at], sender_bits, batch, at);
        blocks[at] = receiver[at] >> slot_bits;
      }
    });
    writer.append(
        batch.size, [&](Offset at) { return blocks[at]; }, [&](Offset at) { return items[at]; });
  }

  static void merge_repeats(const EdgeList& step, Scratch& own) {
    if constexpr (!kWeighted) {
      if (step.repeats == Repeats::kMerge) own.edge_matcher.distinct(own.items);
    }
  }

  // Splits a large block by a hash of the whole half-edge, which spreads a hub's evenly.
  void gather_in_parts(const Team& crew, const EdgeList& step, const Buckets<Item>& blocks,
                       Offset block) {
    Scratch& own = scratch_[crew.leader()];
    const int bits = std::min(bits_for(blocks.size(block) / (2 * kBlockSize)), kMostBlockBits);
    const Offset pages = blocks.pages(block);
    own.parts.fill(crew, Offset{1} << bits, blocks.size(block), ceil_div(pages, kPagesPerTask),
                   [&](Offset task, Writer& writer) {
                     for (Offset nth = task * kPagesPerTask;
                          nth < std::min(pages, (task + 1) * kPagesPerTask); ++nth) {
                       const auto items = blocks.page(block, nth);
                       writer.append(
                           std::ssize(items),
                           [=](Offset at) {
                             return (key_of(items[at]) * 0xC2B2AE3D27D4EB4FULL) >> (64 - bits);
                           },
                           [=](Offset at) { return items[at]; });
                     }
                   });
    own.make_room(blocks.size(block));
    std::atomic<Offset> filled = 0;
    crew.each(Offset{1} << bits, [&](Offset part, int worker) {
      Scratch& helper = scratch_[worker];
      own.parts.copy(part, helper.items);
      merge_repeats(step, helper);
      unpack(helper.items, bits_for(step.nodes), own, filled.fetch_add(helper.items.size()));
    });
    own.slot.truncate(filled);
  }

  // Where few of a block's nodes are active, they are listed, so that the rest cost nothing.
  static void hand_over(const Team& crew, NodeRun receivers, Scratch& own,
                        const BlockVisitor& visitor) {
    const Offset size = own.slot.size();
    if (size == 0) return;
    if (receivers.size > 4 * size) {
      std::swap(own.slot, own.listed);
      own.node_matcher.representatives(own.listed, own.slot);
      for (Node& node : own.listed) node += receivers.first;
      receivers = {.listed = own.listed.data(), .size = size};
    }
    visitor({receivers, size, own.slot.data(), own.sender.data(),
             kWeighted ? own.weight.data() : nullptr},
            crew);
  }

  std::vector<Scratch> scratch_;
};

}  // namespace

struct Neighborhoods::Splitters {
  explicit Splitters(int workers) : narrow(workers), wide(workers), weighted(workers) {}
  Splitter<std::uint32_t> narrow;
  Splitter<std::uint64_t> wide;
  Splitter<WeightedKey> weighted;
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
    if (whole) {
      splitter.visit_whole(team.solo(team.leader()), step, visitor);
    } else {
      splitter.visit_blocks(team, step, slot_bits, visitor);
    }
  };
  if (step.weight != nullptr) {
    visit_with(splitters_->weighted);
  } else if (slot_bits + node_bits <= 32) {
    visit_with(splitters_->narrow);
  } else {
    visit_with(splitters_->wide);
  }
}

}  // namespace dynhom
