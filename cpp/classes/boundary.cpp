#include "classes/boundary.hpp"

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

constexpr Index entries_of(Index width) { return width * (width + 1) / 2; }

// Sums w z z' over the rows where pull . z is positive, and gives each entry to `out`. The lanes
// may be rows or rivals: `read` gives a register from a row's place in a column.
template <int Dimension, class Read, class Out>
void sum_moments(const Points& points, const double* weights, const Doubles* pull, Index begin,
                 Index end, Index step, Read read, Out out) {
  constexpr int kMost = Dimension ? Dimension : kMaxDimension;
  const int dimension = Dimension ? Dimension : points.dimension;
  Doubles sums[entries_of(kMost + 1)], z[kMost];
  for (int m = 0; m < entries_of(dimension + 1); ++m) sums[m] = 0.0;
  for (Index i = begin; i < end; i += step) {
    Doubles gap = pull[dimension];
    for (int k = 0; k < dimension; ++k) {
      z[k] = read(points.columns[k] + i);
      gap = mul_add(z[k], pull[k], gap);
    }
    const Doubles weight = (Doubles(0.0) < gap) & read(weights + i);
    Doubles* last = sums + entries_of(dimension);
    for (int j = 0; j < dimension; ++j) {
      const Doubles weighted = weight * z[j];
      Doubles* row = sums + entries_of(j);
      for (int k = 0; k <= j; ++k) row[k] = mul_add(weighted, z[k], row[k]);
      last[j] = last[j] + weighted;
    }
    last[dimension] = last[dimension] + weight;
  }
  for (int m = 0; m < entries_of(dimension + 1); ++m) out(m, sums[m]);
}

}  // namespace

// A row falls short by 1 less its own score's lead.
template <int Dimension>
HISISSO_FLATTEN void Boundary::take_moments() {
  const Index count = std::ssize(classes_), width = Dimension ? Dimension + 1 : width_;
  // Many classes have few rows each, which would leave lanes of rows empty.
  const bool many = 2 * count > 3 * Doubles::kWidth;
  const Points points = *points_;
  Doubles pull[kMaxDimension + 1];
  for (Index own = 0; own < count; ++own) {
    const Group& rows = classes_[own];
    for (Index rival = 0; rival < count; rival += many ? Doubles::kWidth : 1) {
      for (Index k = 0; k < width; ++k) {
        const double* score = &by_class_[k * stride_];
        pull[k] = (many ? Doubles::load(score + rival) : score[rival]) - score[own];
      }
      pull[width - 1] = pull[width - 1] + 1.0;
      double* out = &moments_[own * entries_of(width) * stride_ + rival];
      if (many) {
        sum_moments<Dimension>(
            points, weights_, pull, rows.start, rows.end(), 1,
            [](const double* x) { return Doubles(*x); },
            [&](int m, Doubles sums) { sums.store(out + m * stride_); });
      } else if (rival != own) {
        sum_moments<Dimension>(
            points, weights_, pull, rows.start, rows.end(), Doubles::kWidth,
            [](const double* x) { return Doubles::load(x); },
            [&](int m, Doubles sums) { out[m * stride_] = sum(sums); });
      }
    }
    for (Index m = 0; m < entries_of(width); ++m) {
      double* sums = &moments_[(own * entries_of(width) + m) * stride_];
      sums[own] = 0;
      std::fill(sums + count, sums + stride_, 0.0);
    }
  }
}

// The loss, with half its gradient. The penalty is on differences of slopes, so it treats all
// classes alike.
template <int Dimension>
HISISSO_FLATTEN double Boundary::sum_losses() {
  const Index count = std::ssize(classes_), width = Dimension ? Dimension + 1 : width_;
  take_moments<Dimension>();
  std::ranges::fill(gradient_, 0.0);
  Doubles loss = 0.0, pull[kMaxDimension + 1], owned[kMaxDimension + 1];
  for (Index own = 0; own < count; ++own) {
    std::fill_n(owned, width, 0.0);
    for (Index rival = 0; rival < count; rival += Doubles::kWidth) {
      const Doubles penalty = (Doubles::ramp() < static_cast<double>(count - rival)) & kPenalty / 2;
      const double* sums = &moments_[own * entries_of(width) * stride_ + rival];
      for (Index k = 0; k < width; ++k) {
        pull[k] = Doubles::load(&by_class_[k * stride_ + rival]) - by_class_[k * stride_ + own];
      }
      pull[width - 1] = pull[width - 1] + 1.0;
      for (Index j = 0; j < width; ++j) {
        Doubles slope = j + 1 < width ? penalty * pull[j] : 0.0;
        for (Index k = 0; k < width; ++k) {
          const Index m = entries_of(std::max(j, k)) + std::min(j, k);
          slope = mul_add(Doubles::load(sums + m * stride_), pull[k], slope);
        }
        loss = mul_add(slope, pull[j], loss);
        owned[j] = owned[j] + slope;
        double* gradient = &gradient_[j * stride_ + rival];
        (Doubles::load(gradient) + slope).store(gradient);
      }
    }
    for (Index j = 0; j < width; ++j) gradient_[j * stride_ + own] -= sum(owned[j]);
  }
  return sum(loss);
}

double Boundary::evaluate(std::span<const double> scores) {
  for (Index g = 0; g < std::ssize(classes_); ++g) {
    for (Index k = 0; k < width_; ++k) by_class_[k * stride_ + g] = scores[g * width_ + k];
  }
  // Loops of a known length keep their sums in registers.
  switch (points_->dimension) {
    case 2:
      return sum_losses<2>();
    case 3:
      return sum_losses<3>();
    case 4:
      return sum_losses<4>();
    default:
      return sum_losses<0>();
  }
}

// Half the Hessian and the gradient, for all classes but the first and coordinate by coordinate.
void Boundary::form_system() {
  const Index count = std::ssize(classes_), free = count - 1, next = entries_of(width_) * stride_;
  system_.resize(free * width_);
  for (Index j = 0; j < width_; ++j) {
    for (Index a = 1; a < count; ++a) system_.right(j * free + a - 1) = gradient_[j * stride_ + a];
    for (Index k = 0; k <= j; ++k) {
      const double* sums = &moments_[(entries_of(j) + k) * stride_];
      const double penalty = j == k && j + 1 < width_ ? kPenalty : 0;
      for (Index a = 1; a < count; ++a) {
        double* column = system_.column(k * free + a - 1) + j * free;
        for (Index b = 1; b < count; ++b) {
          column[b - 1] = -(sums[a * next + b] + sums[b * next + a] + penalty);
        }
        column[a - 1] = 0;
        // An intercept may have no row that falls short.
        const double own = sums[a * next] + sums[a] + penalty + (j == k ? 1e-6 * kPenalty : 0);
        column[a - 1] = own - Eigen::Map<Eigen::VectorXd>(column, free).sum();
      }
    }
  }
}

// False at the minimum.
bool Boundary::newton_step() {
  const Index free = std::ssize(classes_) - 1;
  form_system();
  const double promised = system_.solve(), *step = system_.solution();
  if (!(promised > 1e-10 * objective_)) return false;
  moments_.swap(earlier_);
  for (double length = 1; length > 1e-9; length /= 3) {
    for (Index g = 1; g <= free; ++g) {
      for (Index k = 0; k < width_; ++k) {
        trial_[g * width_ + k] = scores_[g * width_ + k] - length * step[k * free + g - 1];
      }
    }
    const double value = evaluate(trial_);
    if (value > objective_ - 1e-3 * length * promised) continue;
    objective_ = value;
    scores_.swap(trial_);
    return length < 1 || moments_ != earlier_;
  }
  return false;
}

void Boundary::fit(const Points& points, std::span<const Group> classes, const double* weights) {
  points_ = &points, classes_ = classes, weights_ = weights;
  width_ = points.dimension + 1;
  stride_ = round_up(std::ssize(classes), Doubles::kWidth);
  for (auto* vector : {&scores_, &trial_}) vector->assign(classes.size() * width_, 0.0);
  for (auto* buffer : {&by_class_, &gradient_}) buffer->assign(width_ * stride_, 0.0);
  for (auto* buffer : {&moments_, &earlier_}) {
    buffer->resize(classes.size() * entries_of(width_) * stride_);
  }
  objective_ = evaluate(scores_);
  int step = 0;
  while (classes.size() > 1 && step < kMaxSteps && newton_step()) ++step;
}

void Boundary::leads(Index own, Index rival, const Group& rows, double* out) const {
  fill(out + rows.start, rows.padded,
       [&](Index i) { return lead_of(*points_, score(own), score(rival), rows.start + i); });
}

double Boundary::errors(const double* weights) const {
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
      return wrong & Doubles::load(weights + start + i);
    });
  }
  return total;
}

}  // namespace hisisso
