// Labels for many nodes of which few change. Each node has a slot, which says its class, and so a
// live feed keeps one byte a node in the cache. A node that is about to change has the largest slot
// instead, and then its alias names it in a small log of only the changes.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "labels/labels.hpp"

namespace dynhom {

// Slot is std::uint8_t or std::uint16_t.
template <class Slot>
class AliasedLabels final : public Labels {
 public:
  // `slot`, `alias` and `changes` must outlive this. No target lies past `last_row`.
  AliasedLabels(std::span<const Slot> slot, std::span<const Code> code_of_slot,
                std::span<const std::int32_t> alias, const Labels& changes, Step last_row);

  [[nodiscard]] std::unique_ptr<LabelReader> reader(Step horizon, Offset lookups) const override;
  [[nodiscard]] std::vector<std::uint8_t> departures(const Team& team) const override {
    return changes_->departures(team);
  }

 private:
  class Reader;

  const Slot* slot_;
  std::vector<Code> code_of_slot_;
  bool in_order_ = true;  // two slots for no label, and then the classes as they are sorted
  const std::int32_t* alias_;
  const Labels* changes_;
  Step last_row_;
};

}  // namespace dynhom
