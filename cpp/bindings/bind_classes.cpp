#include "bindings/recipes.hpp"
#include "classes/separation.hpp"
#include "screening/screen.hpp"

namespace hisisso::bindings {
namespace {

Separation make_separation(const Array<int>& labels, const Array<int>& convex, double margin,
                           bool by_overlap) {
  return {{labels.data(), labels.data() + labels.size()},
          {convex.data(), convex.data() + convex.size()},
          margin,
          by_overlap};
}

std::unique_ptr<Screen> screen_by_overlap(const Space& space, const Separation& separation,
                                          const Array<int>& label_sets,
                                          const ScreenOptions& options) {
  return std::make_unique<Screen>(
      space, std::make_unique<RangeOverlap>(space.samples(), separation, span_of(label_sets)),
      options);
}

std::unique_ptr<Job> separating_subsets(const Space& space, const Array<Index>& subspace,
                                        const Separation& separation, const SubsetOptions& options,
                                        int threads) {
  const auto recipes = recipes_of(space, subspace);
  return released(threads, [&](const Team& team) {
    return std::make_unique<SeparationSearch>(space, recipes, separation, options, team);
  });
}

py::tuple fit_classes(const Space& space, const Array<Index>& terms, const Separation& separation) {
  const auto recipes = recipes_of(space, terms);
  const int dimension = static_cast<int>(recipes.size());
  const auto fit = SeparationSearch(space, recipes, separation, {dimension, 1}, {}).fit_all();
  const Grid<double> laid_out = space.values(recipes);
  const Index rows = space.samples().count();
  std::vector<double> values(dimension * rows);
  for (Index i = 0; i < std::ssize(values); ++i) {
    values[i] = laid_out[i / rows][space.samples().position(i % rows)];
  }
  return py::make_tuple(array_of(fit.tasks), array_of(fit.labels),
                        array_of(fit.scores, std::ssize(fit.tasks), dimension + 1),
                        array_of(fit.mixed), array_of(values, dimension, rows));
}

py::tuple overlaps_of(const Space& space, const Separation& separation,
                      const Array<double>& losses) {
  const double rivals = separation.groups(space.samples()).rivals();
  std::vector<double> weights, sizes;
  for (double loss : span_of(losses)) {
    const Overlap overlap = Overlap::of_loss(loss, rivals);
    weights.push_back(overlap.weight);
    sizes.push_back(overlap.size());
  }
  return py::make_tuple(array_of(weights), array_of(sizes));
}

}  // namespace

void bind_classes(py::module_& module) {
  py::class_<Separation>(module, "Separation")
      .def(py::init(&make_separation), "labels"_a, "convex"_a, "margin"_a, "by_overlap"_a);
  const py::keep_alive<0, 1> keep_space;
  module.def("screen_by_overlap", &screen_by_overlap, keep_space);
  module.def("separating_subsets", &separating_subsets, keep_space);
  module.def("fit_classes", &fit_classes);
  module.def("overlaps_of", &overlaps_of);
}

}  // namespace hisisso::bindings
