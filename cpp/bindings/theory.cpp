#include <array>
#include <atomic>
#include <string>

#include "bindings/convert.hpp"
#include "theory/recursion.hpp"

namespace dynhom {
namespace {

constexpr double kMostLayers = 1e9;
constexpr double kLargestScale = 1e150;

// h_pos, h_neg, layers, mu and sigma, each with one value or `size` of them.
struct Arguments {
  std::array<const double*, 5> values;
  std::array<Offset, 5> stride;
  Offset size;
  double least_layers;

  [[nodiscard]] double get(int which, Offset at) const { return values[which][at * stride[which]]; }
};

// The values, and whether some are NaN because an argument was NaN or out of range.
template <std::size_t Outputs, class Formula>
py::object evaluate(const Arguments& arguments, int threads, const Formula& formula) {
  Buffer<double> out(Offset{Outputs} * arguments.size);
  std::atomic<bool> refused = false;
  run(threads, [&](const Team& team) {
    team.ranges(arguments.size, 1 << 14, [&](Offset begin, Offset end, int) {
      const Arguments own = arguments;
      for (Offset at = begin; at < end; ++at) {
        const double pos = own.get(0, at);
        const double neg = own.get(1, at);
        const double layers = own.get(2, at);
        const double mu = own.get(3, at);
        const double sigma = own.get(4, at);
        std::array<double, Outputs> found{};
        if (pos >= 0 && pos <= 1 && neg >= 0 && neg <= 1 && mu >= 0 && mu <= kLargestScale &&
            sigma >= 0 && sigma <= kLargestScale && layers >= own.least_layers &&
            layers <= kMostLayers && layers == static_cast<std::uint32_t>(layers)) {
          found = formula(Point{pos, neg, static_cast<std::uint32_t>(layers), mu, sigma});
        } else {
          found.fill(NAN);
          refused.store(true, std::memory_order_relaxed);
        }
        for (std::size_t which = 0; which < Outputs; ++which)
          out[(static_cast<Offset>(which) * own.size) + at] = found[which];
      }
    });
  });
  return py::make_tuple(to_numpy(std::move(out)), refused.load());
}

py::object formula_at(const std::string& name, const py::tuple& given, Offset size, int threads) {
  require(given.size() == 5 && size >= 0, "a formula takes five arguments");
  Arguments arguments{{}, {}, size, name == "best_depth" ? 1.0 : 0.0};
  for (std::size_t which = 0; which < 5; ++which) {
    const auto values = view<double>(given[which]);
    require(values.size() == 1 || std::ssize(values) == size, "the arguments differ in size");
    arguments.values[which] = values.data();
    arguments.stride[which] = values.size() == 1 ? 0 : 1;
  }
  if (name == "separation")
    return evaluate<1>(arguments, threads,
                       [](const Point& at) { return std::array{separation_at(at)}; });
  if (name == "auroc")
    return evaluate<1>(arguments, threads,
                       [](const Point& at) { return std::array{auroc_at(at)}; });
  if (name == "best_depth")
    return evaluate<1>(arguments, threads,
                       [](const Point& at) { return std::array{best_depth_at(at)}; });
  require(name == "variances", "there is no such formula");
  return evaluate<2>(arguments, threads, [](const Point& at) {
    const UnitVariances v = unit_variances(at);
    const double noise = at.sigma * at.sigma;
    return std::array{v.scaled(v.pos * noise), v.scaled(v.neg * noise)};
  });
}

}  // namespace

void bind_theory(py::module_& module) {
  module.attr("MAX_FORMULA_LAYERS") = kMostLayers;
  module.attr("MAX_FORMULA_SCALE") = kLargestScale;
  module.def("formula", &formula_at);
}

}  // namespace dynhom
