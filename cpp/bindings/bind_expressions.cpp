#include "bindings/programs.hpp"
#include "expressions/intervals.hpp"

namespace hisisso::bindings {
namespace {

constexpr const char* kUnitRules[] = {"leaf",  "same", "product", "quotient",
                                      "power", "none", "exponent"};
constexpr const char* kDomains[] = {"all", "nonzero", "nonnegative", "positive", "angle"};

template <auto Run>
Array<double> run_program(const Array<int>& ops, const Array<int>& left, const Array<int>& right,
                          const Array<double>& values, const std::vector<Array<double>>& columns,
                          Index rows, const std::vector<int>& outputs, int threads) {
  Program program{steps_of(ops, left, right, values), {}, rows};
  for (const auto& column : columns) {
    require(column.size() == rows, "the columns differ in length");
    program.columns.push_back(column.data());
  }
  Array<double> result({Index(outputs.size()), rows});
  double* out = result.mutable_data();
  released(threads, [&](const Team& team) { Run(program, outputs, out, team); });
  return result;
}

template <auto Run>
void define_runner(py::module_& module, const char* name) {
  module.def(name, run_program<Run>, "ops"_a, "left"_a, "right"_a, "values"_a, "columns"_a,
             "rows"_a, "outputs"_a, "threads"_a);
}

}  // namespace

void bind_expressions(py::module_& module) {
  using O = const Operator&;
  py::class_<Operator>(module, "Operator")
      .def_property_readonly("code", [](O o) { return static_cast<int>(o.op); })
      .def_readonly("name", &Operator::name)
      .def_readonly("arity", &Operator::arity)
      .def_readonly("commutes", &Operator::commutes)
      .def_readonly("searchable", &Operator::searchable)
      .def_property_readonly("unit_rule", [](O o) { return kUnitRules[int(o.unit_rule)]; })
      .def_property_readonly("power", [](O o) { return std::pair(o.numerator, o.denominator); })
      .def_property_readonly("domain", [](O o) { return kDomains[int(o.domain)]; });
  module.def("operators", [] { return kOperators; });
  py::class_<Claim>(module, "Claim")
      .def(py::init(
               [](const Array<double>& ranges, double low, double high, std::vector<int> trends) {
                 return Claim{ranges_of(ranges), {low, high}, std::move(trends)};
               }),
           "ranges"_a, "low"_a, "high"_a, "trends"_a = std::vector<int>());
  module.def("proves", [](const Array<int>& ops, const Array<int>& left, const Array<int>& right,
                          const Array<double>& values, const Claim& claim, int boxes) {
    const std::vector<Step> steps = steps_of(ops, left, right, values);
    check_steps(steps, std::ssize(claim.ranges));
    return proves(steps, claim, boxes);
  });
  module.def("bounds", [](const Array<int>& ops, const Array<int>& left, const Array<int>& right,
                          const Array<double>& values, const Array<double>& ranges) {
    const std::vector<Step> steps = steps_of(ops, left, right, values);
    const std::vector<Bounds> box = ranges_of(ranges);
    check_steps(steps, std::ssize(box));
    std::vector<Bounds> each(steps.size());
    bound_steps(steps, box, each);
    std::vector<double> ends;
    for (const auto& [low, high] : each) ends.insert(ends.end(), {low, high});
    return array_of(ends).reshape({Index{-1}, Index{2}});
  });
  define_runner<evaluate>(module, "evaluate");
  define_runner<differentiate>(module, "gradient");
}

}  // namespace hisisso::bindings
