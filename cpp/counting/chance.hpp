// Dynamic homophily's sums when neighbours' labels are shuffled. No shuffle is drawn: each labelled
// neighbour of a node is equally likely to be any labelled sender but the node itself.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "propagation/adjacency.hpp"
#include "support/types.hpp"

namespace dynhom {

// For each target class, the expected hits and then what they are divided by. A target of
// kUnknown marks a node that is not scored.
inline std::vector<double> chance_sums(const Adjacency& adjacency, std::span<const Code> now,
                                       std::span<const Code> target, Offset classes, bool pooled) {
  require(std::ssize(now) == adjacency.nodes && target.size() == now.size(),
          "each node needs a label and a target");
  require(0 < classes && classes <= kMaxClasses, "the number of classes is out of range");
  std::vector<std::uint8_t> sends(now.size());
  const Buffer<double> heard(adjacency.nodes);
  for (Offset node = 0; node < adjacency.nodes; ++node) {
    double weight = 0;
    for (Offset at = adjacency.begin[node], end = at + adjacency.degree[node]; at < end; ++at) {
      const Node sender = adjacency.sender[at];
      if (now[sender] == kUnknown) continue;
      sends[sender] = 1;
      weight += adjacency.weighted ? adjacency.weight[at] : 1;
    }
    heard[node] = weight;
  }

  std::vector<Offset> pool(classes + 1);  // the first counts nodes with no label, which is none
  Offset senders = 0;
  for (Offset node = 0; node < adjacency.nodes; ++node) {
    pool.at(now[node] + 1) += sends[node];
    senders += sends[node];
  }

  std::vector<double> sums(2 * classes);
  for (Offset node = 0; node < adjacency.nodes; ++node) {
    const Code code = target[node];
    if (code == kUnknown) continue;
    require(0 <= code && code < classes, "a target is out of range");
    const int stays = static_cast<int>(now[node] == code);
    const double share = static_cast<double>(pool[code + 1] - (stays & sends[node])) /
                         static_cast<double>(std::max<Offset>(senders - sends[node], 1));
    const double hits = stays + (heard[node] * share);
    const double whole = static_cast<int>(now[node] != kUnknown) + heard[node];
    sums[code] += pooled ? hits : hits / whole;
    sums[classes + code] += pooled ? whole : 1;
  }
  return sums;
}

}  // namespace dynhom
