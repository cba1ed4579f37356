#include "ranking/ranking.hpp"

#include <atomic>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "bindings/kernels.hpp"
#include "ranking/influence.hpp"
#include "ranking/score_sorter.hpp"

namespace dynhom {
namespace {

// `scores` holds `columns` runs of one score for each item. Returns each run's figures and, if
// asked, its terms of influence; or None if a score is NaN.
py::object compare(const py::array& scores, const py::array& side, Offset columns, bool influence,
                   int threads) {
  constexpr Offset kFigures = std::tuple_size_v<Comparison>;
  constexpr Offset kWorthThreads = 1 << 15;
  const auto sides = view<std::int8_t>(side);
  const Offset items = std::ssize(sides);
  require(items > 0 && scores.size() % items == 0 && scores.size() / items == columns,
          "each item needs a score in each column");
  require(!influence || holds<double>(scores), "terms of influence need float64 scores");
  Buffer<double> figures(columns * kFigures);
  Buffer<float> terms(influence ? scores.size() : 0);
  std::atomic<bool> has_nan = false;
  with_view<double, float, std::int64_t>(scores, [&]<class Score>(std::span<const Score> values) {
    run(threads, [&](const Team& team) {
      const Team all = std::ssize(values) < kWorthThreads ? team.solo(0) : team;
      std::vector<ScoreSorter<Score>> sorters(static_cast<std::size_t>(all.size()));
      all.share(
          columns,
          [&](Offset column) { return items > kWorthThreads && column < columns % all.size(); },
          [&](Offset column, const Team& crew) {
            const auto own = values.subspan(column * items, items);
            const SortedSides<Score> sorted = sorters[crew.leader()].sort(crew, own, sides);
            if (sorted.has_nan) has_nan = true;
            if (has_nan) return;
            std::ranges::copy(compare_sorted(sorted.negative, sorted.positive),
                              &figures[column * kFigures]);
            if constexpr (std::is_same_v<Score, double>) {
              if (influence) write_influence(crew, own, sides, sorted, &terms[column * items]);
            }
          });
    });
  });
  if (has_nan) return py::none();
  return py::make_tuple(to_numpy(std::move(figures)), to_numpy(std::move(terms)));
}

void add_terms(const py::array& totals, const py::array& nodes, const py::array& terms,
               Offset columns, double weight) {
  const auto sums = writable<float>(totals);
  run(1, [=, ids = view<std::int32_t>(nodes), values = view<float>(terms)](const Team&) {
    add_by_node(sums, ids, values, columns, weight);
  });
}

}  // namespace

void bind_ranking(py::module_& module) {
  module.def("compare_scores", &compare);
  module.def("add_by_node", &add_terms);
}

}  // namespace dynhom
