#include "bindings/programs.hpp"
#include "growth/grower.hpp"

namespace hisisso::bindings {
namespace {

OperatorSet set_of(const std::vector<Index>& codes) {
  OperatorSet set;
  for (Index code : codes) set.set(static_cast<int>(checked_op(code)));
  return set;
}

Grower make_grower(const Array<double>& values, const Array<double>& y,
                   const Array<double>& weights, Link link, double knee, const Array<Index>& units,
                   const std::vector<Index>& operators, const std::vector<Index>& in_reserve,
                   const std::vector<Claim>& claims, int max_size, std::uint64_t seed,
                   const Demands& demands) {
  std::vector<UnitTag> tags;
  for (const Unit& unit : units_of(units)) tags.push_back(tag_of(unit));
  return {Table(matrix_of(values), span_of(y), span_of(weights), link, knee),
          {tags, set_of(operators), set_of(in_reserve), claims, max_size, seed, demands}};
}

void check_columns(const Term& term, Index columns) {
  require(term.column < columns, "a formula of another table");
  for (const Term& arg : term.args) check_columns(arg, columns);
}

Array<double> values_of(const Term& term, const Array<double>& columns) {
  const MatrixView matrix = matrix_of(columns);
  Program program{{}, {}, matrix.length};
  const std::array output{append_steps(term, program.steps)};
  for (Index c = 0; c < matrix.rows; ++c) program.columns.push_back(matrix[c]);
  Array<double> result(matrix.length);
  evaluate(program, output, result.mutable_data(), {});
  return result;
}

void bind_term(py::module_& module) {
  py::class_<Term>(module, "Term")
      .def(py::init([](const Array<int>& ops, const Array<int>& left, const Array<int>& right,
                       const Array<double>& values) {
        const std::vector<Step> steps = steps_of(ops, left, right, values);
        check_steps(steps, std::numeric_limits<int>::max());
        return term_of(steps, static_cast<int>(steps.size()) - 1);
      }))
      .def_property_readonly("op", [](const Term& term) { return info(term.op).name; })
      .def_readonly("column", &Term::column)
      .def_readonly("scale", &Term::scale)
      .def_readonly("shift", &Term::shift)
      .def_readonly("power", &Term::power)
      .def_readonly("scaled", &Term::scaled)
      .def_readonly("args", &Term::args)
      .def("values", &values_of);
  module.def("records_of", [](const std::vector<Term>& terms) {
    std::vector<double> records;
    for (const Term& term : terms) append_records(term, records);
    return array_of(records, std::ssize(records) / kRecordWidth, kRecordWidth);
  });
  module.def("terms_of", [](const Array<double>& records) { return terms_of(span_of(records)); });
  py::class_<Grown>(module, "Grown")
      .def_readonly("term", &Grown::term)
      .def_readonly("size", &Grown::size)
      .def_readonly("error", &Grown::error)
      .def_readonly("held_out", &Grown::held_out)
      .def_readonly("cost", &Grown::cost)
      .def_readonly("daring", &Grown::daring);
}

}  // namespace

void bind_growth(py::module_& module) {
  bind_term(module);
  py::enum_<Link>(module, "Link")
      .value("identity", Link::Identity)
      .value("relative", Link::Relative)
      .value("magnitude", Link::Magnitude);
  py::class_<Demands>(module, "Demands")
      .def(py::init<std::optional<Claim>, std::vector<std::uint64_t>, std::uint64_t, int>());
  py::class_<Grower>(module, "Grower")
      .def(py::init(&make_grower), "values"_a, "y"_a, "weights"_a, "link"_a, "knee"_a, "units"_a,
           "operators"_a, "in_reserve"_a, "claims"_a, "max_size"_a, "seed"_a, "demands"_a)
      .def("adopt",
           [](Grower& self, const Term& term, bool favoured) {
             check_columns(term, self.columns());
             released(1, [&](const Team&) { favoured ? self.favour(term) : self.adopt(term); });
           })
      .def("polished",
           [](const Grower& self, const Term& term, bool round) {
             check_columns(term, self.columns());
             return released(1, [&](const Team&) { return self.polished(term, round); });
           })
      .def("grow",
           [](Grower& self, int chains, double work, int threads) {
             require(chains >= 0, "chains must not be negative");
             released(threads, [&](const Team& team) { self.grow(chains, work, team); });
           })
      .def_property_readonly("work", &Grower::work)
      .def_property_readonly("exact", &Grower::exact)
      .def("front", &Grower::front);
}

}  // namespace hisisso::bindings
