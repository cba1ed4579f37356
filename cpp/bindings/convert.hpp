// Arrays in and out of Python, with no casts and no copies, and the way every kernel is called.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "support/buffer.hpp"
#include "support/team.hpp"
#include "support/types.hpp"

namespace dynhom {

namespace py = pybind11;

template <class T>
bool holds(const py::handle& array) {
  return py::isinstance<py::array_t<T, py::array::c_style>>(array);
}

// The items of a C-contiguous array whose dtype is exactly T.
template <class T>
std::span<const T> view(const py::handle& object) {
  require(holds<T>(object), "the core got an array of the wrong type or layout");
  const auto array = py::reinterpret_borrow<py::array>(object);
  require(array.size() == 0 || reinterpret_cast<std::uintptr_t>(array.data()) % alignof(T) == 0,
          "the core got an unaligned array");
  return {static_cast<const T*>(array.data()), static_cast<std::size_t>(array.size())};
}

template <class T>
std::span<const T> view_or_empty(const py::handle& object) {
  return object.is_none() ? std::span<const T>{} : view<T>(object);
}

template <class T>
std::span<T> writable(const py::handle& array) {
  const std::size_t size = view<T>(array).size();
  return {static_cast<T*>(py::reinterpret_borrow<py::array>(array).mutable_data()), size};
}

// Calls work(view<T>(array)) for whichever of the types the array holds.
template <class T, class... Others, class Work>
auto with_view(const py::handle& array, const Work& work) {
  if constexpr (sizeof...(Others) > 0) {
    if (!holds<T>(array)) return with_view<Others...>(array, work);
  }
  return work(view<T>(array));
}

// Hands a Buffer or a vector over to NumPy.
template <class Items>
py::array to_numpy(Items items) {
  auto owned = std::make_unique<Items>(std::move(items));
  const auto size = static_cast<py::ssize_t>(owned->size());
  const auto* data = owned->data();
  const py::capsule owner(owned.get(), [](void* held) { delete static_cast<Items*>(held); });
  static_cast<void>(owned.release());  // NOLINT(bugprone-unused-return-value): the capsule has it
  return py::array(size, data, owner);
}

// Runs kernel(team) without the GIL. Ctrl-C surfaces as KeyboardInterrupt.
template <class Kernel>
auto run(int threads, const Kernel& kernel) {
  require(threads >= 1 && threads <= 4096, "threads must be from 1 to 4096");
  Watch watch([] {
    const py::gil_scoped_acquire held;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  });
  const py::gil_scoped_release released;
  return kernel(Team(threads, watch));
}

}  // namespace dynhom
