// Numbers the distinct ids of a stream in the order in which they first appear.
//
// An id is an integer or text, and the usual digits of an integer are that integer. Small integers
// index an array. The rest go in an open hash table whose slots hold short ids whole, so a look-up
// touches one cache line, fetched ahead. All threads look a slab up; one then adds what was
// missing.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "input/id_key.hpp"
#include "input/texts.hpp"
#include "support/buffer.hpp"
#include "support/team.hpp"
#include "support/types.hpp"

namespace dynhom {

class IdTable {
 public:
  // Ids is a span of int32, int64 or uint64, or Texts.
  template <class Ids>
  void encode(const Ids& ids, std::span<std::int32_t> codes, const Team& team);

  // Forgets all but the first `size` ids.
  void truncate(Offset size);

  [[nodiscard]] Offset size() const { return std::ssize(kinds_); }
  [[nodiscard]] std::span<const IdKind> kinds() const { return kinds_; }
  // The bits of each integer id.
  [[nodiscard]] std::span<const std::uint64_t> values() const { return values_; }
  // Every id as text, in Arrow's layout.
  void spell(std::vector<Offset>& offsets, std::vector<std::uint8_t>& bytes) const;

 private:
  struct Slot {
    std::uint64_t head;  // the integer, the text's first bytes, or where long text is stored
    std::uint32_t tail;  // a tag, with three more bytes of the text or of its hash; 0 if free
    std::int32_t code;
  };

  template <class Ids, class Visit>
  void visit_keys(const Ids& ids, std::span<const Offset> rows, const Visit& visit) const;
  template <class Ids>
  void look_up(const Ids& ids, Offset begin, Offset end, std::int32_t* codes) const;

  [[nodiscard]] bool is_direct(const IdKey& key) const;
  [[nodiscard]] Slot& first_slot(const IdKey& key) const;
  template <class Fits>
  [[nodiscard]] Slot& probe(const IdKey& key, const Fits& fits) const;
  [[nodiscard]] Slot& slot_of(const IdKey& key) const;
  [[nodiscard]] std::int32_t find(const IdKey& key) const;
  [[nodiscard]] std::string_view stored_text(std::uint64_t at) const;
  [[nodiscard]] IdKey stored_key(Offset code) const;
  std::uint64_t store_text(std::string_view text);
  std::int32_t add(const IdKey& key, Offset batch);
  void place(const IdKey& key, std::int32_t code);
  void rebuild(Offset slots);

  std::vector<IdKind> kinds_;
  std::vector<std::uint64_t, Allocator<std::uint64_t>> values_;  // for text, where it is stored
  Buffer<char> texts_;                                           // each preceded by its length
  Offset text_bytes_ = 0;
  Buffer<std::int32_t> direct_;
  Buffer<Slot> slots_;
  Offset hashed_ = 0;
};

}  // namespace dynhom
