#include "fitting/inner.hpp"

#include <algorithm>
#include <cmath>

#include "fitting/levenberg.hpp"
#include "support/simd.hpp"

namespace hisisso {
namespace {

constexpr int kSteps = 60;
constexpr double kSettled = 1e-7, kExact = 1e-26;

class InnerFit {
 public:
  InnerFit(const Samples& samples, const Target& target, Program& program,
           std::span<const int> descriptors, std::span<const int> constants)
      : samples_(samples),
        target_(target),
        program_(program),
        descriptors_(descriptors),
        constants_(constants),
        tasks_(std::ssize(samples.tasks())),
        columns_(std::ssize(descriptors), samples.length()),
        raw_(std::max(descriptors.size(), constants.size()) * program.rows),
        laid_(samples.length()),
        spreads_(descriptors.size() * tasks_),
        solver_(samples, std::ssize(descriptors)) {}

  double tune() {
    error_ = measure();
    tuner_.minimise(
        error_, kExact, constants_.empty() ? 0 : kSteps, 1e-3, [&] { linearise(); },
        [&](const Eigen::VectorXd& step) { return attempt(step); });
    return std::sqrt(error_);
  }

 private:
  double measure() {
    evaluate(program_, descriptors_, raw_.data(), {});
    const double* columns[kMaxDimension];
    for (Index k = 0; k < columns_.rows(); ++k) {
      const std::span values(&raw_[k * program_.rows], program_.rows);
      if (!std::ranges::all_of(values, [](double x) { return std::isfinite(x); })) return HUGE_VAL;
      samples_.lay_out(values.data(), laid_.data());
      samples_.standardise(laid_.data(), columns_[k], &spreads_[k * tasks_]);
      columns[k] = columns_[k];
    }
    return solver_.fit(columns, target_.values.data()) ? solver_.squared_error() : HUGE_VAL;
  }

  // Adds the prediction's derivatives through one descriptor.
  void add_slopes(Index term, Grid<double>& jacobian) {
    Program part = program_;
    part.steps.resize(descriptors_[term] + 1);
    std::vector<Spread> unused(tasks_);
    for (Index j = 0; j < jacobian.rows(); ++j) {
      if (constants_[j] > descriptors_[term]) continue;
      differentiate(part, constants_.subspan(j, 1), raw_.data(), {});
      std::ranges::replace_if(raw_, [](double x) { return !std::isfinite(x); }, 0.0);
      samples_.lay_out(raw_.data(), laid_.data());
      samples_.centre(laid_.data(), laid_.data(), unused.data());
      for (Index t = 0; t < tasks_; ++t) {
        const auto [start, count, padded] = samples_.tasks()[t];
        const double norm = spreads_[term * tasks_ + t].norm;
        if (norm > 0)
          add_scaled(jacobian[j] + start, solver_.slope(t, term) / norm, &laid_[start], padded);
      }
    }
  }

  void linearise() {
    const Index count = std::ssize(constants_), length = samples_.length();
    Grid<double> jacobian(count, length);
    for (Index term = 0; term < columns_.rows(); ++term) add_slopes(term, jacobian);
    tuner_.normal.setZero(count, count);
    tuner_.gradient.resize(count);
    for (Index j = 0; j < count; ++j) {
      project_out(jacobian[j]);
      tuner_.gradient[j] = dot(jacobian[j], solver_.residual(), length);
      for (Index i = 0; i <= j; ++i) tuner_.normal(j, i) = dot(jacobian[j], jacobian[i], length);
    }
  }

  // Takes out what the outer coefficients can make up for. If that is all, only rounding is left.
  void project_out(double* slopes) const {
    const double before = dot(slopes, slopes, samples_.length());
    for (const auto& [start, count, padded] : samples_.tasks()) {
      for (Index k = 0; k < columns_.rows(); ++k) {
        const double* q = solver_.basis()[k] + start;
        add_scaled(slopes + start, -dot(q, slopes + start, padded), q, padded);
      }
    }
    if (dot(slopes, slopes, samples_.length()) < kPivotFloor * before)
      std::fill_n(slopes, samples_.length(), 0.0);
  }

  bool attempt(const Eigen::VectorXd& step) {
    const std::vector<Step> before = program_.steps;
    for (Index j = 0; j < step.size(); ++j) program_.steps[constants_[j]].value += step[j];
    const double error = measure();
    if (!(error < error_)) {
      program_.steps = before;
      return false;
    }
    error_ = error;
    return true;
  }

  const Samples& samples_;
  const Target& target_;
  Program& program_;
  std::span<const int> descriptors_, constants_;
  Index tasks_;
  Grid<double> columns_;
  std::vector<double> raw_;
  Buffer<double> laid_;
  std::vector<Spread> spreads_;
  LeastSquares solver_;
  Levenberg tuner_{kSettled, 1e-13};
  double error_ = 0;
};

}  // namespace

double tune_inner(const Samples& samples, const Target& target, Program& program,
                  std::span<const int> descriptors, std::span<const int> constants) {
  const auto is_constant = [&](int step) { return program.steps.at(step).op == Op::Constant; };
  if (program.rows != samples.count() || descriptors.empty() ||
      descriptors.size() > kMaxDimension || !std::ranges::all_of(constants, is_constant)) {
    throw std::invalid_argument("no such model");
  }
  return InnerFit(samples, target, program, descriptors, constants).tune();
}

}  // namespace hisisso
