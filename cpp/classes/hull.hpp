// Which points lie in the convex hull of a class, in any dimension, without building the hull.
//
// Wolfe's minimum-norm-point method settles one point, and its certificate settles many more: a
// separating plane all those beyond it, an enclosing simplex all those within. It needs no general
// position, so flat hulls and repeated points are no special case.
#pragma once

#include <array>

#include "classes/groups.hpp"

namespace hisisso {

class HullTest {
 public:
  // The weight of the `guests` in the hull of the `hosts`, or within the ellipsoid of `tolerances`
  // around it. It may stop early with any weight above `enough`. Sets `inside` to 1 for them.
  double weight_inside(const Points& points, const double* tolerances, const Group& hosts,
                       const Group& guests, const double* weights, double enough, double* inside);

 private:
  using Vector = std::array<double, kMaxDimension>;

  Vector point(Index position) const;
  double inner(const Vector& a, const Vector& b) const;
  void project(const Vector& direction, const Group& group);
  Index lowest_host(const Vector& direction);
  bool affine_nearest(const Vector& query);
  bool move_nearer(const Vector& query);
  bool settle(Index guest);
  void rule_out(const Vector& direction, double bound);
  double rule_in(const double* weights, double* inside);

  const Points* points_ = nullptr;
  Group hosts_{}, guests_{};
  Vector scales_{};
  Buffer<double> projections_, open_, enclosed_;

  // The corral: hosts whose hull holds the nearest point found so far.
  int corners_ = 0;
  std::array<Vector, kMaxDimension + 1> corral_;
  std::array<double, kMaxDimension + 1> mixture_, affine_;
  std::array<Vector, kMaxDimension> edges_, duals_;  // from corner 0, and their dual basis
};

}  // namespace hisisso
