// Steps of a planted graph. Nodes are kept in a list with the negative half first, so that drawing
// a neighbour of a given class is one look-up.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>

#include "simulate/random.hpp"
#include "support/buffer.hpp"
#include "support/simd.hpp"
#include "support/team.hpp"

namespace dynhom {

// One value for each step: the share of labels that flip, and how often a neighbour's label is the
// node's next one.
struct Plan {
  Offset nodes;
  Offset degree;
  std::span<const double> flip;
  std::span<const double> agree_pos;
  std::span<const double> agree_neg;
  std::uint64_t key;
};

struct Planted {
  Buffer<std::int32_t> src;
  Buffer<std::int32_t> dst;
  Buffer<std::int8_t> labels;
};

// Moves a random `count` of the members to the front.
inline void choose(std::span<std::int32_t> members, Offset count, std::uint64_t key) {
  for (Offset at = 0; at < count; ++at)
    std::swap(members[at], members[at + below(std::ssize(members) - at, key, at)]);
}

inline Planted plant(const Team& team, const Plan& plan) {
  const Offset nodes = plan.nodes;
  const Offset degree = plan.degree;
  const Offset steps = std::ssize(plan.flip);
  const Offset half = nodes / 2;
  Planted out{Buffer<std::int32_t>(steps * nodes * degree),
              Buffer<std::int32_t>(steps * nodes * degree),
              Buffer<std::int8_t>((steps + 1) * nodes)};
  const Buffer<std::int32_t> by_class(nodes);
  const auto negatives = by_class.span().first(half);
  const auto positives = by_class.span().subspan(half);
  std::uint64_t keys = 0;
  const auto next_key = [&] { return random_bits(plan.key, ++keys); };
  std::iota(by_class.begin(), by_class.end(), 0);
  choose(by_class.span(), half, next_key());
  for (Offset at = 0; at < nodes; ++at)
    out.labels[by_class[at]] = static_cast<std::int8_t>(at >= half);

  team.solo(team.leader()).each(steps, [&](Offset step, int) {
    const Offset movers =
        std::clamp<Offset>(std::llround(plan.flip[step] * static_cast<double>(half)), 0, half);
    choose(negatives, movers, next_key());
    choose(positives, movers, next_key());
    std::int8_t* next = out.labels.data() + ((step + 1) * nodes);
    std::copy_n(next - nodes, nodes, next);
    for (Offset at = 0; at < movers; ++at) {
      next[negatives[at]] = 1;
      next[positives[at]] = 0;
    }
    std::int32_t* src = out.src.data() + (step * nodes * degree);
    std::int32_t* dst = out.dst.data() + (step * nodes * degree);
    const std::uint64_t key = next_key();
    const double if_positive = plan.agree_pos[step];
    const double if_negative = 1 - plan.agree_neg[step];
    team.ranges(nodes, ceil_div(1 << 15, degree), [&](Offset first, Offset last, int) {
      vectorized([=, members = by_class.data()] {
        for (Offset node = first; node < last; ++node) {
          std::fill_n(dst + (node * degree), degree, static_cast<std::int32_t>(node));
          std::fill_n(src + (node * degree), degree, next[node]);
        }
        for (Offset edge = first * degree; edge < last * degree; ++edge) {
          const auto positive = static_cast<Offset>(uniform(key, 2 * edge) <
                                                    (src[edge] != 0 ? if_positive : if_negative));
          const Offset size = half + (positive & nodes);
          src[edge] =
              static_cast<std::int32_t>((-positive & half) + below(size, key, (2 * edge) + 1));
        }
        for (Offset edge = first * degree; edge < last * degree; ++edge)
          src[edge] = members[src[edge]];
      });
    });
    std::swap_ranges(negatives.begin(), negatives.begin() + movers, positives.begin());
  });
  return out;
}

}  // namespace dynhom
