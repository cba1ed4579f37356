#include "labels/aliases.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "support/simd.hpp"

namespace dynhom {
namespace {

constexpr Offset kChunk = 2048;
constexpr Offset kLanes = 32;
constexpr int kFirstClass = 2;

// The nodes of a chunk that are about to change.
struct Changing {  // NOLINT(*-member-init): filled up to `size`
  std::array<Node, kChunk> place;
  std::array<Node, kChunk> alias;
  Offset size = 0;

  [[nodiscard]] NodeRun aliases() const { return {.listed = alias.data(), .size = size}; }
};

}  // namespace

template <class Slot>
class AliasedLabels<Slot>::Reader final : public LabelReader {
 public:
  Reader(const AliasedLabels& labels, Step horizon, Offset lookups)
      : labels_(&labels), changes_(labels.changes_->reader(horizon, lookups)), horizon_(horizon) {}

  void prepare(const Team& team, Step first, Step last) override {
    changes_->prepare(team, first, last);
  }

  void now(Step row, const NodeRun& nodes, Code* codes) const override {
    for (Offset begin = 0; begin < nodes.size; begin += kChunk) {
      Changing changing;
      read(nodes.slice(begin, std::min(begin + kChunk, nodes.size)), codes + begin, changing);
      std::array<Code, kChunk> found;  // NOLINT(*-member-init)
      changes_->now(row, changing.aliases(), found.data());
      for (Offset at = 0; at < changing.size; ++at) codes[begin + changing.place[at]] = found[at];
    }
  }

  void look_ahead(Step row, const NodeRun& nodes, const Outlook& out) const override {
    for (Offset begin = 0; begin < nodes.size; begin += kChunk) {
      const NodeRun chunk = nodes.slice(begin, std::min(begin + kChunk, nodes.size));
      Changing changing;
      read(chunk, out.now + begin, changing);
      std::copy_n(out.now + begin, chunk.size, out.next + begin);
      std::fill_n(out.recorded + begin, chunk.size, 0);
      std::array<Code, kChunk> now;               // NOLINT(*-member-init)
      std::array<Code, kChunk> next;              // NOLINT(*-member-init)
      std::array<std::uint8_t, kChunk> recorded;  // NOLINT(*-member-init)
      changes_->look_ahead(row, changing.aliases(), {now.data(), next.data(), recorded.data()});
      for (Offset at = 0; at < changing.size; ++at) {
        const Offset place = begin + changing.place[at];
        out.now[place] = now[at];
        out.next[place] = next[at];
        out.recorded[place] = recorded[at];
      }
    }
    if (row + horizon_ > labels_->last_row_) std::fill_n(out.next, nodes.size, kUnknown);
  }

 private:
  static constexpr Slot kChanging = std::numeric_limits<Slot>::max();

  // Slots and aliases are clamped here, since checking them would be a pass over all the nodes.
  void read(const NodeRun& nodes, Code* codes, Changing& changing) const {
    std::array<Slot, kChunk> gathered;  // NOLINT(*-member-init)
    const Offset size = nodes.size;
    const Slot* slots = labels_->slot_ + nodes.first;
    if (const Node* listed = nodes.listed; listed != nullptr) {
      const Slot* all = labels_->slot_;
      for (Offset at = 0; at < size; ++at) gathered[at] = all[listed[at]];
      slots = gathered.data();
    }
    const Code* table = labels_->code_of_slot_.data();
    const auto last = static_cast<Slot>(labels_->code_of_slot_.size() - 1);
    if (labels_->in_order_) {
      vectorized([=] {
        for (Offset at = 0; at < size; ++at)
          codes[at] = static_cast<Code>(std::clamp<Slot>(slots[at], 1, last) - kFirstClass);
      });
    } else {
      for (Offset at = 0; at < size; ++at) codes[at] = table[std::min(slots[at], last)];
    }

    changing.size = vectorized([=, place = changing.place.data()] {
      Offset count = 0;
      for (Offset begin = 0; begin < size; begin += kLanes) {
        if (begin + kLanes <= size) {
          Slot largest = 0;
          for (Offset lane = 0; lane < kLanes; ++lane)
            largest = std::max(largest, slots[begin + lane]);
          if (largest != kChanging) continue;
        }
        for (Offset at = begin; at < std::min(begin + kLanes, size); ++at) {
          place[count] = static_cast<Node>(at);
          count += static_cast<Offset>(slots[at] == kChanging);
        }
      }
      return count;
    });
    const auto last_alias = static_cast<Node>(labels_->changes_->nodes() - 1);
    for (Offset at = 0; at < changing.size; ++at) {
      const auto alias = static_cast<Node>(labels_->alias_[nodes[changing.place[at]]]);
      changing.alias[at] = std::min(alias, last_alias);
    }
  }

  const AliasedLabels* labels_;
  std::unique_ptr<LabelReader> changes_;
  Step horizon_;
};

template <class Slot>
AliasedLabels<Slot>::AliasedLabels(std::span<const Slot> slot, std::span<const Code> code_of_slot,
                                   std::span<const std::int32_t> alias, const Labels& changes,
                                   Step last_row)
    : Labels(std::ssize(slot), changes.classes()),
      slot_(slot.data()),
      code_of_slot_(code_of_slot.begin(), code_of_slot.end()),
      alias_(alias.data()),
      changes_(&changes),
      last_row_(last_row) {
  require(alias.size() == slot.size() && changes.nodes() > 0, "each node needs an alias");
  const Offset slots = std::ssize(code_of_slot);
  require(kFirstClass <= slots && slots <= std::numeric_limits<Slot>::max(), "too many slots");
  for (Offset nth = 0; nth < slots; ++nth) {
    const Code code = code_of_slot[nth];
    require(kUnknown <= code && code < classes(), "a label's code is out of range");
    in_order_ = in_order_ && code == std::max<Offset>(nth - kFirstClass, kUnknown);
  }
}

template <class Slot>
std::unique_ptr<LabelReader> AliasedLabels<Slot>::reader(Step horizon, Offset lookups) const {
  return std::make_unique<Reader>(*this, horizon, lookups);
}

template class AliasedLabels<std::uint8_t>;
template class AliasedLabels<std::uint16_t>;

}  // namespace dynhom
