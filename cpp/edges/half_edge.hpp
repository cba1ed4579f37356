// A half-edge as one item: its receiver's place in a block, above its sender's bits.
#pragma once

#include <type_traits>

#include "support/simd.hpp"
#include "support/types.hpp"

namespace dynhom {

#pragma pack(push, 4)
template <class Key>
struct WeightedKey {
  Key key;
  double weight;
};
#pragma pack(pop)

template <class Key, bool Weighted>
struct Packing {
  using Item = std::conditional_t<Weighted, WeightedKey<Key>, Key>;

  int slot_bits;
  int sender_bits;

  [[nodiscard]] Node block_of(Node receiver) const { return receiver >> slot_bits; }

  [[nodiscard]] Key key(Node receiver, Node sender) const {
    return (Key{receiver & ((Node{1} << slot_bits) - 1)} << sender_bits) | sender;
  }

  [[nodiscard]] Node slot(Key key) const { return static_cast<Node>(key >> sender_bits); }

  [[nodiscard]] Node sender(Key key) const {
    return static_cast<Node>(key) & ((Node{1} << sender_bits) - 1);
  }

  static Item item(Key key, const double* weight, Offset at) {
    if constexpr (Weighted) {
      return {key, weight[at]};
    } else {
      return key;
    }
  }

  void unpack(const Item* items, Offset size, Node* slots, Node* senders, double* weights) const {
    vectorized([=, *this] {
      for (Offset at = 0; at < size; ++at) {
        Key own;
        if constexpr (Weighted) {
          own = items[at].key;
          weights[at] = items[at].weight;
        } else {
          own = items[at];
        }
        slots[at] = slot(own);
        senders[at] = sender(own);
      }
    });
  }
};

}  // namespace dynhom
