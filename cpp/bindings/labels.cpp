#include <cstdint>
#include <memory>
#include <utility>

#include "bindings/kernels.hpp"
#include "labels/aliases.hpp"
#include "labels/bytes.hpp"
#include "labels/matrix.hpp"
#include "labels/records.hpp"
#include "labels/slots.hpp"

namespace dynhom {
namespace {

using std::uint8_t;

py::object encode_bytes(const py::array& values, int threads) {
  return with_view<std::uint64_t, std::uint32_t, std::uint16_t>(
      values, [&]<class Value>(std::span<const Value> items) -> py::object {
        ByteEncoder<Value> encoder;
        Buffer<uint8_t> bytes(std::ssize(items));
        if (!run(threads,
                 [&](const Team& team) { return encoder.encode(team, items, bytes.data()); }))
          return py::none();
        return py::make_tuple(to_numpy(encoder.distinct()), to_numpy(std::move(bytes)));
      });
}

py::tuple byte_counts(const py::array& matrix, Offset columns, int threads) {
  const auto bytes = view<uint8_t>(matrix);
  ByteCounts counts =
      run(threads, [&](const Team& team) { return count_bytes(team, bytes, columns); });
  return py::make_tuple(to_numpy(std::move(counts.key)), to_numpy(std::move(counts.count)));
}

std::unique_ptr<LabelLog> make_log(const py::array& node, const py::array& order,
                                   const py::array& row, const py::array& code, Offset nodes,
                                   Offset classes, Code fallback, Step last_row, int threads) {
  return run(threads, [=, ids = view<std::int32_t>(node), orders = view<Offset>(order),
                       rows = view<Step>(row), codes = view<Code>(code)](const Team& team) {
    return std::make_unique<LabelLog>(team, ids, orders, rows, codes, nodes, classes, fallback,
                                      last_row);
  });
}

// Arguments are converted in here: pybind11's keep_alive on a result crashes if its own attempt
// fails.
std::unique_ptr<Labels> make_aliased(py::handle slot, py::handle code_of_slot, py::handle alias,
                                     py::handle log, py::handle last) {
  const auto& changes = log.cast<const Labels&>();
  const auto last_row = last.cast<Step>();
  return with_view<uint8_t, std::uint16_t>(
      slot, [&]<class Slot>(std::span<const Slot> slots) -> std::unique_ptr<Labels> {
        return std::make_unique<AliasedLabels<Slot>>(slots, view<Code>(code_of_slot),
                                                     view<std::int32_t>(alias), changes, last_row);
      });
}

void exchange(const py::array& slot, const py::array& sizes, const py::array& nodes,
              const py::array& given, const py::array& replaced) {
  with_view<uint8_t, std::uint16_t>(slot, [&]<class Slot>(std::span<const Slot>) {
    run(1, [slots = writable<Slot>(slot), counts = writable<Offset>(sizes),
            ids = view<std::int32_t>(nodes), after = view<std::uint16_t>(given),
            before = writable<std::uint16_t>(replaced)](const Team&) {
      exchange_slots(slots, counts, ids, after, before);
    });
  });
}

py::array mark(const py::array& slot, const py::array& alias, const py::array& nodes,
               const py::array& replaced) {
  return with_view<uint8_t, std::uint16_t>(slot, [&]<class Slot>(std::span<const Slot>) {
    return to_numpy(run(1, [slots = writable<Slot>(slot), aliases = writable<std::int32_t>(alias),
                            ids = view<std::int32_t>(nodes),
                            before = writable<std::uint16_t>(replaced)](const Team&) {
      return mark_changing(slots, aliases, ids, before);
    }));
  });
}

py::tuple records(const LabelLog& log) {
  Buffer<std::int32_t> node(log.size());
  Buffer<Step> row(log.size());
  Buffer<Code> code(log.size());
  Offset place = 0;
  for (std::int32_t id = 0; id < log.nodes(); ++id) {
    for (const LabelLog::Record& record : log.records_of(id)) {
      node[place] = id;
      row[place] = record.row;
      code[place++] = record.code;
    }
  }
  return py::make_tuple(to_numpy(std::move(node)), to_numpy(std::move(row)),
                        to_numpy(std::move(code)));
}

// The labels and targets of the listed nodes, or of all.
py::tuple look_ahead(const Labels& labels, Step row, const py::object& listed,
                     const py::tuple& options, int threads) {
  const Scoring scoring = scoring_for(options, labels);
  scoring.check_row(row, labels);
  const auto ids = view_or_empty<std::int32_t>(listed);
  const bool all = listed.is_none();
  Buffer<Code> now(all ? labels.nodes() : std::ssize(ids));
  Buffer<Code> next(now.size());
  run(threads, [&](const Team& team) {
    const auto reader = labels.reader(scoring.horizon, 0);
    team.ranges(now.size(), OutlookChunk::kCapacity, [&](Offset begin, Offset end, int) {
      std::array<Node, OutlookChunk::kCapacity> nodes;
      std::array<uint8_t, OutlookChunk::kCapacity> recorded;
      for (Offset at = begin; at < end; ++at) {
        nodes[at - begin] = static_cast<Node>(all ? at : ids[at]);
        require(nodes[at - begin] < labels.nodes(), "a node is out of range");
      }
      scoring.look_ahead(*reader, row, {.listed = nodes.data(), .size = end - begin},
                         {&now[begin], &next[begin], recorded.data()});
    });
  });
  return py::make_tuple(to_numpy(std::move(now)), to_numpy(std::move(next)));
}

}  // namespace

Scoring scoring_for(const py::tuple& options, const Labels& labels) {
  require(options.size() == 5, "scoring options are five items");
  Scoring scoring{.horizon = options[0].cast<Step>(),
                  .among = view_or_empty<uint8_t>(options[1]),
                  .mask = view_or_empty<uint8_t>(options[2]),
                  .pooled = options[3].cast<bool>(),
                  .isolated = options[4].cast<bool>()};
  require(0 <= scoring.horizon && scoring.horizon <= kMaxNodes, "the horizon is out of range");
  require(scoring.among.empty() || std::ssize(scoring.among) > labels.classes(),
          "among needs a flag for each class");
  if (std::ssize(scoring.mask) != labels.nodes()) scoring.mask_stride = labels.nodes();
  return scoring;
}

void bind_labels(py::module_& module) {
  module.def("encode_bytes", &encode_bytes);
  module.def("count_bytes", &byte_counts);

  py::class_<Labels>(module, "Labels")
      .def("look_ahead", &look_ahead)
      .def("departures", [](const Labels& labels, int threads) {
        return to_numpy(run(threads, [&](const Team& team) { return labels.departures(team); }));
      });

  py::class_<LabelMatrix, Labels>(module, "LabelMatrix")
      .def(py::init([](const py::array& bytes, Offset nodes, Offset classes,
                       const py::array& code_of_byte, bool timeless) {
             return std::make_unique<LabelMatrix>(view<uint8_t>(bytes), nodes, classes,
                                                  view<Code>(code_of_byte), timeless);
           }),
           py::keep_alive<1, 2>());

  module.def("exchange_slots", &exchange);
  module.def("mark_changing", &mark);
  module.def("aliased_labels", &make_aliased, py::keep_alive<0, 1>(), py::keep_alive<0, 3>(),
             py::keep_alive<0, 4>());

  py::class_<LabelLog, Labels>(module, "LabelLog")
      .def(py::init(&make_log))
      .def("conflict", &LabelLog::conflict)
      .def("records", &records)
      .def("census", [](const LabelLog& log, Step rows) {
        return to_numpy(run(1, [&](const Team&) { return log.census(rows); }));
      });
}

}  // namespace dynhom
