// The error of trees on a table, and the tuning of their constants.
#pragma once

#include <memory>

#include "expressions/intervals.hpp"
#include "genetic/tree.hpp"
#include "support/parallel.hpp"

namespace hisisso {

struct JudgeOptions {
  bool linear_scaling;
  // The squared error of a formula that is not proved to meet these counts `penalty` times.
  std::vector<Claim> claims;
  double penalty;
  // Take the leave-one-out error of the scaling, so that a spike on one row gains nothing.
  bool leave_one_out;
};

// T is float while breeding, and double for the formulas that are returned.
template <class T>
class Judge {
 public:
  // Rows of zero weight only have to be defined.
  Judge(MatrixView columns, std::span<const double> y, std::span<const double> weights,
        JudgeOptions options);
  ~Judge();

  // Sets each tree's error and scaling. Each is first, with probability `share`, tuned by at most
  // `steps` of Levenberg-Marquardt.
  void assess(std::span<Tree> trees, double share, int steps, std::uint64_t seed, const Team& team);
  // Sets the constants that are nearly whole numbers or halves to those, where the error then
  // rises by less than a factor of `tolerance`.
  void round_constants(std::span<Tree> trees, double tolerance, const Team& team);

 private:
  class Worker;
  template <class Action>
  void for_each(std::span<Tree> trees, double cost, const Team& team, Action action);

  Grid<T> columns_;
  Buffer<T> y_, root_;  // the roots of weights that add up to 1, and y times them
  double mean_ = 0;     // taken out of y under linear scaling
  JudgeOptions options_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace hisisso
