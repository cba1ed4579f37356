#include <cstdint>
#include <utility>

#include "bindings/kernels.hpp"
#include "counting/chance.hpp"
#include "edges/localize.hpp"
#include "propagation/adjacency.hpp"
#include "propagation/propagate.hpp"

namespace dynhom {
namespace {

Adjacency over_all_nodes(const py::tuple& edges, Offset nodes, int threads) {
  const EdgeList step = edge_list(edges, nodes);
  return run(threads,
             [&](const Team& team) { return build_adjacency(team, step.slice(0, step.size)); });
}

py::tuple over_active_nodes(const py::tuple& edges, Offset nodes, int threads) {
  EdgeList step = edge_list(edges, nodes);
  LocalEdges local;
  Adjacency adjacency = run(threads, [&](const Team& team) {
    local = localize(team, step.slice(0, step.size));
    step = {local.src.data(),
            local.dst.data(),
            false,
            step.weight != nullptr ? local.weight.data() : nullptr,
            local.src.size(),
            local.nodes.size(),
            step.directed,
            step.repeats};
    return build_adjacency(team, step);
  });
  return py::make_tuple(to_numpy(std::move(local.nodes)), std::move(adjacency));
}

py::array propagated(const Adjacency& adjacency, const py::array& features, Offset width,
                     Offset count, bool symmetric, bool self_loops, bool keep_all, int threads) {
  const Layers layers{count, symmetric, self_loops, keep_all};
  return with_view<float, double>(features, [&](auto values) {
    return to_numpy(run(threads, [&](const Team& team) {
      return propagate(team, adjacency, values, width, layers);
    }));
  });
}

py::array labelled_neighbors(const Adjacency& adjacency, const py::array& labels, int threads) {
  const auto codes = view<Code>(labels);
  return to_numpy(run(
      threads, [&](const Team& team) { return has_labelled_neighbor(team, adjacency, codes); }));
}

py::array by_chance(const Adjacency& adjacency, const py::array& labels, const py::array& targets,
                    Offset classes, bool pooled) {
  return to_numpy(run(1, [&, now = view<Code>(labels), target = view<Code>(targets)](const Team&) {
    return chance_sums(adjacency, now, target, classes, pooled);
  }));
}

}  // namespace

void bind_propagation(py::module_& module) {
  py::class_<Adjacency>(module, "Adjacency")
      .def(py::init(&over_all_nodes))
      .def("propagate", &propagated)
      .def("chance_sums", &by_chance)
      .def("has_labelled_neighbor", &labelled_neighbors)
      .def("noise_kept",
           [](const Adjacency& adjacency, int threads) {
             return to_numpy(
                 run(threads, [&](const Team& team) { return noise_kept(team, adjacency); }));
           })
      .def("compress", [](const Adjacency& adjacency, int threads) {
        CompressedRows rows =
            run(threads, [&](const Team& team) { return compress(team, adjacency); });
        return py::make_tuple(to_numpy(std::move(rows.starts)), to_numpy(std::move(rows.sender)),
                              to_numpy(std::move(rows.weight)));
      });
  module.def("active_adjacency", &over_active_nodes);
}

}  // namespace dynhom
