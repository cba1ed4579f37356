#include "readout/readout.hpp"

#include "bindings/convert.hpp"

namespace dynhom {
namespace {

py::tuple centre_arrays(const py::array& inputs, const py::array& target, Offset width,
                        Offset classes, int threads) {
  const auto given = view<Code>(target);
  const std::vector<Code> codes(given.begin(), given.end());  // read twice, so it must not change
  const Offset nodes = std::ssize(codes);
  require(classes > 0 && classes <= kMaxClasses, "the number of classes is out of range");
  require(nodes > 0 && nodes <= kMaxNodes && width > 0 && width <= inputs.size() / nodes &&
              inputs.size() % (nodes * width) == 0,
          "each node needs a row of inputs");
  Centred centred = with_view<float, double>(inputs, [&](auto values) {
    return run(threads,
               [&](const Team& team) { return centre(team, values, codes, width, classes); });
  });
  return py::make_tuple(to_numpy(std::move(centred.rows)), to_numpy(std::move(centred.by_class)));
}

py::array solve_arrays(const py::array& xx, const py::array& xy, double ridge) {
  const auto products = view<double>(xx);
  const auto targets = view<double>(xy);
  require(xy.ndim() >= 2 && !targets.empty(), "a read-out needs inputs and outputs");
  const Offset width = xy.shape(xy.ndim() - 2);
  const Offset outputs = xy.shape(xy.ndim() - 1);
  require(xx.size() == xy.size() / outputs * width, "the moments differ in shape");
  return to_numpy(run(1, [&](const Team& team) {
    return solve_ridge(team, products, targets, width, outputs, ridge);
  }));
}

py::array project_arrays(const py::array& inputs, const py::array& weights, int threads) {
  const auto given = view<double>(weights);
  require(inputs.ndim() == 3 && weights.ndim() == 3 && !given.empty() &&
              inputs.shape(0) == weights.shape(0) && inputs.shape(2) == weights.shape(1),
          "inputs and weights differ in shape");
  const Offset width = weights.shape(1);
  const Offset outputs = weights.shape(2);
  return with_view<float, double>(inputs, [&](auto values) {
    return to_numpy(run(
        threads, [&](const Team& team) { return project(team, values, given, width, outputs); }));
  });
}

}  // namespace

void bind_readout(py::module_& module) {
  module.def("centre", &centre_arrays);
  module.def("project", &project_arrays);
  module.def("solve_ridge", &solve_arrays);
}

}  // namespace dynhom
