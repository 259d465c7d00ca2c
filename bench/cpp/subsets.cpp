// Rates of the exhaustive l0 search, on generated columns. Usage: subsets [THREADS [ROWS]]
#include "common.hpp"
#include "subsets/regression.hpp"

using namespace hisisso;

int main(int argc, char** argv) {
  const Team team{bench::argument(argc, argv, 1, 2), {}};
  const Index rows = bench::argument(argc, argv, 2, 504);
  std::printf("terms  columns   subsets  per second\n");
  for (const auto& [terms, columns] :
       {std::pair(2, 8000), {3, 1850}, {3, 3000}, {4, 400}, {5, 170}, {6, 100}}) {
    const bench::Table table(columns, rows);
    const Space space = table.space({}, team);
    std::vector<Recipe> recipes;
    for (const Node& node : space.nodes()) recipes.push_back(node.recipe);
    const double seconds = bench::fastest([&, dimension = terms] {
      RegressionSearch search(space, recipes, Target(space.samples(), table.y), {dimension, 10},
                              team);
      search.run(0, search.items(), team);
    });
    const double subsets = choose(columns, terms);
    std::printf("%5d  %7d  %8.3g  %10.3g\n", terms, columns, subsets, subsets / seconds);
  }
}
