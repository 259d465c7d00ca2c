#include "classes/boundary.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "support/simd.hpp"

namespace hisisso {
namespace {

// On slopes per standard deviation. It is small enough to leave separable classes without errors.
constexpr double kPenalty = 1e-7;
constexpr int kMaxSteps = 60;

// Score `own` less score `rival`, on one register of rows.
Doubles lead_of(const Points& points, const double* own, const double* rival, Index position) {
  Doubles lead = own[points.dimension] - rival[points.dimension];
  for (int k = 0; k < points.dimension; ++k) {
    lead = mul_add(Doubles::load(points.columns[k] + position), own[k] - rival[k], lead);
  }
  return lead;
}

}  // namespace

// The loss of one class's rows against one rival, with half its gradient and Hessian.
void Boundary::add_pair(Index own, Index rival, std::span<const double> scores, double& loss) {
  const Index start = classes_[own].start, length = classes_[own].padded;
  const Index size = std::ssize(scores), a = own * width_, b = rival * width_;
  loss += sum_over<double>(length, [&](Index i) {
    const Doubles gap = 1.0 - lead_of(*points_, &scores[a], &scores[b], start + i);
    const Doubles weight = (Doubles(0.0) < gap) & Doubles::load(weights_ + start + i);
    weight.store(&active_[i]);
    (weight * gap).store(&shortfall_[i]);
    return weight * gap * gap;
  });
  const auto coordinate = [&](Index k, Index i) {
    return k < points_->dimension ? Doubles::load(points_->columns[k] + start + i) : Doubles(1.0);
  };
  for (Index j = 0; j < width_; ++j) {
    const double pull = sum_over<double>(
        length, [&](Index i) { return Doubles::load(&shortfall_[i]) * coordinate(j, i); });
    gradient_[a + j] -= pull;
    gradient_[b + j] += pull;
    for (Index k = 0; k <= j; ++k) {
      const double moment = sum_over<double>(length, [&](Index i) {
        return Doubles::load(&active_[i]) * coordinate(j, i) * coordinate(k, i);
      });
      for (const auto& [row, column] : {std::pair(j, k), std::pair(k, j)}) {
        hessian_[(a + row) * size + a + column] += moment;
        hessian_[(b + row) * size + b + column] += moment;
        hessian_[(a + row) * size + b + column] -= moment;
        hessian_[(b + row) * size + a + column] -= moment;
        if (j == k) break;
      }
    }
  }
}

double Boundary::evaluate(std::span<const double> scores) {
  const Index size = std::ssize(scores), count = std::ssize(classes_);
  gradient_.assign(size, 0.0);
  hessian_.assign(size * size, 0.0);
  double loss = 0;
  for (Index own = 0; own < count; ++own) {
    for (Index rival = 0; rival < count; ++rival) {
      if (own == rival) continue;
      add_pair(own, rival, scores, loss);
      // The penalty is on differences of slopes, so it treats all classes alike.
      for (Index k = 0; k < points_->dimension; ++k) {
        const Index a = own * width_ + k, b = rival * width_ + k;
        loss += kPenalty / 2 * (scores[a] - scores[b]) * (scores[a] - scores[b]);
        gradient_[a] += kPenalty * (scores[a] - scores[b]);
        hessian_[a * size + a] += kPenalty;
        hessian_[a * size + b] -= kPenalty;
      }
    }
  }
  return loss;
}

// False at the minimum.
bool Boundary::newton_step() {
  const Index size = std::ssize(scores_), free = size - width_;
  auto hessian =
      Eigen::Map<Eigen::MatrixXd>(hessian_.data(), size, size).bottomRightCorner(free, free);
  hessian.diagonal().array() += 1e-6 * kPenalty;  // an intercept may have no active row
  const Eigen::Map<Eigen::VectorXd> gradient(&gradient_[width_], free);
  Eigen::Map<Eigen::VectorXd> step(&step_[width_], free);
  step = Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(hessian).solve(gradient);
  const double promised = step.dot(gradient);
  if (!(promised > 1e-10 * objective_)) return false;
  for (double length = 1; length > 1e-9; length /= 3) {
    for (Index i = width_; i < size; ++i) trial_[i] = scores_[i] - length * step_[i];
    const double value = evaluate(trial_);
    if (value > objective_ - 1e-3 * length * promised) continue;
    objective_ = value;
    scores_.swap(trial_);
    return true;
  }
  return false;
}

void Boundary::fit(const Points& points, std::span<const Group> classes, const double* weights) {
  points_ = &points, classes_ = classes, weights_ = weights;
  width_ = points.dimension + 1;
  for (auto* vector : {&scores_, &trial_, &step_}) vector->assign(classes.size() * width_, 0.0);
  for (const Group& group : classes) {
    if (std::ssize(active_) < group.padded)
      active_.resize(group.padded), shortfall_.resize(group.padded);
  }
  objective_ = evaluate(scores_);
  for (int step = 0; classes.size() > 1 && step < kMaxSteps && newton_step();) ++step;
}

void Boundary::leads(Index own, Index rival, const Group& rows, double* out) const {
  fill(out + rows.start, rows.padded,
       [&](Index i) { return lead_of(*points_, score(own), score(rival), rows.start + i); });
}

double Boundary::errors() const {
  double total = 0;
  for (Index own = 0; own < std::ssize(classes_); ++own) {
    const Index start = classes_[own].start;
    total += sum_over<double>(classes_[own].padded, [&](Index i) {
      Doubles wrong = 0.0;
      for (Index rival = 0; rival < std::ssize(classes_); ++rival) {
        const Doubles lead = lead_of(*points_, score(own), score(rival), start + i);
        // A tie goes to the earlier class, as in prediction.
        wrong = wrong | (rival < own ? lead <= 0.0 : lead < 0.0);
      }
      return wrong & Doubles::load(weights_ + start + i);
    });
  }
  return total;
}

}  // namespace hisisso
