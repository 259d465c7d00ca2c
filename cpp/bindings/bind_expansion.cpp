#include "bindings/programs.hpp"
#include "bindings/recipes.hpp"
#include "fitting/least_squares.hpp"

namespace hisisso::bindings {
namespace {

Grammar make_grammar(const std::vector<std::vector<Index>>& operators, int max_complexity,
                     int max_leaves, bool functions_take_units, bool ban_nesting,
                     double min_magnitude, double max_magnitude, bool build_on_out_of_bounds,
                     bool positive_roots) {
  Grammar grammar{{},
                  max_complexity,
                  max_leaves,
                  functions_take_units,
                  ban_nesting,
                  min_magnitude,
                  max_magnitude,
                  build_on_out_of_bounds,
                  positive_roots};
  for (const auto& codes : operators) grammar.operators.push_back(searchable_ops(codes));
  return grammar;
}

std::unique_ptr<Space> make_space(const Samples& samples, const Array<double>& values,
                                  const Array<double>& candidates, const Array<Index>& units,
                                  const Grammar& grammar, Index cache_bytes,
                                  const Array<double>& reaches) {
  return std::make_unique<Space>(
      samples,
      Primaries{matrix_of(values), matrix_of(candidates), units_of(units), ranges_of(reaches)},
      grammar, cache_bytes);
}

py::tuple fit(const Space& space, const Array<Index>& recipes, const Array<double>& y) {
  const Samples& samples = space.samples();
  const LinearFit result =
      fit_linear(samples, space.values(recipes_of(space, recipes)), Target(samples, span_of(y)));
  return py::make_tuple(
      array_of(result.coefficients, std::ssize(samples.tasks()), recipes.shape(0)),
      array_of(result.intercepts), array_of(result.residuals), array_of(result.leverages));
}

}  // namespace

void bind_expansion(py::module_& module) {
  module.attr("MAX_RUNG") = kMaxRung;
  module.attr("MAX_DIMENSION") = kMaxDimension;
  module.attr("PIVOT_FLOOR") = kPivotFloor;
  module.attr("CONSTANT_RANGE") = kConstantRange;
  py::class_<Samples>(module, "Samples")
      .def(py::init([](const Array<int>& tasks, const Array<double>& weights, bool intercept,
                       bool log_link) {
             return Samples(span_of(tasks), span_of(weights), intercept, log_link);
           }),
           "tasks"_a, "weights"_a, "intercept"_a, "log_link"_a);
  py::class_<Grammar>(module, "Grammar")
      .def(py::init(&make_grammar), "operators"_a, "max_complexity"_a, "max_leaves"_a,
           "functions_take_units"_a, "ban_nesting"_a, "min_magnitude"_a, "max_magnitude"_a,
           "build_on_out_of_bounds"_a, "positive_roots"_a = false);
  py::class_<Space>(module, "Space")
      .def(py::init(&make_space), "samples"_a, "values"_a, "candidates"_a, "units"_a, "grammar"_a,
           "cache_bytes"_a, "reaches"_a)
      .def_property_readonly("complete", &Space::complete)
      .def_property_readonly("pending", &Space::pending)
      .def_property_readonly("stored", [](const Space& space) { return space.stored(); })
      .def_property_readonly("size", [](const Space& space) { return space.count(space.blocks()); })
      .def(
          "grow",
          [](Space& space, int threads, Index sample) {
            released(threads, [&](const Team& team) { space.grow(team, sample); });
          },
          "threads"_a, "sample"_a = 0)
      .def("recipe",
           [](const Space& space, std::size_t id) {
             require(id < space.nodes().size(), "no such expression");
             return tuple_of(space.nodes()[id].recipe);
           })
      .def("fit", &fit, "recipes"_a, "y"_a);
}

}  // namespace hisisso::bindings
