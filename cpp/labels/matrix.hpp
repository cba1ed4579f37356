// Labels as a matrix of bytes, one row for each step, read in place through a table of codes.
// Any byte maps to a class or to unknown, so a caller who changes the matrix cannot break a kernel.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "labels/labels.hpp"

namespace dynhom {

class LabelMatrix final : public Labels {
 public:
  // With `timeless`, the one row holds at every step.
  LabelMatrix(std::span<const std::uint8_t> bytes, Offset nodes, Offset classes,
              std::span<const Code> code_of_byte, bool timeless);

  [[nodiscard]] std::unique_ptr<LabelReader> reader(Step horizon, Offset lookups) const override;
  [[nodiscard]] std::vector<std::uint8_t> departures(const Team& team) const override;

 private:
  class Reader;

  void read(Step row, const NodeRun& nodes, Code* codes) const;

  const std::uint8_t* bytes_;
  Step rows_;
  bool timeless_;
  std::array<Code, 256> code_of_{};
  bool bytes_are_codes_ = true;
};

}  // namespace dynhom
