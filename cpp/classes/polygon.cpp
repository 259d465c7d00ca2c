#include "classes/polygon.hpp"

#include <algorithm>
#include <cmath>

#include "support/simd.hpp"

namespace hisisso {
namespace {

// In standard deviations.
constexpr double kRounding = 1e-11;

// Positive to the right of the line from `from` to `to`, which is outside an anticlockwise edge.
double rightward(const Point& from, const Point& to, const Point& point) {
  return (point.x - from.x) * (to.y - from.y) - (point.y - from.y) * (to.x - from.x);
}

// Moves the points beyond an edge to the front. One that is beyond it by little more than rounding
// would make an edge of no true direction.
std::span<Point> beyond_edge(const Point& from, const Point& to, std::span<Point> points) {
  const double least = kTied / 100 * (std::abs(to.x - from.x) + std::abs(to.y - from.y));
  const auto beyond = [&](const Point& point) { return rightward(from, to, point) > least; };
  return {points.begin(), std::partition(points.begin(), points.end(), beyond)};
}

Point point_at(const Points& points, const Group& group, Index row) {
  return {points.columns[0][group.start + row], points.columns[1][group.start + row], &group};
}

// The row with the largest a x + b y. Padding repeats the first row.
Index farthest(const Points& points, const Group& group, double a, double b) {
  const double *x = points.columns[0] + group.start, *y = points.columns[1] + group.start;
  Doubles best = -HUGE_VAL, where = 0.0;
  for (Index i = 0; i < group.padded; i += Doubles::kWidth) {
    const Doubles along = mul_add(Doubles::load(x + i), a, Doubles::load(y + i) * b);
    where = select(best < along, Doubles(static_cast<double>(i)), where);
    best = max(best, along);
  }
  double values[Doubles::kWidth], rows[Doubles::kWidth];
  best.store(values), where.store(rows);
  const Index lane = std::ranges::max_element(values) - values;
  return static_cast<Index>(rows[lane]) + lane;
}

// Calls visit(lane) for the lanes of `values` in (0, most].
template <class Visit>
void for_positive(Doubles values, double most, Visit visit) {
  if (!any((Doubles(0.0) < values) & (values <= most))) return;
  double lanes[Doubles::kWidth];
  values.store(lanes);
  for (Index lane = 0; lane < Doubles::kWidth; ++lane) {
    if (lanes[lane] > 0 && lanes[lane] <= most) visit(lane);
  }
}

}  // namespace

template <class Visit>
void Polygon::for_each_edge(Visit visit) const {
  for (std::size_t i = 0; i < corners_.size(); ++i) {
    visit(corners_[i ? i - 1 : corners_.size() - 1], corners_[i]);
  }
}

// A row's greatest height above the edges' lines, in tolerances. Without an inside, that is 1.
template <class Term>
double Polygon::sum_by_height(const Points& points, const Point& tolerances, const Group& rows,
                              Term term) {
  edges_.clear();
  for_each_edge([&](const Point& a, const Point& b) {
    if (corners_.size() < 3) return edges_.push_back({0, 0, 1});
    const double dx = b.x - a.x, dy = b.y - a.y, u = dx * tolerances.y, v = dy * tolerances.x;
    const double factor = 1 / std::sqrt(u * u + v * v);
    edges_.push_back({dy * factor, -dx * factor, (a.y * dx - a.x * dy) * factor});
  });
  const double *x = points.columns[0] + rows.start, *y = points.columns[1] + rows.start;
  Doubles total = 0.0;
  for (Index i = 0; i < rows.count; i += Doubles::kWidth) {
    const Doubles xs = Doubles::load(x + i), ys = Doubles::load(y + i);
    Doubles height = -HUGE_VAL;
    for (const auto& [a, b, c] : edges_) height = max(height, mul_add(xs, a, mul_add(ys, b, c)));
    total = total + term(i, height);
  }
  return sum(total);
}

// Standardised descriptors have the diagonals for their principal axes.
void Polygon::sketch(const Points& points, const Group& group) {
  rest_.clear();
  for (const auto& [a, b] : {std::pair(1, 0), {1, 1}, {0, 1}, {-1, 1}}) {
    for (int sign : {1, -1}) {
      rest_.push_back(point_at(points, group, farthest(points, group, sign * a, sign * b)));
    }
  }
  wrap();
}

void Polygon::complete(const Points& points, const Group& group) {
  rest_ = corners_;
  sum_by_height(points, {1, 1}, group, [&](Index i, Doubles height) {
    for_positive(height, HUGE_VAL,
                 [&](Index lane) { rest_.push_back(point_at(points, group, i + lane)); });
    return Doubles(0.0);
  });
  wrap();
}

void Polygon::enclose(const Polygon& a, const Polygon& b) {
  rest_ = a.corners_;
  rest_.insert(rest_.end(), b.corners_.begin(), b.corners_.end());
  wrap();
}

// Quickhull, on the points in `rest_`.
void Polygon::wrap() {
  const auto place = [](const Point& point) { return std::pair(point.x, point.y); };
  const Point left = std::ranges::min(rest_, {}, place), right = std::ranges::max(rest_, {}, place);
  corners_.clear();
  const auto below = beyond_edge(left, right, rest_);
  expand(left, right, below);
  if (place(left) == place(right)) return;
  expand(right, left, beyond_edge(right, left, std::span(rest_).subspan(below.size())));
}

// Appends the corners after `from`, up to `to`.
void Polygon::expand(const Point& from, const Point& to, std::span<Point> beyond) {
  if (beyond.empty()) return corners_.push_back(to);
  Point far = from;
  double most = 0;
  for (const Point& point : beyond) {
    if (const double height = rightward(from, to, point); height > most) most = height, far = point;
  }
  const auto first = beyond_edge(from, far, beyond);
  expand(from, far, first);
  expand(far, to, beyond_edge(far, to, beyond.subspan(first.size())));
}

double Polygon::area() const {
  double twice = 0;
  for_each_edge([&](const Point& a, const Point& b) { twice -= rightward(corners_[0], a, b); });
  return twice / 2;
}

bool Polygon::flat() const {
  double outline = 0;
  for_each_edge([&](const Point& a, const Point& b) {
    outline += std::abs(b.x - a.x) + std::abs(b.y - a.y);
  });
  return area() <= kTied * outline / 4;
}

double Polygon::distance(const Point& point, const Point& steps) const {
  double least = HUGE_VAL;
  for_each_edge([&](const Point& a, const Point& b) {
    const double dx = (b.x - a.x) / steps.x, dy = (b.y - a.y) / steps.y;
    const double px = (point.x - a.x) / steps.x, py = (point.y - a.y) / steps.y;
    const double length = dx * dx + dy * dy;
    const double along = length > 0 ? std::clamp((px * dx + py * dy) / length, 0.0, 1.0) : 0;
    const double x = px - along * dx, y = py - along * dy;
    least = std::min(least, x * x + y * y);
  });
  return std::sqrt(least);
}

double Polygon::weight_inside(const Points& points, const Point& tolerances, const Group& guests,
                              const double* weights) {
  weights += guests.start;
  double near = 0;
  const double inside = sum_by_height(points, tolerances, guests, [&](Index i, Doubles height) {
    for_positive(height, 1, [&](Index lane) {
      if (distance(point_at(points, guests, i + lane), tolerances) <= 1) near += weights[i + lane];
    });
    return (height <= 0.0) & Doubles::load(weights + i);
  });
  return inside + near;
}

bool Polygon::cross(const Polygon& a, const Polygon& b) {
  enclose(a, b);
  const Group* holder = nullptr;
  int holders = 0;
  for (const Point& corner : corners_) {
    // A corner on both outlines belongs to neither.
    const Polygon& other = corner.owner == a.corners_[0].owner ? b : a;
    if (corner.owner == holder || other.distance(corner) <= kRounding) continue;
    holder = corner.owner;
    if (++holders > 3) return true;
  }
  return false;
}

// Sutherland and Hodgman: each edge of b cuts off what lies beyond it.
double Polygon::common_area(const Polygon& a, const Polygon& b) {
  corners_ = a.corners_;
  b.for_each_edge([&](const Point& from, const Point& to) {
    rest_.clear();
    for_each_edge([&](const Point& p, const Point& q) {
      const double s = rightward(from, to, p), t = rightward(from, to, q);
      if ((s > 0) != (t > 0)) {
        const double along = s / (s - t);
        rest_.push_back({p.x + along * (q.x - p.x), p.y + along * (q.y - p.y)});
      }
      if (t <= 0) rest_.push_back(q);
    });
    corners_.swap(rest_);
  });
  return std::max(area(), 0.0);
}

double gap_between(const Polygon& a, const Polygon& b) {
  double least = HUGE_VAL;
  for (const Point& corner : a.corners()) least = std::min(least, b.distance(corner));
  for (const Point& corner : b.corners()) least = std::min(least, a.distance(corner));
  return least;
}

}  // namespace hisisso
