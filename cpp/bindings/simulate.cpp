#include "bindings/convert.hpp"
#include "simulate/draws.hpp"

namespace dynhom {
namespace {

template <class T>
std::span<T> writable(py::array& array) {
  return {static_cast<T*>(array.mutable_data()), view<T>(array).size()};
}

void infect_arrays(const py::array& src, const py::array& dst, const py::array& infected,
                   const py::array& infectiousness, const py::array& susceptibility, bool directed,
                   std::uint64_t key, py::array out, int threads) {
  const Contagion contagion{view<std::int8_t>(infected), view<double>(infectiousness),
                            view<double>(susceptibility), directed, key};
  const auto next = writable<std::int8_t>(out);
  require(std::ssize(next) <= kMaxNodes && contagion.infected.size() == next.size() &&
              contagion.infectiousness.size() == next.size() &&
              contagion.susceptibility.size() == next.size(),
          "an epidemic needs one value per node");
  with_view<std::int32_t, std::int64_t>(src, [&]<class Id>(std::span<const Id> from) {
    const auto to = view<Id>(dst);
    require(from.size() == to.size(), "src and dst differ in length");
    run(threads, [&](const Team& team) { infect(from, to, contagion, next, team); });
  });
}

void plant_arrays(const py::array& by_class, Offset negatives, const py::array& chance,
                  std::uint64_t key, py::array out, int threads) {
  const auto members = view<std::int32_t>(by_class);
  const auto chances = view<double>(chance);
  const auto src = writable<std::int32_t>(out);
  require(negatives > 0 && negatives < std::ssize(members) && std::ssize(members) <= kMaxNodes,
          "both classes need a node");
  require(chances.size() == members.size() && !src.empty() && src.size() % members.size() == 0,
          "every node needs a chance and the same number of edges");
  run(threads, [&](const Team& team) { plant(members, negatives, chances, key, src, team); });
}

}  // namespace

void bind_simulate(py::module_& module) {
  module.def("infect", &infect_arrays);
  module.def("plant", &plant_arrays);
}

}  // namespace dynhom
