#include "bindings/recipes.hpp"
#include "screening/projection.hpp"
#include "screening/screen.hpp"
#include "subsets/regression.hpp"

namespace hisisso::bindings {
namespace {

std::unique_ptr<Screen> screen_by_correlation(const Space& space, const Array<double>& residuals,
                                              const ScreenOptions& options) {
  auto criterion = Projection::correlation(space.screened(), matrix_of(residuals));
  return std::make_unique<Screen>(space, std::make_unique<Projection>(std::move(criterion)),
                                  options);
}

std::unique_ptr<Screen> screen_by_error_drop(const Space& space, const Array<Index>& terms,
                                             const Array<double>& y, const ScreenOptions& options) {
  auto criterion = Projection::error_drop(space.screened(), space.values(recipes_of(space, terms)),
                                          Target(space.screened(), span_of(y)));
  return std::make_unique<Screen>(space, std::make_unique<Projection>(std::move(criterion)),
                                  options);
}

std::unique_ptr<Job> regression_subsets(const Space& space, const Array<Index>& subspace,
                                        const Array<double>& y, const SubsetOptions& options,
                                        int threads) {
  const auto recipes = recipes_of(space, subspace);
  return released(threads, [&](const Team& team) {
    return std::make_unique<RegressionSearch>(space, recipes, Target(space.samples(), span_of(y)),
                                              options, team);
  });
}

std::vector<Index> uncorrelated(const Space& space, const Array<Index>& applicants, double limit,
                                Index count) {
  const auto recipes = recipes_of(space, applicants);
  return released(1, [&](const Team&) { return Crowd(space, {}, limit).admit(recipes, count); });
}

void bind_jobs(py::module_& module) {
  py::class_<Job>(module, "Job")
      .def_property_readonly("items", &Job::items)
      .def(
          "run",
          [](Job& job, Index begin, Index end, int threads) {
            released(threads, [&](const Team& team) { job.run(begin, end, team); });
          },
          "begin"_a, "end"_a, "threads"_a)
      .def("state",
           [](Job& job) {
             const auto rows = job.state();
             return array_of(rows, std::ssize(rows) / job.width(), job.width());
           })
      .def("absorb", [](Job& job, const Array<Index>& state) { job.absorb(span_of(state)); });
  py::class_<Screen, Job>(module, "Screen")
      .def_property_readonly("expressions", &Screen::expressions)
      .def_property_readonly("rescored", &Screen::rescored);
}

void bind_results(py::module_& module) {
  module.def("picks", [](const Array<Index>& state) {
    const Picks picks = Screen::picks(span_of(state));
    std::vector<Index> recipes;
    for (const auto& [op, left, right] : picks.recipes) {
      recipes.insert(recipes.end(), {static_cast<Index>(op), left, right});
    }
    return py::make_tuple(array_of(picks.lists), array_of(picks.identities),
                          array_of(recipes, std::ssize(picks.recipes), 3), array_of(picks.losses));
  });
  py::class_<Finalist>(module, "Finalist")
      .def_readonly("loss", &Finalist::loss)
      .def_readonly("members", &Finalist::members);
  module.def("finalists",
             [](const Array<Index>& state) { return SubsetJob::finalists(span_of(state)); });
}

}  // namespace

void bind_search(py::module_& module) {
  bind_jobs(module);
  bind_results(module);
  module.attr("LOSS_GRID") = kLossGrid;
  py::class_<ScreenOptions>(module, "ScreenOptions")
      .def(py::init([](Index count, const Array<Index>& excluded, double excess, double share) {
             return ScreenOptions{
                 count, {excluded.data(), excluded.data() + excluded.size()}, excess, share};
           }),
           "count"_a, "excluded"_a, "max_excess"_a, "max_row_share"_a)
      .def("keep_first", [](ScreenOptions& options, Index count) { options.first_count = count; })
      .def("keep_apart", [](ScreenOptions& options, const Space& space, const Array<Index>& recipes,
                            double limit) {
        options.apart_from = recipes_of(space, recipes);
        options.max_correlation = limit;
      });
  py::class_<SubsetOptions>(module, "SubsetOptions")
      .def(py::init<int, Index, Index>(), "dimension"_a, "keep"_a, "searched"_a = 0);
  module.def("unsieved", &unsieved);
  module.def("uncorrelated", &uncorrelated);
  const py::keep_alive<0, 1> keep_space;
  module.def("screen_by_correlation", &screen_by_correlation, keep_space);
  module.def("screen_by_error_drop", &screen_by_error_drop, keep_space);
  module.def("regression_subsets", &regression_subsets, keep_space);
}

}  // namespace hisisso::bindings
