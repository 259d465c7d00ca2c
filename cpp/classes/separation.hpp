// Classification's two searches: screening by overlap on a line, and the best-separating subsets.
#pragma once

#include <memory>

#include "classes/groups.hpp"
#include "screening/criterion.hpp"
#include "subsets/subspace.hpp"

namespace hisisso {

// The weight of rows within another class's range, then how much the ranges overlap, or how far
// apart they are. It is the least over several sets of rows: those that earlier models left mixed.
class RangeOverlap : public Criterion {
 public:
  RangeOverlap(std::vector<Groups> sets, double margin) : sets_(std::move(sets)), margin_(margin) {}
  void losses(const double* descriptor, const Spread* spreads, double* out,
              std::vector<double>& work) const override;

 private:
  double loss(const Groups& groups, const double* values, const Spread* spreads,
              double* ranges) const;

  std::vector<Groups> sets_;
  double margin_;
};

struct Separation {
  std::vector<int> labels;
  double margin;    // around hulls, in the descriptors' own units
  bool by_overlap;  // rank by the rows in other classes' hulls, not by those misclassified
};

// Ties go to the boundary with the smaller hinge loss, or the wider margin.
class SeparationSearch : public SubsetJob {
 public:
  SeparationSearch(const Space& space, std::span<const Recipe> recipes,
                   const Separation& separation, const SubsetOptions& options, const Team& team);
  ~SeparationSearch() override;

  Index items() const override { return ceil_div(subsets_, per_item_); }
  void run(Index begin, Index end, const Team& team) override;

  // A classifier on all the columns, in the caller's units and row order.
  struct Fit {
    std::vector<int> tasks, labels;  // of each score
    std::vector<double> scores;      // the slopes, then the intercept, of each
    std::vector<double> mixed;       // 1 for a row inside another class's hull
  };
  Fit fit_all();

 private:
  struct Worker;
  void choose_members(const Members& members, Worker& worker) const;
  void judge(const Members& members, Worker& worker);

  Separation separation_;
  Groups groups_;
  Grid<double> gathered_;
  Index subsets_, per_item_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace hisisso
