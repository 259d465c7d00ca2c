#include "fitting/signs.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

namespace hisisso {
namespace {

using Matrix =
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMaxDimension, kMaxDimension>;
using Vector = Eigen::VectorXd;

// The fit of one task with some of the terms. Sets of terms are bits.
struct Partial {
  unsigned kept = 0, negative = 0;
  double drop = 0;  // in the squared error
};

class Task {
 public:
  Task(const LeastSquares& free, Index task) {
    const Index terms = free.terms();
    const Matrix triangle = Matrix::NullaryExpr(
        terms, terms, [&](Index row, Index column) { return free.triangle(task, row, column); });
    gram_ = triangle.transpose().lazyProduct(triangle);
    correlations_ =
        triangle.transpose().lazyProduct(Vector::Map(free.projections(task).data(), terms));
  }

  // With a dependent term it gains nothing, and a smaller subset stands in.
  Partial solve(unsigned kept) const {
    Matrix gram = gram_;
    Vector correlations = correlations_;
    for (Index k = 0; k < gram.rows(); ++k) {
      if (kept >> k & 1) continue;
      gram.row(k).setZero(), gram.col(k).setZero();
      gram(k, k) = 1, correlations[k] = 0;
    }
    const Eigen::LLT<Matrix> factors(gram);
    if (factors.info() != Eigen::Success ||
        factors.matrixLLT().diagonal().cwiseAbs2().minCoeff() < kPivotFloor) {
      return {};
    }
    const Vector slopes = factors.solve(correlations);
    Partial fit{kept, 0, slopes.dot(correlations)};
    for (Index k = 0; k < slopes.size(); ++k) fit.negative |= unsigned{slopes[k] < 0} << k;
    return fit;
  }

  // For each pattern of negative signs, the best fit that agrees with it.
  std::vector<Partial> by_pattern() const {
    const unsigned all = (1u << gram_.rows()) - 1;
    std::vector<Partial> best(all + 1);
    for (unsigned kept = 1; kept <= all; ++kept) {
      const Partial fit = solve(kept);
      const unsigned open = all & ~kept;
      for (unsigned signs = open;; signs = (signs - 1) & open) {
        if (fit.drop > best[fit.negative | signs].drop) best[fit.negative | signs] = fit;
        if (signs == 0) break;
      }
    }
    return best;
  }

 private:
  Matrix gram_;
  Vector correlations_;
};

}  // namespace

std::vector<unsigned> terms_to_drop(const LeastSquares& free) {
  std::vector<std::vector<Partial>> fits;
  std::vector<double> drops(1u << free.terms());
  for (Index task = 0; task < free.tasks(); ++task) {
    fits.push_back(Task(free, task).by_pattern());
    for (std::size_t signs = 0; signs < drops.size(); ++signs)
      drops[signs] += fits[task][signs].drop;
  }
  const auto signs = std::ranges::max_element(drops) - drops.begin();
  std::vector<unsigned> dropped;
  for (const auto& task : fits) dropped.push_back((drops.size() - 1) & ~task[signs].kept);
  if (std::ranges::max(dropped) == 0) dropped.clear();
  return dropped;
}

}  // namespace hisisso
