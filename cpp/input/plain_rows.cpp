#include "input/plain_rows.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>
#include <string_view>
#include <utility>

#include "input/digits.hpp"
#include "support/simd.hpp"

namespace dynhom {
namespace {

enum class Outcome : std::uint8_t { kDone, kNotPlain, kFoundText };

// Where one column's cells go. With no values it is skipped; with no text it is of integers.
struct Sink {
  std::int64_t* values = nullptr;
  std::uint8_t* text = nullptr;
};

// The lowest set bit marks the first byte that is less than `limit`.
std::uint64_t bytes_below(std::uint64_t word, std::uint8_t limit) {
  return (word - (kEachByte * limit)) & ~word & (kEachByte * 0x80);
}

// Every method stops at a line feed, and the block ends with one.
class Splitter {
 public:
  Splitter(const char* begin, const char* end, char separator)
      : at_(begin), end_(end), separator_(separator) {}

  Outcome split(std::span<const Sink> sinks) {
    for (rows_ = 0; at_ < end_;) {
      if (*at_ < '0' || *at_ == separator_) {
        if (skip_blank_line()) continue;
        if (at_comment()) return Outcome::kNotPlain;
      }
      for (column_ = 0; column_ < sinks.size(); ++column_) {
        const Sink sink = sinks[column_];
        const bool last = column_ + 1 == sinks.size();
        if (!open_cell()) return Outcome::kNotPlain;
        if (sink.values != nullptr && sink.text == nullptr) {
          if (!read_integer(sink.values[rows_]) || !close_cell(last)) return Outcome::kFoundText;
          continue;
        }
        const std::string_view cell = read_text();
        if (!close_cell(last)) return Outcome::kNotPlain;
        if (sink.values != nullptr) store(cell, sink);
      }
      ++rows_;
    }
    return Outcome::kDone;
  }

  [[nodiscard]] Offset rows() const { return rows_; }
  [[nodiscard]] std::size_t column() const { return column_; }

 private:
  [[nodiscard]] bool by_spaces() const { return separator_ == ' '; }
  [[nodiscard]] bool is_padding(char byte) const {
    return byte == ' ' || (byte == '\t' && separator_ != '\t');
  }

  bool skip_blank_line() {
    const char* at = at_;
    while (*at == ' ' || *at == '\t' || *at == separator_ || (*at == '"' && at[1] == '"')) {
      at += *at == '"' ? 2 : 1;
    }
    at += *at == '\r' ? 1 : 0;
    if (*at != '\n') return false;
    at_ = at + 1;
    return true;
  }

  [[nodiscard]] bool at_comment() const {
    const char* at = at_;
    while (*at == ' ' || *at == '\t') ++at;
    return (*at == '#' || *at == '%') && (by_spaces() || at[1] <= '%');
  }

  // False if white space runs to the end of the line, where a cell should be.
  bool open_cell() {
    quoted_ = false;
    if (*at_ > '"') return true;
    while (is_padding(*at_)) ++at_;
    quoted_ = *at_ == '"';
    at_ += quoted_ ? 1 : 0;
    return !by_spaces() || (*at_ != '\n' && *at_ != '\r');
  }

  bool close_cell(bool last) {
    if (quoted_) {
      if (*at_ != '"') return false;
      ++at_;
    }
    const char mark = last ? '\n' : separator_;
    if (*at_ != mark) {
      const char* cell_end = at_;
      while (is_padding(*at_)) ++at_;
      if (by_spaces() && !last) return at_ != cell_end;
      at_ += last && *at_ == '\r' ? 1 : 0;
      if (*at_ != mark) return false;
    }
    ++at_;
    return true;
  }

  bool read_integer(std::int64_t& integer) {
    const bool negative = *at_ == '-';
    const char* first = at_ + (negative ? 1 : 0);
    std::uint64_t value = 0;
    at_ = read_digits(first, value);
    const auto digits = at_ - first;
    integer = static_cast<std::int64_t>(negative ? 0 - value : value);
    if (*first == '0') return digits == 1 && !negative;
    return digits >= 1 && digits <= 19 && value >> 63 == 0;
  }

  // Stops at any control character too, which close_cell then refuses.
  std::string_view read_text() {
    const char* begin = at_;
    const std::uint64_t marks = kEachByte * static_cast<std::uint8_t>(quoted_ ? '"' : separator_);
    while (true) {
      const std::uint64_t word = load_word(at_);
      const std::uint64_t stops = bytes_below(word, ' ') | bytes_below(word ^ marks, 1);
      if (stops != 0) {
        at_ += std::countr_zero(stops) / 8;
        break;
      }
      at_ += 8;
    }
    const char* end = at_;
    while (begin < end && *begin == ' ') ++begin;
    while (begin < end && end[-1] == ' ') --end;
    return {begin, end};
  }

  void store(std::string_view cell, Sink sink) const {
    std::uint8_t* to = sink.text + sink.values[rows_];
    if (cell.size() <= kRowPadding) {
      std::memcpy(to, cell.data(), kRowPadding);  // a fixed size needs no call
    } else {
      std::memcpy(to, cell.data(), cell.size());
    }
    sink.values[rows_ + 1] = sink.values[rows_] + std::ssize(cell);
  }

  const char* at_;
  const char* end_;
  char separator_;
  bool quoted_ = false;
  Offset rows_ = 0;
  std::size_t column_ = 0;
};

}  // namespace

std::optional<std::vector<PlainColumn>> split_plain_rows(std::span<const char> block, Offset end,
                                                         char separator, Offset width,
                                                         std::span<const Offset> wanted) {
  require(0 < end && end <= std::ssize(block) - kRowPadding && block[end - 1] == '\n',
          "rows must end with a line feed and padding");
  require(std::string_view(" \t,;|").find(separator) != std::string_view::npos,
          "that separator is not known");
  require(std::in_range<std::uint32_t>(end), "the block is too long");
  require(width > 0, "rows must have cells");
  if (width > end) return std::nullopt;
  const char* begin = block.data();
  const Offset lines = vectorized([=] {
    std::uint32_t count = 0;  // narrow, for wider vectors
    for (Offset at = 0; at < end; ++at) count += begin[at] == '\n' ? 1 : 0;
    return count;
  });

  std::vector<PlainColumn> columns(wanted.size());
  std::vector<Sink> sinks(width);
  for (std::size_t nth = 0; nth < wanted.size(); ++nth) {
    require(0 <= wanted[nth] && wanted[nth] < width && sinks[wanted[nth]].values == nullptr,
            "each wanted column must exist, and be wanted once");
    sinks[wanted[nth]].values = columns[nth].values.reset(lines + 1);
  }
  while (true) {
    Splitter splitter(begin, begin + end, separator);
    const Outcome outcome = splitter.split(sinks);
    if (outcome == Outcome::kNotPlain) return std::nullopt;
    if (outcome == Outcome::kDone) {
      for (PlainColumn& column : columns) {
        column.values.truncate(splitter.rows() + (column.is_text ? 1 : 0));
        if (column.is_text) column.text.truncate(column.values[splitter.rows()]);
      }
      return columns;
    }
    // Start again with that column as text. This nearly always happens in the first row.
    const auto position = static_cast<Offset>(splitter.column());
    PlainColumn& column = columns[std::ranges::find(wanted, position) - wanted.begin()];
    column.is_text = true;
    sinks[position].text = column.text.reset(end + kRowPadding);
    for (const PlainColumn& each : columns) each.values[0] = 0;
  }
}

}  // namespace dynhom
