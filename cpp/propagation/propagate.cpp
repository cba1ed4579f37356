#include "propagation/propagate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>

#include "support/simd.hpp"

namespace dynhom {
namespace {

constexpr Offset kBlockRows = 1 << 12;
constexpr Offset kRowsPerTask = 1 << 15;
constexpr Offset kRun = 256;  // a hub is summed in runs, or float32 would lose its small terms

double row_weight(const Adjacency& adjacency, Offset node, bool self_loops) {
  double total = adjacency.degree[node];
  if (adjacency.weighted) {
    total = 0;
    const double* row = adjacency.weight.data() + adjacency.begin[node];
    for (Offset at = 0; at < adjacency.degree[node]; ++at) total += row[at];
  }
  return total + static_cast<double>(self_loops);
}

// One layer of mean aggregation.
template <class Real, bool Weighted>
struct Averager {
  const Adjacency* adjacency;
  const Real* in;
  Real* out;
  Offset width;
  bool self_loops;

  static void fetch_row(const Real* row, Offset size) {
    constexpr Offset kLine = 64 / sizeof(Real);
    if (size == kLine) {
      prefetch<2>(row);
      return;
    }
    for (Offset at = 0; at < size; at += kLine) prefetch(row + at);
    if (size > 2) prefetch(row + size - 1);
  }

  // Columns are taken Tile at a time, in registers. The first tile prefetches for the others.
  template <int Tile>
  void average_tile(Offset node, Offset column, Offset stride, double total) const {
    constexpr Offset kAhead = Tile * sizeof(Real) > 64 ? 16 : 48;
    const Offset first = adjacency->begin[node];
    const Offset last = first + adjacency->degree[node];
    const Node* sender = adjacency->sender.data();
    // Weights are scaled first, since a float32 cannot hold every one of them.
    const double scale = Weighted && total > 0 ? 1 / total : 1;
    std::array<Real, Tile> sum{};
    for (Offset run = first; run < last; run += kRun) {
      std::array<Real, Tile> part{};
      const Offset end = std::min(last, run + kRun);
      for (Offset at = run; at < end; ++at) {
        if (column == 0) fetch_row(in + (sender[at + kAhead] * stride), stride);
        const Real* row = in + (sender[at] * stride) + column;
        const Real factor = Weighted ? static_cast<Real>(adjacency->weight[at] * scale) : 1;
#pragma omp simd
        for (int lane = 0; lane < Tile; ++lane) part[lane] += factor * row[lane];
      }
#pragma omp simd
      for (int lane = 0; lane < Tile; ++lane) sum[lane] += part[lane];
    }
    const Offset own = (node * stride) + column;
    if (self_loops) {
#pragma omp simd
      for (int lane = 0; lane < Tile; ++lane)
        sum[lane] += static_cast<Real>(scale) * in[own + lane];
    }
    // Dividing keeps ties: 1/3 and 3/9 are one number, but 1 * (1/3) and 3 * (1/9) need not be.
    const Real divisor = Weighted || total == 0 ? 1 : static_cast<Real>(total);
#pragma omp simd
    for (int lane = 0; lane < Tile; ++lane) out[own + lane] = sum[lane] / divisor;
  }

  template <int Tile>
  void average_columns(Offset node, Offset column, double total) const {
    for (; column + Tile <= width; column += Tile) average_tile<Tile>(node, column, width, total);
    if constexpr (Tile > 1) {
      if (column < width) average_columns<Tile / 2>(node, column, total);
    }
  }

  // Width is the number of columns if that is known at compile time, and otherwise 0.
  template <int Width>
  void average_rows(Offset begin, Offset end) const {
    vectorized([*this, begin, end] {
      for (Offset nth = begin; nth < end; ++nth) {
        const Offset node = adjacency->order[nth];
        if constexpr (Width == 0 || Width > 4) {
          fetch_row(in + (adjacency->order[std::min(nth + 4, end - 1)] * width), width);
        } else if (const Offset later = nth + kBlockRows;
                   nth % 4 == 0 && later < adjacency->nodes) {
          // The order hops about within a block, which the processor cannot foresee.
          prefetch<2>(&adjacency->begin[later]);
          prefetch<2>(&adjacency->degree[later]);
          prefetch<2>(in + (later * Width));
          prefetch<2>(out + (later * Width));
        }
        const double total = Weighted ? row_weight(*adjacency, node, self_loops)
                                      : adjacency->degree[node] + static_cast<double>(self_loops);
        if constexpr (Width > 0) {
          average_tile<Width>(node, 0, Width, total);
        } else {
          average_columns<256 / sizeof(Real)>(node, 0, total);
        }
      }
    });
  }

  void run(const Team& team) const {
    const Offset grain = std::clamp<Offset>(adjacency->nodes / (Offset{8} * team.size()), 256,
                                            std::max<Offset>(256, kRowsPerTask / width));
    team.ranges(adjacency->nodes, grain, [this](Offset begin, Offset end, int) {
      switch (width) {
        case 1:
          return average_rows<1>(begin, end);
        case 2:
          return average_rows<2>(begin, end);
        case 3:
          return average_rows<3>(begin, end);
        case 4:
          return average_rows<4>(begin, end);
        case 16:
          return average_rows<16>(begin, end);
        case 64:
          return average_rows<64>(begin, end);
        default:
          return average_rows<0>(begin, end);
      }
    });
  }
};

// For each node, the square root of its row's weight.
Buffer<double> roots_of(const Team& team, const Adjacency& adjacency, bool self_loops) {
  Buffer<double> roots(adjacency.nodes);
  team.ranges(adjacency.nodes, kRowsPerTask, [&](Offset begin, Offset end, int) {
    for (Offset node = begin; node < end; ++node)
      roots[node] = std::sqrt(row_weight(adjacency, node, self_loops));
  });
  return roots;
}

// Multiplies each node's row by factor_of(its root).
template <class Real, class FactorOf>
void scale_rows(const Team& team, const Buffer<double>& roots, Offset width, const Real* in,
                Real* out, const FactorOf& factor_of) {
  const Offset grain = std::max<Offset>(1, (1 << 16) / width);
  team.ranges(roots.size(), grain, [&](Offset begin, Offset end, int) {
    for (Offset node = begin; node < end; ++node) {
      const auto factor = static_cast<Real>(factor_of(roots[node]));
      for (Offset at = node * width; at < (node + 1) * width; ++at) out[at] = in[at] * factor;
    }
  });
}

}  // namespace

template <class Real>
Buffer<Real> propagate(const Team& team, const Adjacency& adjacency, std::span<const Real> features,
                       Offset width, const Layers& layers) {
  const Offset nodes = adjacency.nodes;
  const Offset size = std::ssize(features);
  require(width >= 1 && width <= kMaxNodes && size == nodes * width,
          "the features need one row for each node");
  require(layers.count >= 0 && layers.count <= 1'000'000, "the number of layers is out of range");
  Buffer<Real> result(layers.keep_all ? (layers.count + 1) * size : size);
  const auto copy_input = [&](Real* to) {
    team.ranges(size, 1 << 18, [&](Offset begin, Offset end, int) {
      std::copy(features.data() + begin, features.data() + end, to + begin);
    });
  };
  if (layers.keep_all || layers.count == 0) copy_input(result.data());
  if (layers.count == 0) return result;

  // Two buffers take turns, such that the last layer lands in the result.
  const Buffer<Real> spare(size);
  const auto place_of = [&](Offset depth) {
    if (layers.keep_all) return depth == 0 ? spare.data() : result.data() + (depth * size);
    return (layers.count - depth) % 2 == 0 ? result.data() : spare.data();
  };
  // (D^-1/2 A D^-1/2)^l is D^1/2 (D^-1 A)^l D^-1/2, so symmetric layers are mean layers, rescaled.
  const auto roots =
      layers.symmetric ? roots_of(team, adjacency, layers.self_loops) : Buffer<double>();
  const Real* in = layers.keep_all ? result.data() : features.data();
  if (layers.symmetric) {
    scale_rows(team, roots, width, features.data(), place_of(0),
               [](double root) { return root > 0 ? 1 / root : 0; });
    in = place_of(0);
  } else if (width * sizeof(Real) == 64 && reinterpret_cast<std::uintptr_t>(in) % 64 != 0 &&
             adjacency.sender.size() > 4 * nodes) {
    copy_input(place_of(0));  // rows that straddle two cache lines would double the misses
    in = place_of(0);
  }

  for (Offset depth = 1; depth <= layers.count; ++depth) {
    team.check();
    if (adjacency.weighted) {
      Averager<Real, true>{&adjacency, in, place_of(depth), width, layers.self_loops}.run(team);
    } else {
      Averager<Real, false>{&adjacency, in, place_of(depth), width, layers.self_loops}.run(team);
    }
    in = place_of(depth);
  }
  for (Offset depth = layers.keep_all ? 1 : layers.count; layers.symmetric && depth <= layers.count;
       ++depth) {
    scale_rows(team, roots, width, place_of(depth), place_of(depth), std::identity());
  }
  return result;
}

template Buffer<float> propagate(const Team&, const Adjacency&, std::span<const float>, Offset,
                                 const Layers&);
template Buffer<double> propagate(const Team&, const Adjacency&, std::span<const double>, Offset,
                                  const Layers&);

}  // namespace dynhom
