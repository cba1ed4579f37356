#include <omp.h>
#ifndef _WIN32
#include <pthread.h>
#endif

#include "bindings/kernels.hpp"
#include "support/simd.hpp"

namespace dynhom {
void bind_readout(py::module_& module);
void bind_theory(py::module_& module);
}  // namespace dynhom

PYBIND11_MODULE(_core, module) {
  module.doc() = "dynhom's private kernels.";
  module.attr("MAX_CLASSES") = dynhom::kMaxClasses;
  module.attr("MAX_NODES") = dynhom::kMaxNodes;
  module.def("max_threads", &omp_get_max_threads);
#ifndef _WIN32
  // A forked child would wait for ever on its parent's threads. Ending them first lets both go on.
  pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif
  module.def("recycle", &dynhom::recycle_buffers);
  module.def("limit_simd",
             [](int widest) { dynhom::limit_simd(static_cast<dynhom::Simd>(widest)); });
  dynhom::bind_input(module);
  dynhom::bind_edges(module);
  dynhom::bind_labels(module);
  dynhom::bind_counting(module);
  dynhom::bind_propagation(module);
  dynhom::bind_ranking(module);
  dynhom::bind_readout(module);
  dynhom::bind_simulate(module);
  dynhom::bind_theory(module);
}
