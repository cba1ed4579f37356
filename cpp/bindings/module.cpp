#include <omp.h>

#include "bindings/convert.hpp"

namespace dynhom {
void bind_input(py::module_& module);
void bind_simulate(py::module_& module);
}  // namespace dynhom

PYBIND11_MODULE(_core, module) {
  module.doc() = "dynhom's private kernels.";
  module.attr("MAX_CLASSES") = dynhom::kMaxClasses;
  module.attr("MAX_NODES") = dynhom::kMaxNodes;
  module.def("max_threads", &omp_get_max_threads);
  dynhom::bind_input(module);
  dynhom::bind_simulate(module);
}
