// One whole two-term search for a planted law, without Python. It fails unless the law is found,
// which makes it the check of a cross-compiled engine. Usage: planted [THREADS]
#include "common.hpp"
#include "screening/projection.hpp"
#include "screening/screen.hpp"
#include "subsets/regression.hpp"

using namespace hisisso;

int main(int argc, char** argv) {
  constexpr Index kRows = 100;
  const Team team{bench::argument(argc, argv, 1, 2), {}};
  const bench::Table table(5, kRows);
  const std::vector<Op> operators{Op::Add,     Op::Sub, Op::Mul, Op::Div,
                                  Op::AbsDiff, Op::Exp, Op::Cbrt};
  const Space space = table.space({.operators = {operators, operators}}, team);

  // Each term is screened against itself, and the subset search must then pair the two.
  std::vector<double> terms(2 * kRows), y(kRows);
  for (Index i = 0; i < kRows; ++i) {
    const auto x = [&](Index feature) { return table.values[feature * kRows + i]; };
    terms[i] = std::exp(x(0)) / (x(1) + x(2));
    terms[kRows + i] = std::abs(std::cbrt(x(3)) - x(4) / x(0));
    y[i] = 1 + 2 * terms[i] - 3 * terms[kRows + i];
  }
  const auto criterion = Projection::correlation(space.samples(), {terms.data(), 2, kRows});
  Screen screen(space, std::make_unique<Projection>(criterion), {.count = 200, .excluded = {}});
  screen.run(0, screen.items(), team);
  std::vector<Recipe> recipes;
  for (const auto& row : BestList<7>::entries_of(screen.state())) {
    recipes.push_back({checked_op(row[2]), static_cast<int>(row[3]), static_cast<int>(row[4])});
  }
  RegressionSearch search(space, recipes, Target(space.samples(), y), {2, 1}, team);
  search.run(0, search.items(), team);
  const double error = static_cast<double>(search.state()[0]) * kLossGrid;
  std::printf("%.0f expressions, relative error %.1e\n", screen.expressions(), error);
  return error < 1e-9 ? 0 : 1;
}
