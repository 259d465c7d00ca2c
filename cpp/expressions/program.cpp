#include "expressions/program.hpp"

#include <algorithm>
#include <stdexcept>

namespace hisisso {
namespace {

bool within(Index index, Index end) { return index >= 0 && index < end; }

int second_operand(const Step& step) { return info(step.op).arity == 2 ? step.right : step.left; }

void forward(const Program& program, Index first, Index count, Grid<double>& values) {
  for (Index i = 0; i < values.rows(); ++i) {
    const Step& step = program.steps[i];
    if (step.op == Op::Column) {
      const double* column = program.columns[step.left] + first;
      std::transform(column, column + count, values[i], [](double x) { return x + 0 * x; });
    } else if (step.op == Op::Constant) {
      std::fill_n(values[i], count, step.value);
    } else {
      apply(step.op, values[step.left], values[second_operand(step)], values[i], values.stride());
    }
  }
}

void backward(const Program& program, const Grid<double>& values, Grid<double>& slopes) {
  const Index last = values.rows() - 1, length = values.stride();
  std::fill_n(slopes[0], last * length, 0.0);
  // The seed is NaN where the formula is.
  std::transform(values[last], values[last] + length, slopes[last],
                 [](double x) { return 1 + 0 * x; });
  for (Index i = last; i >= 0; --i) {
    const Step& step = program.steps[i];
    if (info(step.op).arity == 0) continue;
    const int right = second_operand(step);
    pull_back(step.op, values[step.left], values[right], values[i], slopes[i], slopes[step.left],
              slopes[right], length);
  }
}

// Goes through the rows in blocks small enough for all steps' values to stay in cache.
void run(const Program& program, std::span<const int> outputs, double* out, const Team& team,
         bool derivatives) {
  if (outputs.empty()) return;
  check_steps(program.steps, std::ssize(program.columns));
  for (int output : outputs) {
    if (!within(output, std::ssize(program.steps)))
      throw std::invalid_argument("an output refers to nothing");
  }
  if (program.rows == 0) return;
  const Index steps = std::ssize(program.steps);
  const Index block = std::min(program.rows, std::clamp<Index>(32768 / steps / 8 * 8, 32, 512));
  std::vector<Grid<double>> values(team.threads), slopes(team.threads);
  const auto run_block = [&](Index item, int thread) {
    const Index first = item * block, count = std::min(block, program.rows - first);
    if (values[thread].rows() == 0) {
      values[thread] = Grid<double>(steps, block);
      slopes[thread] = Grid<double>(derivatives ? steps : 0, block);
    }
    forward(program, first, count, values[thread]);
    if (derivatives) backward(program, values[thread], slopes[thread]);
    const Grid<double>& result = derivatives ? slopes[thread] : values[thread];
    for (Index k = 0; k < std::ssize(outputs); ++k) {
      std::copy_n(result[outputs[k]], count, out + k * program.rows + first);
    }
  };
  parallel_for(0, ceil_div(program.rows, block), team.sized_for(1.0 * steps * program.rows),
               run_block);
}

}  // namespace

void check_steps(std::span<const Step> steps, Index columns) {
  bool sound = !steps.empty();
  for (Index i = 0; i < std::ssize(steps); ++i) {
    const Step& step = steps[i];
    if (step.op == Op::Column) sound &= within(step.left, columns);
    if (info(step.op).arity >= 1) sound &= within(step.left, i);
    if (info(step.op).arity == 2) sound &= within(step.right, i);
  }
  if (!sound) throw std::invalid_argument("a step refers to nothing before it");
}

void evaluate(const Program& program, std::span<const int> outputs, double* out, const Team& team) {
  run(program, outputs, out, team, false);
}

void differentiate(const Program& program, std::span<const int> outputs, double* out,
                   const Team& team) {
  run(program, outputs, out, team, true);
}

}  // namespace hisisso
