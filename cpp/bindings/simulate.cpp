#include "bindings/convert.hpp"
#include "simulate/epidemic.hpp"
#include "simulate/planting.hpp"

namespace dynhom {
namespace {

// The labels at the start and after each round. Round k has the edges from begin[k] to end[k].
py::array spread(const py::array& src, const py::array& dst, const py::array& begin,
                 const py::array& end, bool directed, const py::array& first,
                 const py::array& infectiousness, const py::array& susceptibility,
                 const py::object& recovery, const py::array& round_keys, int threads) {
  const Disease disease{view<double>(infectiousness), view<double>(susceptibility),
                        view_or_empty<double>(recovery), directed};
  const auto seeds = view<bool>(first);
  const auto keys = view<std::int64_t>(round_keys);
  const auto begins = view<Offset>(begin);
  const auto ends = view<Offset>(end);
  const Offset nodes = std::ssize(seeds);
  require(nodes > 0 && nodes <= kMaxNodes && disease.infectiousness.size() == seeds.size() &&
              disease.susceptibility.size() == seeds.size() &&
              (disease.recovery.empty() || disease.recovery.size() == seeds.size()),
          "an epidemic needs one value for each node");
  require(begins.size() >= keys.size() && ends.size() >= keys.size(), "each round needs edges");
  Buffer<std::int8_t> labels((std::ssize(keys) + 1) * nodes);
  std::ranges::copy(seeds, labels.begin());
  with_view<std::int32_t, std::int64_t>(src, [&]<class Id>(std::span<const Id> from) {
    const auto to = view<Id>(dst);
    require(from.size() == to.size(), "src and dst differ in length");
    run(threads, [&](const Team& team) {
      team.solo(team.leader()).each(std::ssize(keys), [&](Offset row, int) {
        const Offset at = begins[row];
        const Offset stop = ends[row];
        require(at >= 0 && at <= stop && stop <= std::ssize(from),
                "a round's edges are out of range");
        std::int8_t* now = labels.data() + (row * nodes);
        Round(team, disease, keys[row], now, now + nodes)
            .infect(team, from.subspan(at, stop - at), to.subspan(at, stop - at));
      });
    });
  });
  return to_numpy(std::move(labels));
}

py::tuple plant_arrays(Offset nodes, Offset degree, const py::array& flip,
                       const py::array& agree_pos, const py::array& agree_neg, std::uint64_t key,
                       int threads) {
  const Plan plan{
      nodes, degree, view<double>(flip), view<double>(agree_pos), view<double>(agree_neg), key};
  require(nodes <= kMaxNodes && degree > 0 && degree < nodes,
          "the degree must be below the number of nodes");
  require(plan.agree_pos.size() == plan.flip.size() && plan.agree_neg.size() == plan.flip.size(),
          "each step needs its own values");
  if (std::ssize(plan.flip) > (Offset{1} << 56) / (nodes * degree)) throw std::bad_alloc();
  Planted planted = run(threads, [&](const Team& team) { return plant(team, plan); });
  return py::make_tuple(to_numpy(std::move(planted.src)), to_numpy(std::move(planted.dst)),
                        to_numpy(std::move(planted.labels)));
}

}  // namespace

void bind_simulate(py::module_& module) {
  module.def("spread", &spread);
  module.def("plant", &plant_arrays);
}

}  // namespace dynhom
