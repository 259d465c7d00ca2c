#include "classes/overlap.hpp"

#include <algorithm>

#include "support/simd.hpp"

namespace hisisso {
namespace {

constexpr auto kTies = [] {
  std::array<double, kMaxDimension> ties{};
  ties.fill(kTied);
  return ties;
}();

void find_range(const double* values, const Group& group, double* range) {
  Doubles low = values[group.start], high = low;
  for (Index i = group.start; i < group.start + group.padded; i += Doubles::kWidth) {
    low = min(low, Doubles::load(values + i));
    high = max(high, Doubles::load(values + i));
  }
  range[0] = smallest(low), range[1] = largest(high);
}

double weight_between(const double* values, const double* weights, const Group& group, double low,
                      double high) {
  return sum_over<double>(group.padded, [=](Index i) {
    const Doubles x = Doubles::load(values + group.start + i);
    return (Doubles(low) <= x) & (x <= high) & Doubles::load(weights + group.start + i);
  });
}

}  // namespace

double Overlap::loss(double rivals) const {
  return ranked_loss(weight / rivals, size() < 0 ? 0.5 / (1 - size()) : 0.5 + 0.5 * size());
}

Overlap Overlap::of_loss(double loss, double rivals) {
  const auto [share, tie_break] = unranked(loss);
  Overlap overlap;
  overlap.weight = share * rivals;
  tie_break < 0.5 ? overlap.add_gap(0.5 / tie_break - 1) : overlap.add_common(2 * tie_break - 1);
  return overlap;
}

void add_ranges(const double* values, std::span<const Group> classes, const double* weights,
                double tolerance, double* ranges, Overlap& overlap) {
  const auto add_guests = [&](Index hosts, Index guests) {
    if (!classes[hosts].convex) return;
    overlap.weight +=
        weight_between(values, weights, classes[guests], ranges[2 * hosts] - tolerance,
                       ranges[2 * hosts + 1] + tolerance);
  };
  for (Index i = 0; i < std::ssize(classes); ++i) {
    find_range(values, classes[i], ranges + 2 * i);
    for (Index j = 0; j < i; ++j) {
      add_guests(i, j), add_guests(j, i);
      if (!classes[i].convex || !classes[j].convex) continue;
      const double *a = ranges + 2 * i, *b = ranges + 2 * j;
      const double common = std::min(a[1], b[1]) - std::max(a[0], b[0]) + kTied;
      const double shorter = std::min(a[1] - a[0], b[1] - b[0]) + kTied;
      common < 0 ? overlap.add_gap(-common) : overlap.add_common(common / shorter);
    }
  }
}

OverlapTest::OverlapTest(const Groups& groups)
    : groups_(groups),
      ranges_(groups.length()),
      inside_(groups.length()),
      doubted_(groups.length()),
      leads_(groups.length()) {}

Overlap OverlapTest::measure(const Points& points, const Grid<double>& tolerances, double enough) {
  points_ = &points, enough_ = enough, overlap_ = {};
  for (Index task = 0; task < tolerances.rows(); ++task) {
    const auto& classes = groups_.tasks()[task];
    tolerances_ = tolerances[task];
    if (points.dimension == 1) {
      add_ranges(points.columns[0], classes, groups_.weights(), tolerances_[0], ranges_.data(),
                 overlap_);
      continue;
    }
    for (auto a = classes.begin(); a != classes.end(); ++a) {
      for (auto b = a + 1; b != classes.end() && !may_stop(); ++b) {
        if (!a->convex && !b->convex) continue;
        const Group &first = a->convex ? *a : *b, &second = a->convex ? *b : *a;
        points.dimension == 2 ? add_pair_in_plane(first, second) : add_pair_in_space(first, second);
      }
    }
  }
  return overlap_;
}

void OverlapTest::mark_enclosed(const Points& points, const Grid<double>& tolerances,
                                double* rows) {
  for (Index task = 0; task < tolerances.rows(); ++task) {
    for (const Group& hosts : groups_.tasks()[task]) {
      for (const Group& guests : groups_.tasks()[task]) {
        if (&hosts == &guests || !hosts.convex) continue;
        hulls_.weight_inside(points, tolerances[task], hosts, guests, groups_.weights(), HUGE_VAL,
                             rows);
      }
    }
  }
}

void OverlapTest::doubt(Index position) {
  doubted_[position] = 1;
  overlap_.weight += groups_.weights()[position];
}

// `a` has a hull. If `b` has none it may lie on both sides of `a`, but must then enclose a row.
bool OverlapTest::misleads_in_plane(const Group& a, const Group& b) {
  if (b.convex) {
    return (a.count > 2 && first_.flat()) || (b.count > 2 && second_.flat()) ||
           room_.cross(first_, second_);
  }
  return room_.cross(first_, second_) &&
         second_.weight_inside(*points_, {kTied, kTied}, a, groups_.weights()) == 0;
}

void OverlapTest::add_pair_in_plane(const Group& a, const Group& b) {
  const Point tolerances{tolerances_[0], tolerances_[1]};
  const double before = overlap_.weight, *weights = groups_.weights();
  first_.draw(*points_, a);
  second_.draw(*points_, b);
  if (misleads_in_plane(a, b)) {
    for (const Group* group : {&a, &b}) {
      for (Index i = group->start; i < group->end(); ++i) doubt(i);
    }
    if (may_stop()) return;
    // On a curve every row is a corner, and the sketches are enough to order such subsets.
    first_.sketch(*points_, a);
    second_.sketch(*points_, b);
  } else {
    overlap_.weight += first_.weight_inside(*points_, tolerances, b, weights) +
                       (b.convex ? second_.weight_inside(*points_, tolerances, a, weights) : 0);
  }
  if (b.convex && !may_stop()) add_size_in_plane(overlap_.weight > before);
}

void OverlapTest::add_size_in_plane(bool may_meet) {
  const double smaller = std::min(first_.area(), second_.area());
  if (may_meet && (first_.flat() || second_.flat())) return overlap_.add_common(1);
  const double common = may_meet ? room_.common_area(first_, second_) : 0;
  common > 0 ? overlap_.add_common(common / smaller)
             : overlap_.add_gap(gap_between(first_, second_));
}

// The greatest lead in `a` and the least in `b`, of all rows or of those that no hull holds.
std::pair<double, double> OverlapTest::facing_ends(const Group& a, const Group& b,
                                                   bool enclosed_too) const {
  double highest = -HUGE_VAL, lowest = HUGE_VAL;
  for (Index i = a.start; i < a.end(); ++i) {
    if (enclosed_too || !inside_[i]) highest = std::max(highest, leads_[i]);
  }
  for (Index i = b.start; i < b.end(); ++i) {
    if (enclosed_too || !inside_[i]) lowest = std::min(lowest, leads_[i]);
  }
  return {highest, lowest};
}

// The size is the boundary's loss, whose root spreads out the tiny ones of separable classes.
void OverlapTest::add_pair_in_space(const Group& a, const Group& b) {
  const double* weights = groups_.weights();
  const std::array pair{a, b};
  for (const Group& group : pair) std::fill_n(&inside_[group.start], group.padded, 0.0);
  const auto add_guests = [&](const Group& hosts, const Group& guests) {
    overlap_.weight += hulls_.weight_inside(*points_, tolerances_, hosts, guests, weights,
                                            enough_ - overlap_.weight, inside_.data());
  };
  add_guests(a, b);
  if (b.convex && !may_stop()) add_guests(b, a);
  if (may_stop()) return;
  boundary_.fit(*points_, pair, weights);
  overlap_.add_common(std::sqrt(std::sqrt(boundary_.objective())));
  if (!b.convex && hulls_.weight_inside(*points_, kTies.data(), b, a, weights, 0, leads_.data()))
    return;
  for (const Group& group : pair) boundary_.leads(1, 0, group, leads_.data());
  if (const auto ends = facing_ends(a, b, false); ends.first < ends.second) return;
  const auto [highest, lowest] = facing_ends(a, b, true);
  for (Index i = a.start; i < a.end(); ++i) {
    if (!inside_[i] && leads_[i] >= lowest) doubt(i);
  }
  for (Index i = b.start; i < b.end(); ++i) {
    if (!inside_[i] && leads_[i] <= highest) doubt(i);
  }
}

}  // namespace hisisso
