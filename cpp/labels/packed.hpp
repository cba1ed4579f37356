// A large step looks up its senders' labels all over the graph. With up to three classes they fit
// two bits each, and then the cache, so this packs a row that is about to be read that heavily.
#pragma once

#include <cstdint>
#include <memory>

#include "labels/labels.hpp"
#include "support/buffer.hpp"

namespace dynhom {

class PackingReader final : public LabelReader {
 public:
  PackingReader(const Labels& labels, Step horizon, Offset lookups)
      : labels_(&labels), reader_(labels.reader(horizon, lookups)) {}

  void prepare(const Team& team, Step first, Step last) override {
    reader_->prepare(team, first, last);
  }

  // Packs a prepared row, if `lookups` of it are worth that. No other row may be in use meanwhile.
  void expect(const Team& team, Step row, Offset lookups);

  void warm(Step row, Offset lookups) const override { reader_->warm(row, lookups); }

  void now(Step row, const NodeRun& nodes, Code* codes) const override;

  void look_ahead(Step row, const NodeRun& nodes, const Outlook& out) const override {
    reader_->look_ahead(row, nodes, out);
  }

 private:
  const Labels* labels_;
  std::unique_ptr<LabelReader> reader_;
  Step packed_row_ = -1;
  Buffer<std::uint32_t> words_;
};

}  // namespace dynhom
