// How much classes overlap in a few descriptors: the classic search's measure.
//
// It counts the rows in another class's hull. That count can be empty of meaning: rows on a curve
// are all corners, so no hull holds any however the classes mix. So it stands only if a plane
// separates the rows that it leaves out. Where none does, two classes overlap wholly in the plane,
// as in Fortran SISSO. In more dimensions noise alone brings that about, so there they overlap in
// every row that the other class reaches past, across their linear boundary.
#pragma once

#include <algorithm>
#include <cmath>

#include "classes/boundary.hpp"
#include "classes/hull.hpp"
#include "classes/polygon.hpp"

namespace hisisso {

// Summed over the pairs of classes in all tasks.
class Overlap {
 public:
  double weight = 0;  // of the rows that count

  // Two hulls have this share of the smaller in common, or lie this far apart.
  void add_common(double share) { shares_ += share, gap_ = 0, ++pairs_; }
  void add_gap(double gap) { gap_ = std::min(gap_, gap), ++pairs_; }
  // The mean share, or if no hulls meet the negative of the least gap.
  double size() const { return pairs_ == 0 ? 0 : gap_ > 0 ? -gap_ : shares_ / pairs_; }

  // Orders by weight and then by size. A row has at most `rivals` other classes.
  double loss(double rivals) const;
  static Overlap of_loss(double loss, double rivals);

 private:
  double shares_ = 0, gap_ = HUGE_VAL, pairs_ = 0;
};

// Adds one task's overlap on a line. `ranges` is room for two numbers a class.
void add_ranges(const double* values, std::span<const Group> classes, const double* weights,
                double tolerance, double* ranges, Overlap& overlap);

// One thread's.
class OverlapTest {
 public:
  explicit OverlapTest(const Groups& groups);

  // `tolerances` has a row for each task. It may stop early with any weight above `enough`.
  Overlap measure(const Points& points, const Grid<double>& tolerances, double enough);
  // Sets `rows` to 1 for those in another class's hull.
  void mark_enclosed(const Points& points, const Grid<double>& tolerances, double* rows);
  // The rows that `measure` has counted beyond those, so far.
  const Buffer<double>& doubted() const { return doubted_; }
  void forget_doubts() { std::ranges::fill(doubted_, 0.0); }

 private:
  bool may_stop() const { return overlap_.weight > enough_; }
  void add_pair_in_plane(const Group& a, const Group& b);
  bool misleads_in_plane(const Group& a, const Group& b);
  void add_size_in_plane(bool may_meet);
  void add_pair_in_space(const Group& a, const Group& b);
  std::pair<double, double> facing_ends(const Group& a, const Group& b, bool enclosed_too) const;
  void doubt(Index position);

  const Groups& groups_;
  const Points* points_ = nullptr;
  const double* tolerances_ = nullptr;
  double enough_ = 0;
  Overlap overlap_;

  std::vector<double> ranges_;
  Polygon first_, second_, room_;
  HullTest hulls_;
  Boundary boundary_;
  Buffer<double> inside_, doubted_, leads_;
};

}  // namespace hisisso
