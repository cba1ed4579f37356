// Finds equal keys, exactly, with a hash table that is never probed and never cleared.
// Every key writes its own position to its slot, and then reads back the winner. If the winner has
// the same key, it stands for all of its copies. If not, all of the copies lost alike, and they go
// to another round with another hash. Neither pass branches on the data.
#pragma once

#include <cstdint>

#include "support/buffer.hpp"
#include "support/types.hpp"

namespace dynhom {

template <class Key>
class Matcher {
 public:
  // Keeps one copy of each key, in no particular order.
  void distinct(Buffer<Key>& keys);

  // For each key, the position of the copy that stands for it. The keys lie below `limit`.
  void representatives(const Buffer<Key>& keys, Offset limit, Buffer<Node>& chosen);

 private:
  // For each key, the position of the key that won its slot.
  const std::uint32_t* hold_round(const Key* keys, Offset size, int round);

  Buffer<std::uint16_t> short_table_;
  Buffer<std::uint32_t> long_table_;
  Buffer<std::uint32_t> winners_;
  Buffer<Key> kept_;
  Buffer<Key> losers_;
  Buffer<Node> places_;
  Buffer<Node> loser_places_;
};

extern template class Matcher<std::uint32_t>;
extern template class Matcher<std::uint64_t>;

}  // namespace dynhom
