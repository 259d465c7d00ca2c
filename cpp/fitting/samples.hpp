// The training rows as the engine lays them out, and the geometry in which models are fitted.
#pragma once

#include "support/buffer.hpp"

namespace hisisso {

// Values whose range is this small beside their size are constant.
constexpr double kConstantRange = 1e-10;

// A task's rows are contiguous and padded with copies of its first row, which have no weight.
struct Segment {
  Index start, count, padded;
};

// What `standardise` took out of a column within one task: x = mean + norm * standardised.
struct Spread {
  double mean, norm;
};

class Samples {
 public:
  // `tasks` numbers each row's task from 0. `weights` are positive, or empty for equal ones.
  Samples(std::span<const int> tasks, std::span<const double> weights, bool intercept,
          bool log_link, bool shared_signs = false);
  // The same rows, with an intercept.
  Samples centred() const;

  Index count() const { return std::ssize(position_); }
  Index length() const { return std::ssize(root_); }
  const std::vector<Segment>& tasks() const { return tasks_; }
  Index position(Index row) const { return position_[row]; }
  bool weighted() const { return weighted_; }
  bool intercept() const { return intercept_; }
  bool log_link() const { return log_link_; }
  // Whether a term's coefficients must not differ in sign between tasks.
  bool shared_signs() const { return shared_signs_; }
  // The square roots of the weights, at most 1.
  const double* root() const { return root_.data(); }
  // Within each task, the unit vector that the intercept fits; zero without one.
  const double* level() const { return level_.data(); }

  // From the caller's row order to this one.
  void lay_out(const double* values, double* out) const;
  // Weights `values` and removes what the intercept fits, keeping their scale.
  void centre(const double* values, double* out, Spread* spreads) const;
  // A descriptor as the fit sees it: through the link, centred, and of unit length in each task.
  // It is zero in a task where it is constant. False if that is so in all of them.
  bool standardise(const double* values, double* out, Spread* spreads) const;

 private:
  void set_level();

  std::vector<Segment> tasks_;
  std::vector<Index> position_, source_;
  Buffer<double> root_, level_;
  std::vector<double> root_norms_;
  bool weighted_, intercept_, log_link_, shared_signs_;
};

// The quantity to explain: centred, and of unit length over all tasks together.
struct Target {
  Target(const Samples& samples, std::span<const double> y);
  Buffer<double> values;
  std::vector<Spread> spreads;
  double norm = 0;
};

}  // namespace hisisso
