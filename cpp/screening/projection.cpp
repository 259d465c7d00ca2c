#include "screening/projection.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/simd.hpp"

namespace hisisso {
namespace {

// What is left of a unit residual below this length is rounding.
constexpr double kNegligible = 1e-13;
// The leading directions are turned towards the principal ones, so that few of them suffice.
constexpr Index kRefinedDirections = 32, kPowerSteps = 2;

void normalise(double* x, Index length) {
  const double norm = std::sqrt(dot(x, x, length));
  scale(x, norm > 0 ? 1 / norm : 0.0, length);
}

// Writes the next direction within one task and takes it out of the residuals.
// False if nothing is left of them.
bool deflate(Grid<double>& residuals, const Segment& task, std::span<const Buffer<double>> earlier,
             double* direction) {
  const auto [start, count, length] = task;
  std::vector<double> along(residuals.rows());
  for (Index q = 0; q < residuals.rows(); ++q) {
    along[q] = dot(residuals[q] + start, residuals[q] + start, length);
  }
  const auto longest = std::ranges::max_element(along);
  if (*longest < kNegligible * kNegligible) return false;
  double* u = direction + start;
  std::copy_n(residuals[longest - along.begin()] + start, length, u);
  for (Index step = 0; step < kPowerSteps && std::ssize(earlier) < kRefinedDirections; ++step) {
    for (Index q = 0; q < residuals.rows(); ++q) along[q] = dot(residuals[q] + start, u, length);
    std::fill_n(u, length, 0.0);
    for (Index q = 0; q < residuals.rows(); ++q)
      add_scaled(u, along[q], residuals[q] + start, length);
    normalise(u, length);
  }
  for (const auto& other : earlier)
    add_scaled(u, -dot(&other[start], u, length), &other[start], length);
  normalise(u, length);
  for (Index q = 0; q < residuals.rows(); ++q) {
    add_scaled(residuals[q] + start, -dot(residuals[q] + start, u, length), u, length);
  }
  return true;
}

}  // namespace

void Projection::span_residuals(Grid<double> residuals) {
  for (Index added = 0; added < residuals.rows(); ++added) {
    Buffer<double> direction(samples_.length());
    bool found = false;
    for (const Segment& task : samples_.tasks()) {
      found |= deflate(residuals, task, basis_, direction.data());
    }
    if (!found) break;
    basis_.push_back(std::move(direction));
  }
}

void Projection::express(const Grid<double>& residuals) {
  const Index tasks = std::ssize(samples_.tasks());
  c_.resize(tasks * rank() * questions_);
  v_.resize(c_.size());
  remainders_.assign(rank() + 1, 0.0);
  std::vector<double> tails(questions_);
  for (Index j = rank() - 1; j >= 0; --j) {
    for (Index t = 0; t < tasks; ++t) {
      const auto [start, count, length] = samples_.tasks()[t];
      for (Index q = 0; q < questions_; ++q) {
        const double weight = dot(residuals[q] + start, direction(j) + start, length);
        c_[at(t, j) + q] = weight;
        tails[q] += weight * weight;
      }
    }
    remainders_[j] = std::sqrt(std::ranges::max(tails));
  }
}

Projection Projection::correlation(const Samples& samples, MatrixView residuals) {
  if (residuals.rows < 1) throw std::invalid_argument("at least one residual is needed");
  Projection projection(samples, residuals.rows);
  Grid<double> centred(residuals.rows, samples.length());
  for (Index q = 0; q < residuals.rows; ++q) {
    const Target residual(samples, {residuals[q], static_cast<std::size_t>(residuals.length)});
    std::ranges::copy(residual.values, centred[q]);
  }
  projection.span_residuals(centred);
  projection.express(centred);
  return projection;
}

Projection Projection::error_drop(const Samples& samples, const Grid<double>& terms,
                                  const Target& target) {
  const Index count = terms.rows(), length = samples.length(), tasks = std::ssize(samples.tasks());
  std::vector<Spread> spreads;
  const LeastSquares solver = factorise(samples, terms, target, spreads, true);
  Projection projection(samples, count + 1);
  projection.fitted_ = count;
  for (Index k = 0; k < count; ++k) {
    projection.basis_.emplace_back(solver.basis()[k], solver.basis()[k] + length);
  }
  Grid<double> residual(1, length), residuals(count + 1, length), freed(count + 1, length);
  std::copy_n(solver.residual(), length, residual[0]);
  projection.span_residuals(residual);

  // Without term d, the residual regains the target's part along the direction that d frees.
  for (Index q = 0; q <= count; ++q) {
    std::copy_n(solver.residual(), length, residuals[q]);
    for (Index t = 0; q > 0 && t < tasks; ++t) {
      const auto [start, rows, padded] = samples.tasks()[t];
      const auto dual = solver.dual(t, q - 1);
      double* u = freed[q] + start;
      for (Index k = 0; k < count; ++k) add_scaled(u, dual[k], solver.basis()[k] + start, padded);
      normalise(u, padded);
      add_scaled(residuals[q] + start, dot(u, &target.values[start], padded), u, padded);
    }
    normalise(residuals[q], length);
  }
  projection.express(freed);
  const std::vector<double> freed_weights = projection.c_;
  projection.express(residuals);
  projection.v_ = freed_weights;
  return projection;
}

Index Projection::rank_within(double tolerance) const {
  if (fitted_ > 0) return rank();
  Index used = std::min<Index>(1, rank());
  while (used < rank() && remainders_[used] > tolerance) ++used;
  return used;
}

void Projection::losses(const double* descriptor, const Spread*, double* out,
                        std::vector<double>& work) const {
  work.assign(3 * questions_, 0.0);
  double *scores = work.data(), *along = scores + questions_, *freed = along + questions_;
  for (Index t = 0; t < std::ssize(samples_.tasks()); ++t) {
    const auto [start, count, length] = samples_.tasks()[t];
    std::fill_n(along, 2 * questions_, 0.0);
    double unfitted = 1;
    for (Index j = 0; j < rank(); ++j) {
      const double s = dot(descriptor + start, direction(j) + start, length);
      const double *c = residual_weights(t, j), *v = freed_weights(t, j);
      for (Index q = 0; q < questions_; ++q) along[q] += c[q] * s;
      if (j >= fitted_) continue;
      for (Index q = 0; q < questions_; ++q) freed[q] += v[q] * s;
      unfitted -= s * s;
    }
    for (Index q = 0; q < questions_; ++q) {
      const double room = unfitted + freed[q] * freed[q];
      scores[q] += room >= kPivotFloor ? along[q] * along[q] / room : 0;
    }
  }
  std::fill_n(out, lists(), 1.0);
  for (Index q = 0; q < questions_; ++q) {
    out[list_of(q)] = std::clamp(1 - scores[q], 0.0, out[list_of(q)]);
  }
}

}  // namespace hisisso
