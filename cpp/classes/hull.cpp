#include "classes/hull.hpp"

#include <algorithm>
#include <cmath>

#include "support/simd.hpp"

namespace hisisso {

// In these coordinates the tolerance is a distance of 1.
HullTest::Vector HullTest::point(Index position) const {
  Vector x;
  for (int k = 0; k < points_->dimension; ++k) x[k] = points_->columns[k][position] * scales_[k];
  return x;
}

double HullTest::inner(const Vector& a, const Vector& b) const {
  double total = 0;
  for (int k = 0; k < points_->dimension; ++k) total += a[k] * b[k];
  return total;
}

void HullTest::project(const Vector& direction, const Group& group) {
  double* out = projections_.data();
  for (int k = 0; k < points_->dimension; ++k) {
    const double* column = points_->columns[k] + group.start;
    const Doubles factor = direction[k] * scales_[k];
    fill(out, group.padded, [=](Index i) {
      return mul_add(factor, Doubles::load(column + i),
                     k == 0 ? Doubles(0.0) : Doubles::load(out + i));
    });
  }
}

Index HullTest::lowest_host(const Vector& direction) {
  project(direction, hosts_);
  Doubles lows = projections_[0];
  for (Index i = 0; i < hosts_.padded; i += Doubles::kWidth)
    lows = min(lows, Doubles::load(&projections_[i]));
  const double low = smallest(lows);
  Index i = 0;
  while (!any(Doubles::load(&projections_[i]) <= low)) i += Doubles::kWidth;
  while (projections_[i] > low) ++i;
  return hosts_.start + i;
}

// The weights of the point nearest to `query` in the corral's plane. False if the corral is flat.
bool HullTest::affine_nearest(const Vector& query) {
  const int dimension = points_->dimension;
  for (int j = 0; j + 1 < corners_; ++j) {
    for (int k = 0; k < dimension; ++k) edges_[j][k] = corral_[j + 1][k] - corral_[0][k];
    Vector rest = edges_[j];
    for (int pass = 0; pass < 2; ++pass) {
      for (int i = 0; i < j; ++i) {
        const double along = inner(duals_[i], rest);
        for (int k = 0; k < dimension; ++k) rest[k] -= along * edges_[i][k];
      }
    }
    const double height = inner(rest, rest);
    if (height < 1e-8) return false;
    for (int k = 0; k < dimension; ++k) duals_[j][k] = rest[k] / height;
    for (int i = 0; i < j; ++i) {
      const double along = inner(duals_[i], edges_[j]);
      for (int k = 0; k < dimension; ++k) duals_[i][k] -= along * duals_[j][k];
    }
  }
  Vector offset;
  for (int k = 0; k < dimension; ++k) offset[k] = query[k] - corral_[0][k];
  affine_[0] = 1;
  for (int j = 1; j < corners_; ++j) affine_[0] -= affine_[j] = inner(duals_[j - 1], offset);
  return true;
}

// Wolfe's minor cycle: towards the plane's nearest point, dropping corners at the corral's faces.
bool HullTest::move_nearer(const Vector& query) {
  while (affine_nearest(query)) {
    double step = 1;
    int leaving = -1;
    for (int j = 0; j < corners_; ++j) {
      if (affine_[j] >= 0) continue;
      const double reach = mixture_[j] / (mixture_[j] - affine_[j]);
      if (reach <= step) step = reach, leaving = j;
    }
    for (int j = 0; j < corners_; ++j) mixture_[j] += step * (affine_[j] - mixture_[j]);
    if (leaving < 0) return true;
    corral_[leaving] = corral_[--corners_];
    mixture_[leaving] = mixture_[corners_];
  }
  return false;
}

// Whether the guest is inside. If not, the plane that shows it rules out others too.
bool HullTest::settle(Index guest) {
  const int dimension = points_->dimension;
  const Vector query = point(guests_.start + guest);
  Vector away{};
  for (int k = 0; k < dimension; ++k) away[k] = -query[k];
  corners_ = 1;
  corral_[0] = point(lowest_host(away));
  mixture_[0] = 1;
  for (int turn = 0; turn < 50 * dimension; ++turn) {
    for (int k = 0; k < dimension; ++k) {
      away[k] = 0;
      for (int j = 0; j < corners_; ++j) away[k] += mixture_[j] * (corral_[j][k] - query[k]);
    }
    const double distance = std::sqrt(inner(away, away));
    if (distance <= 1 || corners_ > dimension) return true;
    const Vector support = point(lowest_host(away));
    const double bound = inner(away, support) - distance;
    if (inner(away, query) < bound) {
      rule_out(away, bound);
      return false;
    }
    corral_[corners_] = support;
    mixture_[corners_++] = 0;
    if (!move_nearer(query)) break;
  }
  return false;
}

void HullTest::rule_out(const Vector& direction, double bound) {
  project(direction, guests_);
  fill(open_.data(), guests_.padded, [&](Index i) {
    return (Doubles(bound) <= Doubles::load(&projections_[i])) & Doubles::load(&open_[i]);
  });
}

// Settles the open guests within the corral, a full simplex, and gives their weight.
double HullTest::rule_in(const double* weights, double* inside) {
  const int dimension = points_->dimension;
  std::copy_n(open_.data(), guests_.padded, enclosed_.data());
  Vector total{};
  for (int j = 0; j <= dimension; ++j) {
    const bool last = j == dimension;  // the coordinates must be positive, and sum to at most 1
    const Vector& direction = last ? total : duals_[j];
    const double bound = inner(direction, corral_[0]) - last;
    project(direction, guests_);
    fill(enclosed_.data(), guests_.padded, [&](Index i) {
      return (Doubles(bound) <= Doubles::load(&projections_[i])) & Doubles::load(&enclosed_[i]);
    });
    for (int k = 0; !last && k < dimension; ++k) total[k] -= duals_[j][k];
  }
  return sum_over<double>(guests_.padded, [&](Index i) {
    const Doubles enclosed = Doubles::load(&enclosed_[i]);
    (Doubles::load(&open_[i]) - enclosed).store(&open_[i]);
    max(Doubles::load(inside + i), enclosed).store(inside + i);
    return enclosed * Doubles::load(weights + i);
  });
}

double HullTest::weight_inside(const Points& points, const double* tolerances, const Group& hosts,
                               const Group& guests, const double* weights, double enough,
                               double* inside) {
  points_ = &points, hosts_ = hosts, guests_ = guests;
  for (int k = 0; k < points.dimension; ++k) scales_[k] = 1 / tolerances[k];
  if (std::ssize(projections_) < std::max(hosts.padded, guests.padded)) {
    for (auto* buffer : {&projections_, &open_, &enclosed_})
      buffer->resize(std::max(hosts.padded, guests.padded));
  }
  std::fill_n(open_.data(), guests.padded, 1.0);
  weights += guests.start, inside += guests.start;
  double total = 0;
  for (Index guest = 0; guest < guests.count && total <= enough; ++guest) {
    if (open_[guest] == 0 || !settle(guest)) continue;
    open_[guest] = 0;
    inside[guest] = 1;
    total += weights[guest];
    if (corners_ > points.dimension) total += rule_in(weights, inside);
  }
  return total;
}

}  // namespace hisisso
