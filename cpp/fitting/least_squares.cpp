#include "fitting/least_squares.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fitting/signs.hpp"
#include "support/simd.hpp"

namespace hisisso {

LeastSquares::LeastSquares(const Samples& samples, Index terms)
    : samples_(samples),
      terms_(terms),
      basis_(terms, samples.length()),
      residual_(samples.length()),
      triangle_(samples.tasks().size() * terms * terms),
      projections_(samples.tasks().size() * terms) {}

// Gram-Schmidt, with the second pass that keeps nearly collinear columns orthogonal.
bool LeastSquares::orthogonalise(Index task, Index term) {
  const auto [start, count, padded] = samples_.tasks()[task];
  double* q = basis_[term] + start;
  double remaining = 0;
  for (int pass = 0; pass < 2 && remaining < 1e-2; ++pass) {
    for (Index k = 0; k < term; ++k) {
      const double overlap = dot(basis_[k] + start, q, padded);
      add_scaled(q, -overlap, basis_[k] + start, padded);
      triangle_[at(task, k, term)] += overlap;
    }
    remaining = dot(q, q, padded);
  }
  const bool independent = remaining >= kPivotFloor;
  triangle_[at(task, term, term)] = independent ? std::sqrt(remaining) : 0;
  scale(q, independent ? 1 / std::sqrt(remaining) : 0.0, padded);
  return independent;
}

bool LeastSquares::fit(const double* const* columns, const double* target) {
  if (!fit_freely(columns, target)) return false;
  if (!samples_.shared_signs()) return true;
  if (const auto dropped = terms_to_drop(*this); !dropped.empty())
    fit_freely(columns, target, dropped);
  return true;
}

bool LeastSquares::fit_freely(const double* const* columns, const double* target,
                              std::span<const unsigned> dropped) {
  const Index length = samples_.length();
  std::ranges::fill(triangle_, 0.0);
  std::copy_n(target, length, residual_.data());
  bool all_used = true;
  for (Index term = 0; term < terms_; ++term) {
    std::copy_n(columns[term], length, basis_[term]);
    bool used = false;
    for (Index task = 0; task < std::ssize(samples_.tasks()); ++task) {
      const auto [start, count, padded] = samples_.tasks()[task];
      if (!dropped.empty() && dropped[task] >> term & 1)
        std::fill_n(basis_[term] + start, padded, 0.0);
      used |= orthogonalise(task, term);
      const double along = dot(basis_[term] + start, &residual_[start], padded);
      add_scaled(&residual_[start], -along, basis_[term] + start, padded);
      projections_[task * terms_ + term] = along;
    }
    all_used &= used;
  }
  squared_error_ = dot(residual_.data(), residual_.data(), length);
  return all_used;
}

std::span<const double> LeastSquares::projections(Index task) const {
  return std::span(projections_).subspan(task * terms_, terms_);
}

std::vector<double> LeastSquares::dual(Index task, Index term) const {
  std::vector<double> row(terms_);
  for (Index column = term; column < terms_; ++column) {
    const double pivot = triangle_[at(task, column, column)];
    double rest = column == term;
    for (Index k = term; k < column; ++k) rest -= row[k] * triangle_[at(task, k, column)];
    row[column] = pivot > 0 ? rest / pivot : 0;
  }
  return row;
}

double LeastSquares::slope(Index task, Index term) const {
  const auto row = dual(task, term);
  return std::inner_product(row.begin(), row.end(), projections(task).begin(), 0.0);
}

LeastSquares factorise(const Samples& samples, const Grid<double>& descriptors,
                       const Target& target, std::vector<Spread>& spreads, bool freely) {
  const Index terms = descriptors.rows(), tasks = std::ssize(samples.tasks());
  Grid<double> standardised(terms, samples.length());
  std::vector<const double*> columns;
  spreads.resize(terms * tasks);
  for (Index term = 0; term < terms; ++term) {
    samples.standardise(descriptors[term], standardised[term], &spreads[term * tasks]);
    columns.push_back(standardised[term]);
  }
  LeastSquares solver(samples, terms);
  const double* y = target.values.data();
  freely ? solver.fit_freely(columns.data(), y) : solver.fit(columns.data(), y);
  return solver;
}

LinearFit fit_linear(const Samples& samples, const Grid<double>& descriptors,
                     const Target& target) {
  const Index terms = descriptors.rows(), tasks = std::ssize(samples.tasks());
  std::vector<Spread> spreads;
  const LeastSquares solver = factorise(samples, descriptors, target, spreads, false);
  LinearFit fit;
  for (Index task = 0; task < tasks; ++task) {
    double intercept = target.spreads[task].mean;
    for (Index term = 0; term < terms; ++term) {
      const auto [mean, norm] = spreads[term * tasks + task];
      const double slope = solver.slope(task, term);
      fit.coefficients.push_back(norm > 0 ? slope * target.norm / norm : 0);
      if (norm > 0) intercept -= fit.coefficients.back() * mean;
    }
    fit.intercepts.push_back(intercept);
  }
  for (Index row = 0; row < samples.count(); ++row) {
    const Index at = samples.position(row);
    double leverage = samples.level()[at] * samples.level()[at];
    for (Index k = 0; k < terms; ++k) leverage += solver.basis()[k][at] * solver.basis()[k][at];
    fit.residuals.push_back(solver.residual()[at] * target.norm / samples.root()[at]);
    fit.leverages.push_back(leverage);
  }
  return fit;
}

}  // namespace hisisso
