#include "readout/readout.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "support/simd.hpp"

namespace dynhom {
namespace {

// Sums are formed in chunks of a fixed size, so they do not depend on the number of threads.
constexpr Offset kChunk = 1 << 14;

// The scored nodes, grouped into runs that each hold one class and at most kChunk nodes.
struct Runs {
  struct Run {
    Offset begin;
    Offset end;
    Offset code;
  };
  std::vector<Run> runs;
  Buffer<Node> nodes;
};

Runs runs_by_class(std::span<const Code> target, Offset classes) {
  Runs out;
  out.nodes.reset(std::ssize(target) + 1);
  std::vector<Offset> next(classes + 1);
  Offset scored = 0;
  for (Offset begin = 0; begin < std::ssize(target); begin += kChunk) {
    const auto chunk = target.subspan(begin, std::min(kChunk, std::ssize(target) - begin));
    std::ranges::fill(next, 0);
    for (const Code code : chunk) {
      require(code >= kUnknown && code < classes, "a target is not a class");
      ++next[code + 1];
    }
    for (Offset code = 0; code < classes; ++code) {
      const Offset size = std::exchange(next[code + 1], scored);
      if (size > 0) out.runs.push_back({scored, scored + size, code});
      scored += size;
    }
    next[0] = scored;  // unscored nodes go past the end, which saves a branch
    for (Offset at = 0; at < std::ssize(chunk); ++at) {
      out.nodes[next[chunk[at] + 1]++] = static_cast<Node>(begin + at);
    }
  }
  out.nodes.truncate(scored);
  return out;
}

// The lower Cholesky factor, in place. Its accuracy does not depend on the inputs' units.
void factorise(double* matrix, Offset width, double ridge) {
  for (Offset row = 0; row < width; ++row) {
    double* own = matrix + (row * width);
    for (Offset column = 0; column < row; ++column) {
      const double* other = matrix + (column * width);
      own[column] =
          (own[column] - std::transform_reduce(own, own + column, other, 0.0)) / other[column];
    }
    const double left = (own[row] * (1 + ridge)) - std::transform_reduce(own, own + row, own, 0.0);
    own[row] = left > 0 ? std::sqrt(left) : INFINITY;
  }
}

void substitute(const double* factor, double* weights, Offset width, Offset outputs) {
  const auto eliminate = [&](Offset known, Offset begin, Offset end) {
    double* solved = weights + (known * outputs);
    for (Offset at = 0; at < outputs; ++at) solved[at] /= factor[known * (width + 1)];
    for (Offset row = begin; row < end; ++row) {
      const double entry = factor[(std::max(row, known) * width) + std::min(row, known)];
      for (Offset at = 0; at < outputs; ++at) weights[(row * outputs) + at] -= entry * solved[at];
    }
  };
  for (Offset known = 0; known < width; ++known) eliminate(known, known + 1, width);
  for (Offset known = width - 1; known >= 0; --known) eliminate(known, 0, known);
}

}  // namespace

template <class Real>
Centred centre(const Team& team, std::span<const Real> inputs, std::span<const Code> target,
               Offset width, Offset classes) {
  const Offset nodes = std::ssize(target);
  const Offset fits = std::ssize(inputs) / (nodes * width);
  const Runs grouped = runs_by_class(target, classes);
  const Offset scored = grouped.nodes.size();
  const Offset runs = std::ssize(grouped.runs);
  Centred out{Buffer<double>(fits * scored * width), Buffer<double>(fits * width * classes)};
  std::ranges::fill(out.by_class, 0.0);

  // Rows are first taken relative to one of them, so that a constant input becomes exactly 0.
  std::vector<double> sums(fits * runs * width);
  team.each(fits * runs, [&](Offset task, int) {
    const Offset fit = task / runs;
    const Real* given = inputs.data() + (fit * nodes * width);
    const Real* origin = given + (grouped.nodes[0] * width);
    std::vector<double> sum(width);
    const auto& run = grouped.runs[task % runs];
    for (Offset at = run.begin; at < run.end; ++at) {
      const Real* from = given + (grouped.nodes[at] * width);
      double* to = out.rows.data() + (((fit * scored) + at) * width);
      for (Offset column = 0; column < width; ++column) {
        sum[column] += to[column] = static_cast<double>(from[column]) - origin[column];
      }
    }
    std::ranges::copy(sum, sums.begin() + (task * width));
  });

  std::vector<double> shares(classes);
  for (const auto& run : grouped.runs) shares[run.code] += static_cast<double>(run.end - run.begin);
  for (double& share : shares) share /= static_cast<double>(std::max<Offset>(scored, 1));
  std::vector<double> means(fits * width);
  for (Offset input = 0; input < fits * width; ++input) {
    double* by_class = out.by_class.data() + (input * classes);
    const double* sum = sums.data() + (input / width * runs * width) + (input % width);
    for (Offset run = 0; run < runs; ++run) by_class[grouped.runs[run].code] += sum[run * width];
    const double total = std::accumulate(by_class, by_class + classes, 0.0);
    for (Offset code = 0; code < classes; ++code) by_class[code] -= shares[code] * total;
    means[input] = total / static_cast<double>(scored);
  }

  team.each(fits * runs, [&](Offset task, int) {
    const double* mean = means.data() + (task / runs * width);
    const auto& run = grouped.runs[task % runs];
    for (Offset at = run.begin; at < run.end; ++at) {
      double* row = out.rows.data() + (((task / runs * scored) + at) * width);
      for (Offset column = 0; column < width; ++column) row[column] -= mean[column];
    }
  });
  return out;
}

template Centred centre(const Team&, std::span<const float>, std::span<const Code>, Offset, Offset);
template Centred centre(const Team&, std::span<const double>, std::span<const Code>, Offset,
                        Offset);

Buffer<double> solve_ridge(const Team& team, std::span<const double> xx, std::span<const double> xy,
                           Offset width, Offset outputs, double ridge) {
  Buffer<double> weights(std::ssize(xy));
  std::ranges::copy(xy, weights.begin());
  team.each(std::ssize(xy) / (width * outputs), [&](Offset fit, int) {
    const auto own = xx.subspan(fit * width * width, width * width);
    std::vector<double> factor(own.begin(), own.end());
    factorise(factor.data(), width, ridge);
    substitute(factor.data(), weights.data() + (fit * width * outputs), width, outputs);
  });
  return weights;
}

template <class Real>
Buffer<double> project(const Team& team, std::span<const Real> inputs,
                       std::span<const double> weights, Offset width, Offset outputs) {
  constexpr Offset kTile = 64;  // nodes whose rows are turned into columns, to vectorise over nodes
  const Offset fits = std::ssize(weights) / (width * outputs);
  const Offset nodes = std::ssize(inputs) / (fits * width);
  Buffer<double> scores(outputs * fits * nodes);
  team.ranges(
      nodes, kTile * ceil_div(1 << 14, fits * width * outputs), [&](Offset begin, Offset end, int) {
        std::vector<std::array<double, kTile>> columns(width);
        for (Offset fit = 0; fit < fits; ++fit) {
          for (Offset first = begin; first < end; first += kTile) {
            const Offset count = std::min(kTile, end - first);
            const Real* rows = inputs.data() + (((fit * nodes) + first) * width);
            for (Offset column = 0; column < width; ++column) {
              for (Offset at = 0; at < count; ++at)
                columns[column][at] = rows[(at * width) + column];
            }
            for (Offset output = 0; output < outputs; ++output) {
              const auto sums = vectorized([=, tile = columns.data()] {
                std::array<double, kTile> own{};
                for (Offset column = 0; column < width; ++column) {
                  const double weight = weights[(((fit * width) + column) * outputs) + output];
                  if (weight == 0) continue;
                  for (Offset at = 0; at < kTile; ++at) own[at] += weight * tile[column][at];
                }
                return own;
              });
              std::copy_n(sums.begin(), count,
                          scores.data() + (((output * fits) + fit) * nodes) + first);
            }
          }
        }
      });
  return scores;
}

template Buffer<double> project(const Team&, std::span<const float>, std::span<const double>,
                                Offset, Offset);
template Buffer<double> project(const Team&, std::span<const double>, std::span<const double>,
                                Offset, Offset);

}  // namespace dynhom
