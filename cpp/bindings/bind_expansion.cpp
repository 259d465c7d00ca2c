#include "bindings/programs.hpp"
#include "bindings/recipes.hpp"
#include "fitting/inner.hpp"

namespace hisisso::bindings {
namespace {

Grammar make_grammar(const std::vector<std::vector<Index>>& operators, int max_complexity,
                     int max_leaves, bool functions_take_units, bool ban_nesting,
                     double min_magnitude, double max_magnitude, bool build_on_out_of_bounds,
                     bool positive_roots, bool constant_operands, bool ban_self_products) {
  Grammar grammar{{},
                  max_complexity,
                  max_leaves,
                  functions_take_units,
                  ban_nesting,
                  min_magnitude,
                  max_magnitude,
                  build_on_out_of_bounds,
                  positive_roots,
                  constant_operands,
                  ban_self_products};
  for (const auto& codes : operators) grammar.operators.push_back(searchable_ops(codes));
  return grammar;
}

std::unique_ptr<Space> make_space(const Samples& samples, const Array<double>& values,
                                  const Array<double>& candidates, const Array<Index>& units,
                                  const Grammar& grammar, Index cache_bytes,
                                  const Array<double>& reaches, bool centred) {
  return std::make_unique<Space>(
      samples,
      Primaries{matrix_of(values), matrix_of(candidates), units_of(units), ranges_of(reaches)},
      grammar, cache_bytes, centred);
}

py::tuple fit_laid_out(const Samples& samples, const Grid<double>& descriptors,
                       const Array<double>& y) {
  const LinearFit result = fit_linear(samples, descriptors, Target(samples, span_of(y)));
  return py::make_tuple(
      array_of(result.coefficients, std::ssize(samples.tasks()), descriptors.rows()),
      array_of(result.intercepts), array_of(result.residuals), array_of(result.leverages));
}

py::tuple fit(const Space& space, const Array<Index>& recipes, const Array<double>& y) {
  return fit_laid_out(space.samples(), space.values(recipes_of(space, recipes)), y);
}

py::tuple fit_values(const Samples& samples, const Array<double>& values, const Array<double>& y) {
  const MatrixView matrix = matrix_of(values);
  require(matrix.length == samples.count() && matrix.rows <= kMaxDimension, "no such model");
  Grid<double> descriptors(matrix.rows, samples.length());
  for (Index k = 0; k < matrix.rows; ++k) samples.lay_out(matrix[k], descriptors[k]);
  return fit_laid_out(samples, descriptors, y);
}

py::tuple tune(const Samples& samples, const Array<int>& ops, const Array<int>& left,
               const Array<int>& right, const Array<double>& values, const Array<double>& columns,
               const std::vector<int>& descriptors, const std::vector<int>& constants,
               const Array<double>& y) {
  const MatrixView matrix = matrix_of(columns);
  Program program{steps_of(ops, left, right, values), {}, matrix.length};
  for (Index c = 0; c < matrix.rows; ++c) program.columns.push_back(matrix[c]);
  const Target target(samples, span_of(y));
  const double loss = released(
      1, [&](const Team&) { return tune_inner(samples, target, program, descriptors, constants); });
  std::vector<double> tuned;
  for (int step : constants) tuned.push_back(program.steps[step].value);
  return py::make_tuple(loss, tuned);
}

}  // namespace

void bind_expansion(py::module_& module) {
  module.attr("MAX_RUNG") = kMaxRung;
  module.attr("MAX_DIMENSION") = kMaxDimension;
  module.attr("PIVOT_FLOOR") = kPivotFloor;
  module.attr("CONSTANT_RANGE") = kConstantRange;
  py::class_<Samples>(module, "Samples")
      .def(py::init([](const Array<int>& tasks, const Array<double>& weights, bool intercept,
                       bool log_link, bool shared_signs) {
             return Samples(span_of(tasks), span_of(weights), intercept, log_link, shared_signs);
           }),
           "tasks"_a, "weights"_a, "intercept"_a, "log_link"_a, "shared_signs"_a = false)
      .def("fit", &fit_values, "descriptors"_a, "y"_a)
      .def("tune", &tune);
  py::class_<Grammar>(module, "Grammar")
      .def(py::init(&make_grammar), "operators"_a, "max_complexity"_a, "max_leaves"_a,
           "functions_take_units"_a, "ban_nesting"_a, "min_magnitude"_a, "max_magnitude"_a,
           "build_on_out_of_bounds"_a, "positive_roots"_a = false, "constant_operands"_a = false,
           "ban_self_products"_a = false);
  py::class_<Space>(module, "Space")
      .def(py::init(&make_space), "samples"_a, "values"_a, "candidates"_a, "units"_a, "grammar"_a,
           "cache_bytes"_a, "reaches"_a, "centred"_a = false)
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
