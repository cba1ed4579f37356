#include "input/id_table.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstddef>
#include <cstring>
#include <memory>
#include <type_traits>
#include <utility>

#include "input/digits.hpp"
#include "support/simd.hpp"

namespace dynhom {
namespace {

constexpr std::int32_t kAbsent = -1;
constexpr Offset kGroup = 64;  // look-ups in flight
constexpr Offset kGrain = 1 << 13;
constexpr Offset kFewestSlots = 64;
constexpr Offset kDirectPerId = 4;  // entries of the array that one id may cost

}  // namespace

inline bool IdTable::is_direct(const IdKey& key) const {
  return key.tail == kNaturalTag && std::cmp_less(key.head, direct_.size());
}

inline IdTable::Slot& IdTable::first_slot(const IdKey& key) const {
  const std::uint64_t hash = mix_bits(key.head + (key.tail * 0xD6E8FEB86659FD93));
  return slots_[static_cast<Offset>(hash >> 1) & (slots_.size() - 1)];
}

// The first slot with the key's tail that `fits`, or else the free one where the key belongs.
template <class Fits>
IdTable::Slot& IdTable::probe(const IdKey& key, const Fits& fits) const {
  Slot* slot = &first_slot(key);
  while (slot->tail != 0 && (slot->tail != key.tail || !fits(*slot))) {
    if (++slot == slots_.end()) slot = slots_.begin();
  }
  return *slot;
}

inline IdTable::Slot& IdTable::slot_of(const IdKey& key) const {
  return probe(key, [&](const Slot& slot) {
    return key.is_long() ? stored_text(slot.head) == key.text : slot.head == key.head;
  });
}

inline std::int32_t IdTable::find(const IdKey& key) const {
  return is_direct(key) ? direct_[static_cast<Offset>(key.head)] : slot_of(key).code;
}

inline std::string_view IdTable::stored_text(std::uint64_t at) const {
  const char* stored = texts_.data() + at;
  return {stored + sizeof(std::uint32_t), load_word<std::uint32_t>(stored)};
}

IdKey IdTable::stored_key(Offset code) const {
  if (kinds_[code] == IdKind::kText) return IdKey(stored_text(values_[code]));
  if (kinds_[code] == IdKind::kNatural) return IdKey(values_[code]);
  return IdKey(static_cast<std::int64_t>(values_[code]));
}

void IdTable::place(const IdKey& key, std::int32_t code) {
  if (is_direct(key)) {
    direct_[static_cast<Offset>(key.head)] = code;
    return;
  }
  slot_of(key) = {key.is_long() ? values_[code] : key.head, key.tail, code};
  ++hashed_;
}

void IdTable::rebuild(Offset slots) {
  slots_ = Buffer<Slot>(slots);
  std::ranges::fill(slots_, Slot{0, 0, kAbsent});
  hashed_ = 0;
  std::array<IdKey, kGroup> keys;
  for (Offset begin = 0; begin < size(); begin += kGroup) {
    const Offset count = std::min(kGroup, size() - begin);
    for (Offset at = 0; at < count; ++at) {
      keys[at] = stored_key(begin + at);
      prefetch(&first_slot(keys[at]));
    }
    for (Offset at = 0; at < count; ++at) place(keys[at], static_cast<std::int32_t>(begin + at));
  }
}

std::uint64_t IdTable::store_text(std::string_view text) {
  require(std::in_range<std::uint32_t>(text.size()), "an id is longer than 4 GiB");
  const auto length = static_cast<std::uint32_t>(text.size());
  const Offset end = text_bytes_ + Offset{sizeof length} + length;
  if (end > texts_.size()) {
    Buffer<char> larger(2 * end);
    std::copy_n(texts_.data(), text_bytes_, larger.data());
    texts_ = std::move(larger);
  }
  std::memcpy(&texts_[text_bytes_], &length, sizeof length);
  std::ranges::copy(text, texts_.data() + text_bytes_ + sizeof length);
  return std::exchange(text_bytes_, end);
}

std::int32_t IdTable::add(const IdKey& key, Offset batch) {
  require(size() < kMaxNodes, "there are more than 2,147,483,647 distinct ids");
  if (key.kind() == IdKind::kNatural && !is_direct(key) &&
      std::cmp_less(key.head, kDirectPerId * (size() + batch))) {
    Buffer<std::int32_t> wider(static_cast<Offset>(std::bit_ceil(key.head + 1)));
    std::fill(std::ranges::copy(direct_, wider.begin()).out, wider.end(), kAbsent);
    direct_ = std::move(wider);
    if (hashed_ > 0) rebuild(slots_.size());
  }
  if (2 * hashed_ >= slots_.size()) rebuild(slots_.size() * (hashed_ < (1 << 19) ? 4 : 2));

  const std::uint64_t value = key.kind() == IdKind::kText ? store_text(key.text) : key.head;
  const auto code = static_cast<std::int32_t>(size());
  values_.resize(kinds_.size());  // they differ only after memory ran out between the two
  values_.push_back(value);
  kinds_.push_back(key.kind());
  place(key, code);
  return code;
}

// Calls visit(row, key) for each of the rows, having fetched what `find` will read.
template <class Ids, class Visit>
void IdTable::visit_keys(const Ids& ids, std::span<const Offset> rows, const Visit& visit) const {
  std::array<IdKey, kGroup> keys;
  for (Offset begin = 0; begin < std::ssize(rows); begin += kGroup) {
    const Offset count = std::min(kGroup, std::ssize(rows) - begin);
    bool any_long = false;
    for (Offset at = 0; at < count; ++at) {
      const IdKey& key = *std::construct_at(&keys[at], ids[rows[begin + at]]);
      any_long |= key.is_long();
      if (is_direct(key)) {
        prefetch(direct_.data() + key.head);
      } else {
        prefetch(&first_slot(key));
      }
    }
    for (Offset at = 0; any_long && at < count; ++at) {
      if (!keys[at].is_long()) continue;
      const Slot& slot = probe(keys[at], [](const Slot&) { return true; });
      if (slot.tail == 0) continue;
      const auto last = static_cast<Offset>(slot.head + keys[at].text.size() + 3);
      prefetch(texts_.data() + slot.head);
      prefetch(texts_.data() + std::min(last, text_bytes_));
    }
    for (Offset at = 0; at < count; ++at) visit(rows[begin + at], keys[at]);
  }
}

template <class Ids>
void IdTable::look_up(const Ids& ids, Offset begin, Offset end, std::int32_t* codes) const {
  std::array<Offset, kGrain> rows;  // NOLINT(*-member-init): filled up to `count`
  std::size_t count = 0;
  const std::span<const std::int32_t> direct = direct_.span();
  for (Offset row = begin; row < end; ++row) {
    if constexpr (std::is_integral_v<std::remove_cvref_t<decltype(ids[row])>>) {
      const auto id = static_cast<std::uint64_t>(ids[row]);
      if (id < direct.size()) {
        codes[row] = direct[id];
        continue;
      }
    }
    rows[count++] = row;
  }
  visit_keys(ids, {rows.data(), count},
             [&](Offset row, const IdKey& key) { codes[row] = find(key); });
}

template <class Ids>
void IdTable::encode(const Ids& ids, std::span<std::int32_t> codes, const Team& team) {
  const auto rows = static_cast<Offset>(ids.size());
  require(rows == std::ssize(codes), "ids and codes differ in length");
  if (slots_.size() == 0) rebuild(kFewestSlots);
  const Offset slab = team.size() == 1 ? kGrain : kGrain * 8 * team.size();
  std::vector<std::vector<Offset>> missing(slab / kGrain);
  team.solo(team.leader()).ranges(rows, slab, [&](Offset first, Offset last, int) {
    team.ranges(last - first, kGrain, [&](Offset begin, Offset end, int) {
      look_up(ids, first + begin, first + end, codes.data());
      std::vector<Offset> absent = std::move(missing[begin / kGrain]);
      for (Offset row = first + begin; row < first + end; ++row) {
        if (codes[row] == kAbsent) absent.push_back(row);
      }
      missing[begin / kGrain] = std::move(absent);
    });
    for (std::vector<Offset>& absent : missing) {
      visit_keys(ids, absent, [&](Offset row, const IdKey& key) {
        const std::int32_t code = find(key);
        codes[row] = code == kAbsent ? add(key, rows) : code;
      });
      absent.clear();
    }
  });
}

void IdTable::truncate(Offset size) {
  require(0 <= size && size <= this->size(), "cannot keep more ids than there are");
  if (size == this->size()) return;
  const auto text = std::find(kinds_.begin() + size, kinds_.end(), IdKind::kText);
  if (text != kinds_.end()) text_bytes_ = static_cast<Offset>(values_[text - kinds_.begin()]);
  kinds_.resize(size);
  values_.resize(size);
  std::ranges::fill(direct_, kAbsent);
  std::ranges::fill(slots_, Slot{0, 0, kAbsent});
  rebuild(slots_.size());
}

void IdTable::spell(std::vector<Offset>& offsets, std::vector<std::uint8_t>& bytes) const {
  offsets.reserve(size() + 1);
  offsets.assign(1, 0);
  bytes.reserve(text_bytes_);
  std::array<char, 20> digits{};
  const auto print = [&](auto value) {
    char* end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
    return std::string_view(digits.data(), end);
  };
  for (Offset code = 0; code < size(); ++code) {
    std::string_view text;
    if (kinds_[code] == IdKind::kText) {
      text = stored_text(values_[code]);
    } else if (kinds_[code] == IdKind::kNatural) {
      text = print(values_[code]);
    } else {
      text = print(static_cast<std::int64_t>(values_[code]));
    }
    bytes.insert(bytes.end(), text.begin(), text.end());
    offsets.push_back(std::ssize(bytes));
  }
}

template void IdTable::encode(const std::span<const std::int32_t>&, std::span<std::int32_t>,
                              const Team&);
template void IdTable::encode(const std::span<const std::int64_t>&, std::span<std::int32_t>,
                              const Team&);
template void IdTable::encode(const std::span<const std::uint64_t>&, std::span<std::int32_t>,
                              const Team&);
template void IdTable::encode(const Texts<std::int32_t>&, std::span<std::int32_t>, const Team&);
template void IdTable::encode(const Texts<std::int64_t>&, std::span<std::int32_t>, const Team&);

}  // namespace dynhom
