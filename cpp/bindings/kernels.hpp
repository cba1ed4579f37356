// What the binding files share.
#pragma once

#include "bindings/convert.hpp"
#include "counting/scoring.hpp"
#include "edges/edge_list.hpp"
#include "labels/labels.hpp"

namespace dynhom {

void bind_input(py::module_& module);
void bind_edges(py::module_& module);
void bind_labels(py::module_& module);
void bind_counting(py::module_& module);
void bind_propagation(py::module_& module);
void bind_ranking(py::module_& module);
void bind_simulate(py::module_& module);

// From the tuple (src, dst, weight or None, directed, repeats add up), which keeps the arrays
// alive.
EdgeList edge_list(const py::tuple& edges, Offset nodes);

// From the tuple (horizon, among or None, mask or None, pooled, isolated).
Scoring scoring_for(const py::tuple& options, const Labels& labels);

}  // namespace dynhom
