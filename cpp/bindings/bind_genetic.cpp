#include "bindings/common.hpp"
#include "genetic/breeder.hpp"
#include "genetic/culling.hpp"
#include "genetic/judge.hpp"

namespace hisisso::bindings {
namespace {

struct Population {
  std::vector<Tree> trees;
};

template <class Member>
auto each(Member member) {
  return [member](const Population& population) {
    std::vector<double> values;
    for (const Tree& tree : population.trees) values.push_back(std::invoke(member, tree));
    return array_of(values);
  };
}

py::tuple unpack(const Population& population, std::size_t index) {
  const Tree& tree = population.trees.at(index);
  py::list genes;
  for (const Gene& gene : tree.genes) {
    genes.append(py::make_tuple(static_cast<int>(gene.op), gene.column, gene.value));
  }
  return py::make_tuple(genes, tree.offset, tree.scale);
}

void bind_population(py::module_& module) {
  py::class_<Population>(module, "Population")
      .def(py::init())
      .def("__len__", [](const Population& self) { return self.trees.size(); })
      .def_property_readonly("errors", each(&Tree::error))
      .def_property_readonly("sizes", each(&Tree::size))
      .def_property_readonly("ages", each(&Tree::age))
      .def_property_readonly("orders", each(&Tree::order))
      .def("tree", &unpack)
      .def("take",
           [](Population& self, Population& other) {
             require(&self != &other, "a population cannot take itself");
             std::ranges::move(other.trees, std::back_inserter(self.trees));
             other.trees.clear();
           })
      .def("grow_older",
           [](Population& self) {
             for (Tree& tree : self.trees) ++tree.age;
           })
      .def("cull_by_pairs",
           [](Population& self, std::uint32_t count, std::uint64_t seed) {
             cull_by_pairs(self.trees, std::max(count, 1u), seed);
           })
      .def("cull_by_fronts",
           [](Population& self, std::uint32_t count) { cull_by_fronts(self.trees, count); })
      .def("front", [](const Population& self) { return Population{pareto_front(self.trees)}; });
}

void bind_breeder(py::module_& module) {
  py::class_<Breeder>(module, "Breeder")
      .def(py::init([](const std::vector<Index>& operators, const Array<Index>& units,
                       int max_depth, int max_size, int first_depth, double constant_spread,
                       double crossover, double small_edits, int tournament) {
             require(max_depth >= 0 && max_size >= 1, "no tree is that small");
             return Breeder({searchable_ops(operators), units_of(units), max_depth, max_size,
                             first_depth, constant_spread, crossover, small_edits, tournament});
           }),
           "operators"_a, "units"_a, "max_depth"_a, "max_size"_a, "first_depth"_a,
           "constant_spread"_a, "crossover"_a, "small_edits"_a, "tournament"_a)
      .def("newcomers",
           [](const Breeder& self, Index count, std::uint64_t seed, int threads) {
             return released(threads, [&](const Team& team) {
               return Population{self.newcomers(count, seed, team)};
             });
           })
      .def("children", [](const Breeder& self, const Population& parents, Index count,
                          std::uint64_t seed, int threads) {
        return released(threads, [&](const Team& team) {
          return Population{self.children(parents.trees, count, seed, team)};
        });
      });
}

template <class T>
void bind_judge(py::module_& module, const char* name) {
  py::class_<Judge<T>>(module, name)
      .def(py::init([](const Array<double>& columns, const Array<double>& y,
                       const Array<double>& weights, bool linear_scaling,
                       const std::vector<Claim>& claims, double penalty, bool leave_one_out) {
             return std::make_unique<Judge<T>>(
                 matrix_of(columns), span_of(y), span_of(weights),
                 JudgeOptions{linear_scaling, claims, penalty, leave_one_out});
           }),
           "columns"_a, "y"_a, "weights"_a, "linear_scaling"_a, "claims"_a, "penalty"_a,
           "leave_one_out"_a)
      .def("assess",
           [](Judge<T>& self, Population& population, double share, int steps, std::uint64_t seed,
              int threads) {
             released(threads, [&](const Team& team) {
               self.assess(population.trees, share, steps, seed, team);
             });
           })
      .def("round_constants",
           [](Judge<T>& self, Population& population, double tolerance, int threads) {
             released(threads, [&](const Team& team) {
               self.round_constants(population.trees, tolerance, team);
             });
           });
}

}  // namespace

void bind_genetic(py::module_& module) {
  bind_population(module);
  bind_breeder(module);
  bind_judge<float>(module, "Judge");
  bind_judge<double>(module, "PreciseJudge");
}

}  // namespace hisisso::bindings
