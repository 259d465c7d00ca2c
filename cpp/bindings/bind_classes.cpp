#include "bindings/recipes.hpp"
#include "classes/separation.hpp"
#include "screening/screen.hpp"

namespace hisisso::bindings {
namespace {

std::unique_ptr<Screen> screen_by_overlap(const Space& space, const Array<int>& labels,
                                          double margin, const ScreenOptions& options) {
  require(labels.ndim() == 2, "expected one row of labels per set");
  std::vector<Groups> sets;
  for (Index i = 0; i < labels.shape(0); ++i) {
    sets.emplace_back(space.samples(),
                      span_of(labels).subspan(i * labels.shape(1), labels.shape(1)));
  }
  return std::make_unique<Screen>(space, std::make_unique<RangeOverlap>(std::move(sets), margin),
                                  options);
}

Separation separation_of(const Array<int>& labels, double margin, bool by_overlap) {
  return {{labels.data(), labels.data() + labels.size()}, margin, by_overlap};
}

std::unique_ptr<Job> separating_subsets(const Space& space, const Array<Index>& subspace,
                                        const Array<int>& labels, double margin, bool by_overlap,
                                        const SubsetOptions& options, int threads) {
  const auto recipes = recipes_of(space, subspace);
  const Separation separation = separation_of(labels, margin, by_overlap);
  return released(threads, [&](const Team& team) {
    return std::make_unique<SeparationSearch>(space, recipes, separation, options, team);
  });
}

py::tuple fit_classes(const Space& space, const Array<Index>& terms, const Array<int>& labels,
                      double margin) {
  const auto recipes = recipes_of(space, terms);
  const int dimension = static_cast<int>(recipes.size());
  const auto fit =
      SeparationSearch(space, recipes, separation_of(labels, margin, true), {dimension, 1}, {})
          .fit_all();
  return py::make_tuple(array_of(fit.tasks), array_of(fit.labels),
                        array_of(fit.scores, std::ssize(fit.tasks), dimension + 1),
                        array_of(fit.mixed));
}

}  // namespace

void bind_classes(py::module_& module) {
  const py::keep_alive<0, 1> keep_space;
  module.def("screen_by_overlap", &screen_by_overlap, keep_space);
  module.def("separating_subsets", &separating_subsets, keep_space);
  module.def("fit_classes", &fit_classes);
}

}  // namespace hisisso::bindings
