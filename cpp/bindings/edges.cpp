#include <cstdint>
#include <utility>

#include "bindings/kernels.hpp"
#include "edges/cut.hpp"
#include "edges/survey.hpp"

namespace dynhom {
namespace {

using std::int32_t;
using std::int64_t;

py::tuple extent(const py::array& values, int threads) {
  return with_view<int64_t, int32_t, double>(values, [&](auto items) -> py::tuple {
    const auto found = run(threads, [&](const Team& team) { return extent_of(team, items); });
    return py::make_tuple(found.least, found.most, found.sorted, found.has_nan);
  });
}

py::tuple survey(const py::array& src, const py::array& dst, int threads) {
  return with_view<int64_t, int32_t>(src, [&]<class Id>(std::span<const Id> from) -> py::tuple {
    const auto to = view<Id>(dst);
    const EndsSurvey found =
        run(threads, [&](const Team& team) { return survey_ends(team, from, to); });
    return py::make_tuple(found.largest, found.self_loops);
  });
}

py::tuple group(const py::array& src, const py::array& dst, const py::object& weight,
                const py::array& time, const py::array& bounds, int threads) {
  const auto weights = view_or_empty<double>(weight);
  GroupedEdges grouped = with_view<int64_t, int32_t>(src, [&]<class Id>(std::span<const Id> from) {
    const auto group_with = [&, to = view<Id>(dst)](auto times, auto limits) {
      return run(threads, [&](const Team& team) {
        return group_by_time(team, from, to, weights, times, limits);
      });
    };
    if (holds<double>(time)) return group_with(view<double>(time), view<double>(bounds));
    return with_view<int64_t, int32_t>(
        time, [&](auto times) { return group_with(times, view<int64_t>(bounds)); });
  });
  return py::make_tuple(to_numpy(std::move(grouped.src)), to_numpy(std::move(grouped.dst)),
                        to_numpy(std::move(grouped.weight)), to_numpy(std::move(grouped.starts)));
}

}  // namespace

EdgeList edge_list(const py::tuple& edges, Offset nodes) {
  require(edges.size() == 5, "edges are five items");
  require(0 <= nodes && nodes <= kMaxNodes, "too many nodes");
  EdgeList list;
  with_view<int64_t, int32_t>(edges[0], [&]<class Id>(std::span<const Id> src) {
    const auto dst = view<Id>(edges[1]);
    require(src.size() == dst.size(), "src and dst differ in length");
    list = {.src = src.data(),
            .dst = dst.data(),
            .wide = sizeof(Id) == 8,
            .size = std::ssize(src),
            .nodes = nodes};
  });
  list.directed = edges[3].cast<bool>();
  if (!edges[2].is_none()) {
    const auto weight = view<double>(edges[2]);
    require(std::ssize(weight) == list.size, "each edge needs a weight");
    list.weight = weight.data();
  }
  if (!edges[2].is_none() || edges[4].cast<bool>()) list.repeats = Repeats::kAdd;
  return list;
}

void bind_edges(py::module_& module) {
  module.attr("MAX_WEIGHT") = WeightSum::kMaxWeight;
  module.def("extent", &extent);
  module.def("survey_ends", &survey);
  module.def("group_by_time", &group);
}

}  // namespace dynhom
