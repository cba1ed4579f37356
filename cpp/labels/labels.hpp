// What kernels ask of labels, whether those are a matrix or a log of records.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "edges/neighborhoods.hpp"
#include "support/team.hpp"
#include "support/types.hpp"

namespace dynhom {

// For each node of a run: its label, its label `horizon` steps on, and whether that was recorded
// in between rather than carried forward.
struct Outlook {
  Code* now;
  Code* next;
  std::uint8_t* recorded;
};

class LabelReader {
 public:
  virtual ~LabelReader() = default;

  // Announces that rows `first` to `last` are read next. Rows only go forward.
  virtual void prepare(const Team& /*team*/, Step /*first*/, Step /*last*/) {}
  // Announces that this thread is about to look up so many nodes of a row, in no order.
  virtual void warm(Step /*row*/, Offset /*lookups*/) const {}
  virtual void now(Step row, const NodeRun& nodes, Code* codes) const = 0;
  virtual void look_ahead(Step row, const NodeRun& nodes, const Outlook& out) const = 0;
};

class Labels {
 public:
  // Kernels always leave room for two classes, even while a live feed has shown fewer.
  Labels(Offset nodes, Offset classes) : nodes_(nodes), classes_(classes) {
    require(0 <= nodes && nodes <= kMaxNodes, "too many nodes");
    require(2 <= classes && classes <= kMaxClasses, "the number of classes is out of range");
  }
  virtual ~Labels() = default;

  [[nodiscard]] Offset nodes() const { return nodes_; }
  [[nodiscard]] Offset classes() const { return classes_; }

  // `lookups` says roughly how many labels will be read, and so whether a cache pays.
  [[nodiscard]] virtual std::unique_ptr<LabelReader> reader(Step horizon, Offset lookups) const = 0;

  // For each class, whether any node ever goes from it to another.
  [[nodiscard]] virtual std::vector<std::uint8_t> departures(const Team& team) const = 0;

 private:
  Offset nodes_;
  Offset classes_;
};

}  // namespace dynhom
