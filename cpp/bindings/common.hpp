// What the binding files share: array conversions, and long calls that release the GIL.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>
#include <stdexcept>

#include "expressions/units.hpp"
#include "support/parallel.hpp"

namespace hisisso::bindings {

namespace py = pybind11;
using namespace py::literals;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

template <class T>
std::span<const T> span_of(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

inline MatrixView matrix_of(const Array<double>& array) {
  require(array.ndim() == 2, "expected a matrix");
  return {array.data(), array.shape(0), array.shape(1)};
}

template <class T>
Array<T> array_of(const std::vector<T>& values) {
  return Array<T>(std::ssize(values), values.data());
}

template <class T>
Array<T> array_of(const std::vector<T>& values, Index rows, Index length) {
  return Array<T>({rows, length}, values.data());
}

inline std::vector<Op> searchable_ops(const std::vector<Index>& codes) {
  std::vector<Op> ops;
  for (Index code : codes) {
    ops.push_back(checked_op(code));
    require(info(ops.back()).searchable, "not an operator to search with");
  }
  return ops;
}

// A unit is a row of numerators, then their denominator.
inline std::vector<Unit> units_of(const Array<Index>& rows) {
  require(rows.ndim() == 2 && rows.shape(1) > 0, "expected one row per unit");
  std::vector<Unit> units;
  for (Index i = 0; i < rows.shape(0); ++i) {
    const Index* last = rows.data(i) + rows.shape(1) - 1;
    units.push_back({{rows.data(i), last}, *last});
  }
  return units;
}

// Runs work(team) without the GIL. Ctrl-C raises KeyboardInterrupt out of it.
template <class Work>
auto released(int threads, Work&& work) {
  using Clock = std::chrono::steady_clock;
  require(threads >= 1, "threads must be positive");
  auto polled = Clock::now();
  const auto poll = [&polled] {
    if (Clock::now() - polled < std::chrono::milliseconds(100)) return;
    py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    polled = Clock::now();
  };
  py::gil_scoped_release release;
  return work(Team{threads, poll});
}

void bind_expressions(py::module_& module);
void bind_expansion(py::module_& module);
void bind_search(py::module_& module);
void bind_classes(py::module_& module);
void bind_genetic(py::module_& module);
void bind_growth(py::module_& module);

}  // namespace hisisso::bindings
