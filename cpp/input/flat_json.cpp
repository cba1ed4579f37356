#include "input/flat_json.hpp"

#include <algorithm>
#include <charconv>
#include <cstddef>

namespace dynhom {
namespace {

constexpr std::size_t kExactDigits = 18;

class Cursor {
 public:
  explicit Cursor(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  [[nodiscard]] bool done() const { return at_ == end_; }

  // Passes white space, and then the mark if that comes next.
  bool take(char mark) {
    while (next() == ' ' || next() == '\t' || next() == '\r') ++at_;
    return skip(mark);
  }

  bool string(std::string_view& text) {
    if (!take('"')) return false;
    const char* begin = at_;
    while (static_cast<unsigned char>(next()) >= ' ' && next() != '"' && next() != '\\') ++at_;
    text = {begin, at_};
    return skip('"');
  }

  JsonKind value(std::string_view& text) {
    const bool negative = take('-');
    if (!negative && next() == '"') return string(text) ? kString : kNoValue;
    const char* begin = at_ - static_cast<int>(negative);
    JsonKind kind = kInteger;
    if (skip('0') || digits()) {
      const char* whole = at_;
      if (skip('.') && !digits()) return kNoValue;
      if (skip('e') || skip('E')) {
        if (!skip('+')) skip('-');
        if (!digits()) return kNoValue;
      }
      if (at_ != whole) kind = kDecimal;
    } else {
      while ('a' <= next() && next() <= 'z') ++at_;
      kind = kWord;
    }
    text = {begin, at_};
    if (kind == kWord && text != "null" && text != "true" && text != "false") return kNoValue;
    return kind == kInteger && (text.size() > kExactDigits + 1 || text == "-0") ? kNoValue : kind;
  }

 private:
  [[nodiscard]] char next() const { return done() ? '\0' : *at_; }

  bool skip(char mark) {
    if (next() != mark) return false;
    ++at_;
    return true;
  }

  bool digits() {
    const char* begin = at_;
    while ('0' <= next() && next() <= '9') ++at_;
    return at_ != begin;
  }

  const char* at_;
  const char* end_;
};

bool read_object(Cursor& cursor, std::span<const std::string> keys, std::size_t row,
                 std::vector<JsonColumn>& columns) {
  for (bool more = cursor.take('{'); more; more = cursor.take(',')) {
    std::string_view key;
    std::string_view text;
    if (!cursor.string(key) || !cursor.take(':')) return false;
    const JsonKind kind = cursor.value(text);
    if (kind == kNoValue) return false;
    if (const auto found = std::ranges::find(keys, key); found != keys.end()) {
      JsonColumn& column = columns[found - keys.begin()];
      if (column.kind[row] != kNoValue) return false;
      column.kind[row] = kind;
      column.text.insert(column.text.end(), text.begin(), text.end());
      if (kind == kInteger &&
          std::from_chars(text.data(), text.data() + text.size(), column.integer[row]).ec !=
              std::errc{})
        return false;
    }
    if (cursor.take('}')) return cursor.take('\n') || cursor.done();
  }
  return false;
}

}  // namespace

std::optional<std::vector<JsonColumn>> split_flat_json(std::string_view lines,
                                                       std::span<const std::string> keys) {
  const auto most = static_cast<std::size_t>(std::ranges::count(lines, '\n') + 1);
  std::vector<JsonColumn> columns(keys.size());
  for (JsonColumn& column : columns) {
    column.kind.resize(most);
    column.integer.resize(most);
    column.offsets.reserve(most + 1);
  }
  std::size_t rows = 0;
  for (Cursor cursor(lines); !cursor.done();) {
    if (cursor.take('\n') || cursor.done()) continue;
    if (!read_object(cursor, keys, rows++, columns)) return std::nullopt;
    for (JsonColumn& column : columns) column.offsets.push_back(std::ssize(column.text));
  }
  for (JsonColumn& column : columns) {
    column.kind.resize(rows);
    column.integer.resize(rows);
  }
  return columns;
}

}  // namespace dynhom
