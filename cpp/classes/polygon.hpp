// Convex hulls in the plane.
#pragma once

#include <array>

#include "classes/groups.hpp"

namespace hisisso {

struct Point {
  double x, y;
  const Group* owner = nullptr;
};

class Polygon {
 public:
  // Becomes the hull of a class's outermost rows in eight directions, which holds most others.
  void sketch(const Points& points, const Group& group);
  // Becomes the hull of all its rows.
  void draw(const Points& points, const Group& group);

  // Anticlockwise. There are only one or two if the rows lie on a line.
  std::span<const Point> corners() const { return corners_; }
  double area() const;
  // Whether it is nowhere wider than tied rows are apart.
  bool flat() const;
  // From `point` to the outline.
  double distance(const Point& point) const;
  // The weight of the `guests` inside, or within the ellipse of `tolerances` around it.
  double weight_inside(const Points& points, const Point& tolerances, const Group& guests,
                       const double* weights);

  // Whether the two outlines cross more than twice. Then the corners of their common hull change
  // hands more than twice, and no line separates the rows that lie outside the other's hull.
  // This polygon is used as room, here and in `common_area`.
  bool cross(const Polygon& a, const Polygon& b);
  double common_area(const Polygon& a, const Polygon& b);

 private:
  void enclose(const Polygon& a, const Polygon& b);
  void wrap();
  void expand(Point from, Point to, std::size_t begin, std::size_t end);
  template <class Visit>
  void for_each_edge(Visit visit) const;
  void form_edges(const Point& tolerances);
  template <class Term>
  double sum_by_height(const Points& points, const Group& rows, Term term) const;

  std::vector<Point> corners_, rest_;
  std::vector<std::array<double, 3>> edges_;
};

// The least distance between the outlines of two polygons that do not cross.
double gap_between(const Polygon& a, const Polygon& b);

}  // namespace hisisso
