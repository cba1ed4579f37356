#include <utility>

#include "bindings/kernels.hpp"
#include "counting/count.hpp"

namespace dynhom {
namespace {

py::list to_python(Tally tally) {
  py::list tables;
  for (Cells& cells : tally)
    tables.append(py::make_tuple(to_numpy(std::move(cells.key)), to_numpy(std::move(cells.value))));
  return tables;
}

}  // namespace

void bind_counting(py::module_& module) {
  module.def("count_steps",
             [](const py::tuple& edges, const py::array& rows, const py::array& begin,
                const py::array& end, const Labels& labels, const py::tuple& options, int threads) {
               const EdgeList list = edge_list(edges, labels.nodes());
               const Steps steps{view<Step>(rows), view<Offset>(begin), view<Offset>(end)};
               const Scoring scoring = scoring_for(options, labels);
               return to_python(run(threads, [&](const Team& team) {
                 return count_steps(team, list, steps, labels, scoring);
               }));
             });

  module.def("count_alone", [](const py::array& rows, const py::array& census, const Labels& labels,
                               const py::tuple& options, int threads) {
    const auto steps = view<Step>(rows);
    const auto sizes = view<Offset>(census);
    const Scoring scoring = scoring_for(options, labels);
    return to_python(run(threads, [&](const Team& team) {
      return count_alone(team, steps, sizes, labels, scoring);
    }));
  });

  module.def("count_neighbors",
             [](const py::tuple& edges, Step row, const Labels& labels, int threads) {
               const EdgeList step = edge_list(edges, labels.nodes());
               return to_numpy(run(threads, [&](const Team& team) {
                 return count_neighbors(team, step.slice(0, step.size), row, labels);
               }));
             });
}

}  // namespace dynhom
