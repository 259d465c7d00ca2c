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

// `subsets` has a row of places in the `subspace` for each classifier.
py::tuple fit_classes(const Space& space, const Array<Index>& subspace, const Array<Index>& subsets,
                      const Separation& separation, int threads) {
  const auto recipes = recipes_of(space, subspace);
  const SubsetOptions options{static_cast<int>(subsets.shape(1)), 1};
  std::vector<int> tasks, labels;
  const auto fits = released(threads, [&](const Team& team) {
    SeparationSearch search(space, recipes, separation, options, team);
    for (int task = 0; task < std::ssize(search.groups().tasks()); ++task) {
      for (const Group& group : search.groups().tasks()[task]) {
        tasks.push_back(task), labels.push_back(group.label);
      }
    }
    return search.fits(span_of(subsets), team);
  });
  py::list found;
  for (const auto& [scores, mixed, errors] : fits) {
    found.append(py::make_tuple(array_of(scores, std::ssize(tasks), options.dimension + 1),
                                array_of(mixed), errors));
  }
  return py::make_tuple(array_of(tasks), array_of(labels), found);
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
