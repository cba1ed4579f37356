// Sorts one row of the adjacency by sender, with its weights if it has any.
// In a short row each entry's place is the count of entries before it, which vector compares find
// with no branch on the data. A long row gets a radix sort.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "support/buffer.hpp"
#include "support/counting_sort.hpp"
#include "support/team.hpp"
#include "support/types.hpp"

namespace dynhom {

class RowSorter {
 public:
  static constexpr int kLanes = 16;  // this many senders past a row's end must be readable
  static constexpr int kShortRow = 128;

  // Writes the sorted row to `sender_out` and `weight_out`. `weight` may be null.
  static void sort_short(const Node* sender, const double* weight, Offset length, Node* sender_out,
                         double* weight_out) {
    const auto size = static_cast<int>(length);
    if (size <= 2 && weight == nullptr) {
      sender_out[0] = std::min(sender[0], sender[size - 1]);
      sender_out[size - 1] = std::max(sender[0], sender[size - 1]);
      return;
    }
    for (int first = 0; first < size; first += kLanes) {
      const Node* own = sender + first;
      std::array<std::int32_t, kLanes> place{};
      for (int other = 0; other < size; ++other) {
        const auto rival = static_cast<std::int32_t>(sender[other]);
#pragma omp simd
        for (int lane = 0; lane < kLanes; ++lane) {
          // Of equal senders, the earlier comes first.
          place[lane] +=
              static_cast<std::int32_t>(rival - static_cast<std::int32_t>(other < first + lane) <
                                        static_cast<std::int32_t>(own[lane]));
        }
      }
      for (int lane = 0; lane < std::min(kLanes, size - first); ++lane) {
        sender_out[place[lane]] = own[lane];
        if (weight != nullptr) weight_out[place[lane]] = weight[first + lane];
      }
    }
  }

  void sort_long(const Team& team, Offset nodes, const Node* sender, const double* weight,
                 Offset size, Node* sender_out, double* weight_out) {
    Entry* entry = entries_.reset(size);
    for (Offset at = 0; at < size; ++at) entry[at] = {sender[at], static_cast<Node>(at)};
    sort_by_node(team, entries_, spare_, nodes, [](Entry own) { return own.sender; });
    entry = entries_.data();
    for (Offset at = 0; at < size; ++at) {
      sender_out[at] = entry[at].sender;
      if (weight != nullptr) weight_out[at] = weight[entry[at].from];
    }
  }

 private:
  struct Entry {
    Node sender;
    Node from;
  };

  Buffer<Entry> entries_;
  Buffer<Entry> spare_;
};

}  // namespace dynhom
