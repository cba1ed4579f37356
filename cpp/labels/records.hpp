// Labels as a log: for each node, its last record in each step that has one. Nothing here is ever
// as large as steps times nodes.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "labels/labels.hpp"
#include "support/buffer.hpp"

namespace dynhom {

class LabelLog final : public Labels {
 public:
  struct Record {
    std::int32_t row;
    Code code;
  };

  // `order` ranks a node's records in time. Targets past `last_row` are unknown, and a node with
  // no record yet has the label `fallback`.
  LabelLog(const Team& team, std::span<const std::int32_t> node, std::span<const Offset> order,
           std::span<const Step> row, std::span<const Code> code, Offset nodes, Offset classes,
           Code fallback, Step last_row);

  [[nodiscard]] std::unique_ptr<LabelReader> reader(Step horizon, Offset lookups) const override;
  [[nodiscard]] std::vector<std::uint8_t> departures(const Team& team) const override;

  // The least node that was given two labels at one instant, or -1.
  [[nodiscard]] Offset conflict() const { return conflict_; }
  [[nodiscard]] Offset size() const { return changed_.size(); }
  [[nodiscard]] bool has_target(Step row) const { return row <= last_row_; }

  [[nodiscard]] std::span<const Record> records_of(Offset node) const {
    return {records_.data() + starts_[node], records_.data() + starts_[node + 1]};
  }

  // At least the nodes with a record after row `after`, up to row `last`; some more than once.
  [[nodiscard]] std::span<const Node> recorded_between(Step after, Step last) const;

  // The nodes in each class, for each of the first `rows` rows.
  [[nodiscard]] std::vector<Offset> census(Step rows) const;

 private:
  class Reader;

  // The first of the node's records after the row.
  [[nodiscard]] const Record* after(Offset node, Step row) const;
  [[nodiscard]] Code before(Offset node, const Record* record) const;
  void index_by_row(const Team& team);

  Code fallback_;
  Step last_row_;
  Offset conflict_ = -1;
  Offsets starts_;  // by node
  Buffer<Record> records_;
  Offsets row_starts_;
  Buffer<Node> changed_;  // the records' nodes, by row
  Buffer<Code> changed_to_;
};

}  // namespace dynhom
