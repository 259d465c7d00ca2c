#include "fitting/samples.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "expressions/operators.hpp"
#include "support/simd.hpp"

namespace hisisso {
namespace {

// The same for a standard deviation, which on 10,000 rows can be a hundredth of the range.
constexpr double kFlat = kConstantRange / 100;

std::vector<Segment> segments_of(std::span<const int> tasks) {
  if (tasks.empty() || std::ranges::min(tasks) < 0) throw std::invalid_argument("bad task numbers");
  std::vector<Segment> segments(std::ranges::max(tasks) + 1, Segment{0, 0, 0});
  for (int task : tasks) ++segments[task].count;
  Index start = 0;
  for (Segment& segment : segments) {
    if (segment.count == 0) throw std::invalid_argument("a task has no rows");
    segment.start = start;
    segment.padded = round_up(segment.count, kPadding<double>);
    start += segment.padded;
  }
  return segments;
}

}  // namespace

Samples::Samples(std::span<const int> tasks, std::span<const double> weights, bool intercept,
                 bool log_link, bool shared_signs)
    : tasks_(segments_of(tasks)),
      weighted_(!weights.empty()),
      intercept_(intercept),
      log_link_(log_link),
      shared_signs_(shared_signs && tasks_.size() > 1) {
  if (weighted_ && (weights.size() != tasks.size() || !(std::ranges::min(weights) > 0))) {
    throw std::invalid_argument("each row needs a positive weight");
  }
  const Index total = tasks_.back().start + tasks_.back().padded;
  const double heaviest = weighted_ ? std::ranges::max(weights) : 1;
  source_.resize(total);
  root_.resize(total);
  level_.resize(total);
  std::vector<Index> filled(tasks_.size());
  for (Index row = 0; row < std::ssize(tasks); ++row) {
    const Index at = tasks_[tasks[row]].start + filled[tasks[row]]++;
    position_.push_back(at);
    source_[at] = row;
    root_[at] = weighted_ ? std::sqrt(weights[row] / heaviest) : 1;
  }
  for (const auto& [start, count, padded] : tasks_) {
    std::fill_n(source_.begin() + start + count, padded - count, source_[start]);
    root_norms_.push_back(std::sqrt(dot(&root_[start], &root_[start], padded)));
  }
  if (intercept_) set_level();
}

void Samples::set_level() {
  for (Index t = 0; t < std::ssize(tasks_); ++t) {
    const auto [start, count, padded] = tasks_[t];
    for (Index i = start; i < start + count; ++i) level_[i] = root_[i] * (1 / root_norms_[t]);
  }
}

Samples Samples::centred() const {
  Samples copy = *this;
  copy.intercept_ = true;
  copy.set_level();
  return copy;
}

void Samples::lay_out(const double* values, double* out) const {
  for (Index i = 0; i < length(); ++i) out[i] = values[source_[i]];
}

void Samples::centre(const double* values, double* out, Spread* spreads) const {
  for (Index t = 0; t < std::ssize(tasks_); ++t) {
    const auto [start, count, padded] = tasks_[t];
    const double *x = values + start, *root = &root_[start], *level = &level_[start];
    double* centred = out + start;
    // Measured from the first value, the mean of a nearly constant column loses no digits.
    const double origin = intercept_ ? x[0] : 0;
    const double along = sum_over<double>(padded, [=](Index i) {
      const Doubles weighted = (Doubles::load(x + i) - origin) * Doubles::load(root + i);
      weighted.store(centred + i);
      return weighted * Doubles::load(level + i);
    });
    const double squares = sum_over<double>(padded, [=](Index i) {
      const Doubles rest = sub_mul(Doubles::load(level + i), along, Doubles::load(centred + i));
      rest.store(centred + i);
      return rest * rest;
    });
    spreads[t] = {origin + along / root_norms_[t], std::sqrt(squares)};
  }
}

bool Samples::standardise(const double* values, double* out, Spread* spreads) const {
  if (log_link_) apply(Op::LogAbs, values, values, out, length());
  centre(log_link_ ? out : values, out, spreads);
  bool varies = false;
  for (Index t = 0; t < std::ssize(tasks_); ++t) {
    const double size = (std::abs(spreads[t].mean) + log_link_) * root_norms_[t];
    if (spreads[t].norm > kFlat * size && std::isfinite(spreads[t].norm)) {
      scale(out + tasks_[t].start, 1 / spreads[t].norm, tasks_[t].padded);
      varies = true;
    } else {
      std::fill_n(out + tasks_[t].start, tasks_[t].padded, 0.0);
      spreads[t].norm = 0;
    }
  }
  return varies;
}

Target::Target(const Samples& samples, std::span<const double> y)
    : values(samples.length()), spreads(samples.tasks().size()) {
  if (std::ssize(y) != samples.count()) throw std::invalid_argument("one value per row is needed");
  samples.lay_out(y.data(), values.data());
  samples.centre(values.data(), values.data(), spreads.data());
  for (const Spread& spread : spreads) norm = std::hypot(norm, spread.norm);
  if (!std::isfinite(norm)) throw std::invalid_argument("the target is not finite");
  if (norm > 0) scale(values.data(), 1 / norm, samples.length());
}

}  // namespace hisisso
