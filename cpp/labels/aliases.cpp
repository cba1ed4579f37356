#include "labels/aliases.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace dynhom {

class AliasedLabels::Reader final : public LabelReader {
 public:
  Reader(const AliasedLabels& labels, std::unique_ptr<LabelReader> inner)
      : labels_(&labels), inner_(std::move(inner)) {}

  void prepare(const Team& team, Step first, Step last) override {
    inner_->prepare(team, first, last);
  }

  void now(Step row, const NodeRun& nodes, Code* codes) const override {
    in_chunks(nodes, [&](Offset begin, const NodeRun& aliases) {
      inner_->now(row, aliases, codes + begin);
    });
  }

  void look_ahead(Step row, const NodeRun& nodes, const Outlook& out) const override {
    in_chunks(nodes, [&](Offset begin, const NodeRun& aliases) {
      inner_->look_ahead(row, aliases, {out.now + begin, out.next + begin, out.recorded + begin});
    });
  }

 private:
  static constexpr Offset kChunk = 2048;

  template <class Read>
  void in_chunks(const NodeRun& nodes, const Read& read) const {
    std::array<Node, kChunk> aliases;  // NOLINT(*-member-init): filled before each use
    const auto last = static_cast<Node>(labels_->inner_->nodes() - 1);
    const std::int32_t* alias = labels_->alias_;
    for (Offset begin = 0; begin < nodes.size; begin += kChunk) {
      const NodeRun chunk = nodes.slice(begin, std::min(begin + kChunk, nodes.size));
      if (chunk.listed == nullptr) {
        std::copy_n(alias + chunk.first, chunk.size, aliases.data());
      } else {
        for (Offset at = 0; at < chunk.size; ++at)
          aliases[at] = static_cast<Node>(alias[chunk.listed[at]]);
      }
      // Checking all the aliases beforehand would cost a pass over the nodes at every step.
      for (Offset at = 0; at < chunk.size; ++at) aliases[at] = std::min(aliases[at], last);
      read(begin, {.listed = aliases.data(), .size = chunk.size});
    }
  }

  const AliasedLabels* labels_;
  std::unique_ptr<LabelReader> inner_;
};

std::unique_ptr<LabelReader> AliasedLabels::reader(Step horizon, Offset lookups) const {
  require(inner_->nodes() > 0, "aliases need a node to stand for");
  return std::make_unique<Reader>(*this, inner_->reader(horizon, lookups));
}

}  // namespace dynhom
