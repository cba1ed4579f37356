#include "labels/matrix.hpp"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <mutex>

#include "support/simd.hpp"

namespace dynhom {

class LabelMatrix::Reader final : public LabelReader {
 public:
  Reader(const LabelMatrix& matrix, Step horizon) : matrix_(&matrix), horizon_(horizon) {}

  // Reading a row in order is several times faster than missing most of its cache lines.
  void warm(Step row, Offset lookups) const override {
    const Offset nodes = matrix_->nodes();
    if (matrix_->timeless_ || nodes > std::min(kFitsCache, 64 * lookups)) return;
    for (const Step own : {row, row + horizon_}) {
      if (own >= matrix_->rows_) return;
      // A processor may drop so many prefetches, but not reads.
      const volatile std::uint8_t* bytes = matrix_->bytes_ + (own * nodes);
      for (Offset at = 0; at < nodes; at += 64) static_cast<void>(bytes[at]);
    }
  }

  void now(Step row, const NodeRun& nodes, Code* codes) const override {
    matrix_->read(row, nodes, codes);
  }

  void look_ahead(Step row, const NodeRun& nodes, const Outlook& out) const override {
    matrix_->read(row, nodes, out.now);
    matrix_->read(row + horizon_, nodes, out.next);
    std::fill_n(out.recorded, nodes.size, static_cast<std::uint8_t>(!matrix_->timeless_));
  }

 private:
  static constexpr Offset kFitsCache = 1 << 19;

  const LabelMatrix* matrix_;
  Step horizon_;
};

LabelMatrix::LabelMatrix(std::span<const std::uint8_t> bytes, Offset nodes, Offset classes,
                         std::span<const Code> code_of_byte, bool timeless)
    : Labels(nodes, classes),
      bytes_(bytes.data()),
      rows_(nodes == 0 ? 0 : std::ssize(bytes) / nodes),
      timeless_(timeless) {
  require(code_of_byte.size() == code_of_.size(), "each byte needs a code");
  for (int byte = 0; byte < 256; ++byte) {
    const Code code = code_of_byte[byte];
    require(kUnknown <= code && code < classes, "a label's code is out of range");
    code_of_[byte] = code;
    bytes_are_codes_ = bytes_are_codes_ && code == (byte < classes ? byte : kUnknown);
  }
}

std::unique_ptr<LabelReader> LabelMatrix::reader(Step horizon, Offset /*lookups*/) const {
  return std::make_unique<Reader>(*this, horizon);
}

void LabelMatrix::read(Step row, const NodeRun& nodes, Code* codes) const {
  const Step stored = timeless_ ? 0 : row;
  const Offset size = nodes.size;
  if (stored >= rows_) {
    std::fill_n(codes, size, kUnknown);
    return;
  }
  const std::uint8_t* bytes = bytes_ + (stored * this->nodes());
  if (const Node* listed = nodes.listed; listed != nullptr) {
    // With nothing else in the loop, the processor overlaps the most cache misses.
    for (Offset at = 0; at < size; ++at) codes[at] = bytes[listed[at]];
  } else {
    vectorized([=, first = bytes + nodes.first] { std::copy_n(first, size, codes); });
  }
  if (bytes_are_codes_) {
    vectorized([=, known = static_cast<Code>(classes())] {
      for (Offset at = 0; at < size; ++at) codes[at] = codes[at] < known ? codes[at] : kUnknown;
    });
  } else {
    for (Offset at = 0; at < size; ++at) codes[at] = code_of_[codes[at]];
  }
}

std::vector<std::uint8_t> LabelMatrix::departures(const Team& team) const {
  constexpr Offset kColumns = 4096;
  constexpr Offset kWord = 16;
  std::vector<std::uint8_t> left(static_cast<std::size_t>(classes()));
  std::mutex turn;
  std::atomic<bool> all_left = false;
  team.ranges(rows_ > 1 ? nodes() : 0, kColumns, [&](Offset begin, Offset end, int) {
    if (const std::scoped_lock held(turn); std::ranges::count(left, 0) == 0) return;
    if (all_left) return;
    std::vector<std::uint8_t> found(left.size());
    std::array<Code, kColumns> last_known;
    read(0, {.first = static_cast<Node>(begin), .size = end - begin}, last_known.data());
    for (Step row = 1; row < rows_; ++row) {
      const std::uint8_t* bytes = bytes_ + (row * nodes());
      for (Offset word = begin; word < end; word += kWord) {
        if (word + kWord <= end && std::memcmp(bytes + word, bytes + word - nodes(), kWord) == 0)
          continue;
        for (Offset node = word; node < std::min(end, word + kWord); ++node) {
          const Code code = code_of_[bytes[node]];
          Code& last = last_known[node - begin];
          if (code == kUnknown || code == last) continue;
          if (last != kUnknown) found[last] = 1;
          last = code;
        }
      }
    }
    const std::scoped_lock held(turn);
    for (Offset code = 0; code < classes(); ++code) left[code] |= found[code];
    all_left = std::ranges::find(left, 0) == left.end();
  });
  return left;
}

}  // namespace dynhom
