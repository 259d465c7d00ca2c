// Screening rates by operator, on a generated table. Usage: screening [THREADS [ROWS [FEATURES]]]
#include "common.hpp"
#include "screening/projection.hpp"
#include "screening/screen.hpp"

using namespace hisisso;

int main(int argc, char** argv) {
  const Team team{bench::argument(argc, argv, 1, 2), {}};
  const Index rows = bench::argument(argc, argv, 2, 504);
  const bench::Table table(bench::argument(argc, argv, 3, 28), rows);
  const std::vector<Op> lower{Op::Add, Op::Sub, Op::Mul, Op::Div, Op::Square, Op::Sqrt};
  std::printf("last rung   expressions  per second  rescored  GFLOP/s at 6 a row\n");
  for (const Op op : {Op::Mul, Op::Div, Op::Add, Op::AbsDiff, Op::Cbrt}) {
    const Space space = table.space({.operators = {lower, {op}}}, team);
    double expressions = 0, rescored = 0;
    const double seconds = bench::fastest([&] {
      const auto criterion = Projection::correlation(space.samples(), {table.y.data(), 1, rows});
      Screen screen(space, std::make_unique<Projection>(criterion), {.count = 100, .excluded = {}});
      screen.run(0, screen.items(), team);
      expressions = screen.expressions();
      rescored = static_cast<double>(screen.rescored());
    });
    std::printf("%-10s  %11.3g  %10.3g  %7.2f%%  %7.0f\n", info(op).name.data(), expressions,
                expressions / seconds, 100 * rescored / expressions,
                6e-9 * rows * expressions / seconds);
  }
}
