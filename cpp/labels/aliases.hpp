// Labels for many nodes of which few change: each node stands for one node of a small log. All the
// nodes that keep one class share an entry, so a live feed builds a log of only its changes.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "labels/labels.hpp"

namespace dynhom {

class AliasedLabels final : public Labels {
 public:
  // Both arguments must outlive this.
  AliasedLabels(std::span<const std::int32_t> alias, const Labels& inner)
      : Labels(std::ssize(alias), inner.classes()), alias_(alias.data()), inner_(&inner) {}

  [[nodiscard]] std::unique_ptr<LabelReader> reader(Step horizon, Offset lookups) const override;
  [[nodiscard]] std::vector<std::uint8_t> departures(const Team& team) const override {
    return inner_->departures(team);
  }

 private:
  class Reader;

  const std::int32_t* alias_;
  const Labels* inner_;
};

}  // namespace dynhom
