#include <algorithm>
#include <atomic>
#include <vector>

#include "bindings/convert.hpp"
#include "input/codes.hpp"
#include "input/flat_json.hpp"
#include "input/id_table.hpp"
#include "input/plain_rows.hpp"
#include "input/texts.hpp"
#include "support/simd.hpp"

namespace dynhom {
namespace {

// Calls run without the GIL, so a second thread has to be kept out.
struct GuardedTable {
  IdTable table;
  std::atomic_flag busy;
};

class Use {
 public:
  explicit Use(GuardedTable& guarded) : guarded_(&guarded) {
    require(!guarded.busy.test_and_set(), "the ids are in use by another thread");
  }
  Use(const Use&) = delete;
  Use& operator=(const Use&) = delete;
  ~Use() { guarded_->busy.clear(); }
  IdTable* operator->() const { return &guarded_->table; }

 private:
  GuardedTable* guarded_;
};

template <class Ids>
void encode(GuardedTable& guarded, const Ids& ids, const py::handle& out, int threads) {
  const Use table(guarded);
  const auto codes = writable<std::int32_t>(out);
  run(threads, [&](const Team& team) { table->encode(ids, codes, team); });
}

void encode_integers(GuardedTable& guarded, const py::handle& ids, const py::handle& out,
                     int threads) {
  with_view<std::int32_t, std::int64_t, std::uint64_t>(
      ids, [&](auto values) { encode(guarded, values, out, threads); });
}

void encode_text(GuardedTable& guarded, const py::handle& offsets, const py::handle& bytes,
                 const py::handle& out, int threads) {
  with_view<std::int32_t, std::int64_t>(offsets, [&]<class T>(std::span<const T> positions) {
    encode(guarded, Texts<T>{positions, view<std::uint8_t>(bytes)}, out, threads);
  });
}

py::tuple contents(GuardedTable& guarded) {
  const Use table(guarded);
  const auto* kinds = reinterpret_cast<const std::uint8_t*>(table->kinds().data());
  return py::make_tuple(py::array(table->size(), kinds),
                        py::array(table->size(), table->values().data()));
}

py::tuple spell(GuardedTable& guarded) {
  std::vector<Offset> offsets;
  std::vector<std::uint8_t> bytes;
  Use(guarded)->spell(offsets, bytes);
  return py::make_tuple(to_numpy(std::move(offsets)), to_numpy(std::move(bytes)));
}

py::array order_of_text(const py::handle& offsets, const py::handle& bytes, int threads) {
  const Texts<Offset> texts{view<Offset>(offsets), view<std::uint8_t>(bytes)};
  return to_numpy(run(threads, [&](const Team& team) { return text_order(texts, team); }));
}

// Python strings for the given rows.
py::array text_objects(const py::handle& offsets, const py::handle& bytes,
                       const py::handle& order) {
  constexpr Offset kAhead = 8;
  const Texts<Offset> texts{view<Offset>(offsets), view<std::uint8_t>(bytes)};
  const auto rows = view<std::int32_t>(order);
  const Offset count = std::ssize(rows);
  require(std::ranges::all_of(rows, [&](Offset row) { return 0 <= row && row < texts.size(); }),
          "a row has no text");
  py::array objects(py::dtype("O"), std::vector<py::ssize_t>{count});
  auto* items = static_cast<PyObject**>(objects.mutable_data());
  for (Offset at = 0; at < count; ++at) {
    if (at + (2 * kAhead) < count) {
      prefetch(&texts.offsets[rows[at + (2 * kAhead)]]);
      prefetch(texts[rows[at + kAhead]].data());
    }
    Py_XSETREF(items[at], py::str(texts[rows[at]]).release().ptr());
    if (at % (1 << 20) == 0 && PyErr_CheckSignals() != 0) throw py::error_already_set();
  }
  return objects;
}

py::object split_rows(const py::handle& block, Offset end, char separator, Offset width,
                      const py::handle& wanted) {
  const auto bytes = view<std::uint8_t>(block);
  const std::span<const char> text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const auto positions = view<Offset>(wanted);
  auto columns =
      run(1, [&](const Team&) { return split_plain_rows(text, end, separator, width, positions); });
  if (!columns) return py::none();
  py::list result;
  for (PlainColumn& column : *columns) {
    py::object cells = py::none();
    if (column.is_text) cells = to_numpy(std::move(column.text));
    result.append(py::make_tuple(to_numpy(std::move(column.values)), cells));
  }
  return result;
}

bool copy_small(const py::handle& ids, const py::handle& out, const py::handle& seen, int threads) {
  const auto copies = writable<std::int32_t>(out);
  const auto flags = writable<std::uint8_t>(seen);
  return with_view<std::int32_t, std::int64_t, std::uint64_t>(ids, [&](auto values) {
    return run(threads,
               [&](const Team& team) { return copy_small_ids(values, copies, flags, team); });
  });
}

std::uint64_t narrow(const py::handle& ids, const py::handle& out, int threads) {
  const auto copies = writable<std::int32_t>(out);
  return with_view<std::int32_t, std::int64_t>(ids, [&](auto values) {
    return run(threads, [&](const Team& team) { return narrow_ids(values, copies, team); });
  });
}

// For each key, the tuple (kind, integer, offsets, text); or None.
py::object split_json(const py::bytes& lines, const py::list& names) {
  std::vector<std::string> keys;
  for (const py::handle name : names) keys.push_back(name.cast<std::string>());
  const auto text = static_cast<std::string_view>(lines);
  auto columns = run(1, [&](const Team&) { return split_flat_json(text, keys); });
  if (!columns) return py::none();
  py::list found;
  for (JsonColumn& own : *columns) {
    found.append(py::make_tuple(to_numpy(std::move(own.kind)), to_numpy(std::move(own.integer)),
                                to_numpy(std::move(own.offsets)), to_numpy(std::move(own.text))));
  }
  return found;
}

void renumber_codes(const py::handle& array, const py::handle& new_codes, int threads) {
  const auto codes = writable<std::int32_t>(array);
  const auto rank = view<std::int32_t>(new_codes);
  run(threads, [&](const Team& team) { renumber(codes, rank, team); });
}

}  // namespace

void bind_input(py::module_& module) {
  py::class_<GuardedTable>(module, "IdTable")
      .def(py::init<>())
      .def("__len__", [](GuardedTable& guarded) { return Use(guarded)->size(); })
      .def("truncate", [](GuardedTable& guarded, Offset size) { Use(guarded)->truncate(size); })
      .def("encode_integers", &encode_integers)
      .def("encode_text", &encode_text)
      .def("contents", &contents)
      .def("spell", &spell);
  module.def("text_order", &order_of_text);
  module.attr("ROW_PADDING") = kRowPadding;
  module.def("split_rows", &split_rows);
  module.def("text_objects", &text_objects);
  module.def("renumber", &renumber_codes);
  module.def("copy_small_ids", &copy_small);
  module.def("narrow_ids", &narrow);
  module.def("split_flat_json", &split_json);
}

}  // namespace dynhom
