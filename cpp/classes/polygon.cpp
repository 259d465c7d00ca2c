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

Point point_at(const Points& points, const Group& group, Index row) {
  return {points.columns[0][group.start + row], points.columns[1][group.start + row], &group};
}

// The rows with the largest and the least a x + b y. Padding repeats the first row.
std::array<Index, 2> farthest(const Points& points, const Group& group, double a, double b) {
  const double *x = points.columns[0] + group.start, *y = points.columns[1] + group.start;
  Doubles best[2] = {-HUGE_VAL, -HUGE_VAL}, where[2] = {0.0, 0.0}, rows = Doubles::ramp();
  for (Index i = 0; i < group.padded; i += Doubles::kWidth) {
    const Doubles along = mul_add(Doubles::load(x + i), a, Doubles::load(y + i) * b);
    unroll<2>([&](int k) {
      const Doubles value = k ? -along : along;
      where[k] = max(where[k], (best[k] < value) & rows);
      best[k] = max(best[k], value);
    });
    rows = rows + static_cast<double>(Doubles::kWidth);
  }
  const auto first_of = [&](int k) {
    return static_cast<Index>(smallest(select(best[k] < largest(best[k]), HUGE_VAL, where[k])));
  };
  return {first_of(0), first_of(1)};
}

// From each lane's point to the outline, with each axis in units of its entry of `steps`.
Doubles squared_distances(std::span<const Point> corners, Doubles x, Doubles y,
                          const Point& steps) {
  const double u = 1 / steps.x, v = 1 / steps.y;
  Doubles least = HUGE_VAL;
  const Point* a = &corners.back();
  for (const Point& b : corners) {
    const double dx = (b.x - a->x) * u, dy = (b.y - a->y) * v, length = dx * dx + dy * dy;
    const Doubles px = (x - a->x) * u, py = (y - a->y) * v;
    const Doubles share = mul_add(px, dx, py * dy) * (length > 0 ? 1 / length : 0);
    const Doubles along = min(max(share, 0.0), 1.0);
    const Doubles rx = sub_mul(along, dx, px), ry = sub_mul(along, dy, py);
    least = min(least, mul_add(rx, rx, ry * ry));
    a = &b;
  }
  return least;
}

}  // namespace

template <class Visit>
void Polygon::for_each_edge(Visit visit) const {
  for (std::size_t i = 0; i < corners_.size(); ++i) {
    visit(corners_[i ? i - 1 : corners_.size() - 1], corners_[i]);
  }
}

// Heights above the edges' lines will be in tolerances. Without an inside, they are 1.
void Polygon::form_edges(const Point& tolerances) {
  edges_.clear();
  for_each_edge([&](const Point& a, const Point& b) {
    if (corners_.size() < 3) return edges_.push_back({0, 0, 1});
    const double dx = b.x - a.x, dy = b.y - a.y, u = dx * tolerances.y, v = dy * tolerances.x;
    const double factor = 1 / std::sqrt(u * u + v * v);
    edges_.push_back({dy * factor, -dx * factor, (a.y * dx - a.x * dy) * factor});
  });
}

// Sums term(place, height) for the rows' greatest heights above the edges' lines.
template <class Term>
HISISSO_FLATTEN double Polygon::sum_by_height(const Points& points, const Group& rows,
                                              Term term) const {
  const double *x = points.columns[0] + rows.start, *y = points.columns[1] + rows.start;
  Doubles total = 0.0;
  constexpr int kRun = kPadding<double> / Doubles::kWidth;
  using Rows = Bundle<double, kRun>;
  for (Index i = 0; i < rows.count; i += kPadding<double>) {
    const Rows xs = Rows::of([&](int k) { return Doubles::load(x + i + k * Doubles::kWidth); });
    const Rows ys = Rows::of([&](int k) { return Doubles::load(y + i + k * Doubles::kWidth); });
    Rows height = -HUGE_VAL;
    for (const auto& [a, b, c] : edges_) height = max(height, mul_add(xs, a, mul_add(ys, b, c)));
    unroll<kRun>([&](int k) { total = total + term(i + k * Doubles::kWidth, height[k]); });
  }
  return sum(total);
}

// Standardised descriptors have the diagonals for their principal axes.
void Polygon::sketch(const Points& points, const Group& group) {
  rest_.clear();
  for (const auto& [a, b] : {std::pair(1, 0), {1, 1}, {0, 1}, {-1, 1}}) {
    for (Index row : farthest(points, group, a, b)) rest_.push_back(point_at(points, group, row));
  }
  wrap();
}

void Polygon::draw(const Points& points, const Group& group) {
  sketch(points, group);
  rest_ = corners_;
  std::size_t count = rest_.size();
  rest_.resize(count + group.padded);
  form_edges({1, 1});
  sum_by_height(points, group, [&](Index i, Doubles height) {
    double heights[Doubles::kWidth];
    height.store(heights);
    for (Index lane = 0; lane < Doubles::kWidth; ++lane) {
      rest_[count] = point_at(points, group, i + lane);
      count += heights[lane] > kRounding;
    }
    return Doubles(0.0);
  });
  rest_.resize(count);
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
  const std::size_t count = rest_.size();
  expand(left, right, 0, count);
  if (place(left) != place(right)) expand(right, left, 0, count);
}

// Appends the corners after `from`, up to `to`, which are among rest_[begin, end). Those that lie
// beyond the edge are stacked after `end`. One that is beyond it by little more than rounding would
// make an edge of no true direction.
void Polygon::expand(Point from, Point to, std::size_t begin, std::size_t end) {
  if (begin == end) return corners_.push_back(to);
  if (rest_.size() < 2 * end - begin) rest_.resize(2 * end - begin);
  const double least = kTied / 100 * (std::abs(to.x - from.x) + std::abs(to.y - from.y));
  Point* points = rest_.data();
  std::size_t top = end, far = begin;
  double most = 0;
  for (std::size_t i = begin; i < end; ++i) {
    const double height = rightward(from, to, points[i]);
    points[top] = points[i];
    top += height > least;
    far = height > most ? i : far;
    most = std::max(most, height);
  }
  if (top == end) return corners_.push_back(to);
  const Point corner = points[far];
  if (top == end + 1) top = end;
  expand(from, corner, end, top);
  expand(corner, to, end, top);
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

double Polygon::distance(const Point& point) const {
  return std::sqrt(smallest(squared_distances(corners_, point.x, point.y, {1, 1})));
}

double Polygon::weight_inside(const Points& points, const Point& tolerances, const Group& guests,
                              const double* weights) {
  form_edges(tolerances);
  // A row below this height is within a tolerance, even beyond the sharpest corner.
  double cosine = 1;
  for (std::size_t i = 0; i < edges_.size(); ++i) {
    const auto &p = edges_[i], &q = edges_[i ? i - 1 : edges_.size() - 1];
    cosine = std::min(cosine, p[0] * q[0] * tolerances.x * tolerances.x +
                                  p[1] * q[1] * tolerances.y * tolerances.y);
  }
  const Doubles sure = std::sqrt(std::max(1 + cosine - 1e-12, 0.0)) / 2;
  return sum_by_height(points, guests, [&](Index i, Doubles height) {
    const auto at = [&](const double* values) { return Doubles::load(values + guests.start + i); };
    Doubles inside = height <= sure;
    if (const Doubles near = (sure < height) & (height <= 1.0); any(near)) {
      const Doubles x = at(points.columns[0]), y = at(points.columns[1]);
      inside = inside | (near & (squared_distances(corners_, x, y, tolerances) <= 1.0));
    }
    return inside & at(weights);
  });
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
