#include "ranking/ranking.hpp"

#include <cstdint>
#include <utility>

#include "bindings/kernels.hpp"
#include "ranking/influence.hpp"

namespace dynhom {
namespace {

py::tuple split(const py::array& scores, const py::array& side, Offset columns, int threads) {
  const auto sides = view<std::int8_t>(side);
  return with_view<double, float, std::int64_t>(scores, [&](auto values) -> py::tuple {
    auto parts =
        run(threads, [&](const Team& team) { return split_scores(team, values, sides, columns); });
    return py::make_tuple(to_numpy(std::move(parts.scores)), parts.negatives, parts.positives);
  });
}

py::array compare(const py::array& sorted, Offset columns, Offset negatives, int threads) {
  require(columns >= 1 && sorted.size() % columns == 0, "the columns differ in length");
  const Offset kept = sorted.size() / columns;
  require(0 <= negatives && negatives <= kept, "there are more negatives than scores");
  constexpr Offset kFigures = std::tuple_size_v<Comparison>;
  Buffer<double> figures(columns * kFigures);
  with_view<double, float, std::int64_t>(sorted, [&](auto values) {
    run(threads, [&](const Team& team) {
      (kept < 1 << 14 ? team.solo(0) : team).each(columns, [&](Offset column, int) {
        const auto own = values.subspan(column * kept, kept);
        std::ranges::copy(compare_sorted(own.first(negatives), own.subspan(negatives)),
                          &figures[column * kFigures]);
      });
    });
  });
  return to_numpy(std::move(figures));
}

py::array influence(const py::array& scores, const py::array& positive, const py::array& sorted,
                    Offset columns, Offset negatives, int threads) {
  return to_numpy(
      run(threads, [=, given = view<double>(scores), sides = view<std::uint8_t>(positive),
                    ranked = view<double>(sorted)](const Team& team) {
        return auroc_influence(team, given, sides, ranked, columns, negatives);
      }));
}

void add_terms(py::array& totals, const py::array& nodes, const py::array& terms, Offset columns,
               double weight) {
  const std::size_t size = view<float>(totals).size();
  const std::span sums(static_cast<float*>(totals.mutable_data()), size);
  run(1, [=, ids = view<std::int32_t>(nodes), values = view<float>(terms)](const Team&) {
    add_by_node(sums, ids, values, columns, weight);
  });
}

}  // namespace

void bind_ranking(py::module_& module) {
  module.def("split_scores", &split);
  module.def("compare_sorted", &compare);
  module.def("auroc_influence", &influence);
  module.def("add_by_node", &add_terms);
}

}  // namespace dynhom
