#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include "bindings/kernels.hpp"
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

// For each node, whether any of its neighbours has a label.
py::array has_labelled_neighbor(const Adjacency& adjacency, const py::array& labels, int threads) {
  const auto code = view<Code>(labels);
  require(std::ssize(code) == adjacency.nodes, "each node needs a label");
  Buffer<bool> found(adjacency.nodes);
  run(threads, [&](const Team& team) {
    team.ranges(adjacency.nodes, 1 << 15, [&](Offset begin, Offset end, int) {
      for (Offset node = begin; node < end; ++node) {
        const Node* row = adjacency.sender.data() + adjacency.begin[node];
        found[node] = std::any_of(row, row + adjacency.degree[node],
                                  [&](Node sender) { return code[sender] != kUnknown; });
      }
    });
  });
  return to_numpy(std::move(found));
}

// For each node, the share of independent noise's variance that is left in its mean over N^.
py::array noise_kept(const Adjacency& adjacency, int threads) {
  Buffer<double> kept(adjacency.nodes);
  run(threads, [&](const Team& team) {
    team.ranges(adjacency.nodes, 1 << 15, [&](Offset begin, Offset end, int) {
      for (Offset node = begin; node < end; ++node) {
        const Node degree = adjacency.degree[node];
        if (!adjacency.weighted) {
          kept[node] = 1 / (degree + 1.0);
          continue;
        }
        const double* row = adjacency.weight.data() + adjacency.begin[node];
        const double scale = 1 / std::accumulate(row, row + degree, 1.0);
        kept[node] = scale * scale;
        for (Node at = 0; at < degree; ++at) kept[node] += (row[at] * scale) * (row[at] * scale);
      }
    });
  });
  return to_numpy(std::move(kept));
}

}  // namespace

void bind_propagation(py::module_& module) {
  py::class_<Adjacency>(module, "Adjacency")
      .def(py::init(&over_all_nodes))
      .def("propagate", &propagated)
      .def("has_labelled_neighbor", &has_labelled_neighbor)
      .def("noise_kept", &noise_kept)
      .def("compress", [](const Adjacency& adjacency, int threads) {
        CompressedRows rows =
            run(threads, [&](const Team& team) { return compress(team, adjacency); });
        return py::make_tuple(to_numpy(std::move(rows.starts)), to_numpy(std::move(rows.sender)),
                              to_numpy(std::move(rows.weight)));
      });
  module.def("active_adjacency", &over_active_nodes);
}

}  // namespace dynhom
