// Classification's two searches: screening by overlap on a line, and the best-separating subsets.
#pragma once

#include <memory>

#include "classes/hull_sieve.hpp"
#include "classes/overlap.hpp"
#include "screening/criterion.hpp"
#include "subsets/subspace.hpp"

namespace hisisso {

struct Separation {
  std::vector<int> labels, convex;  // for each row
  double margin;                    // around hulls, in the descriptors' own units
  bool by_overlap;                  // rank by `Overlap`, not by the rows misclassified

  Groups groups(const Samples& samples) const { return {samples, labels, convex}; }
};

// The overlap on a line. It is the least over several sets of rows: those that earlier models left
// mixed. Each set has a label for every row, which is -1 for those left out of it.
class RangeOverlap : public Criterion {
 public:
  RangeOverlap(const Samples& samples, const Separation& separation,
               std::span<const int> label_sets);
  void losses(const double* descriptor, const Spread* spreads, double* out,
              std::vector<double>& work) const override;

 private:
  std::vector<Groups> sets_;
  double margin_, rivals_;
};

// Ties in the rows misclassified go to the smaller hinge loss, or the wider margin.
class SeparationSearch : public SubsetJob {
 public:
  SeparationSearch(const Space& space, std::span<const Recipe> recipes,
                   const Separation& separation, const SubsetOptions& options, const Team& team);
  ~SeparationSearch() override;

  Index items() const override { return ceil_div(subsets_, per_item_); }
  void run(Index begin, Index end, const Team& team) override;

  // A classifier on some of the columns, in the caller's units and row order.
  struct Fit {
    std::vector<double> scores;  // the slopes, then the intercept, of each class of each task
    std::vector<double> mixed;   // 1 for a row that overlaps another class
    Index errors = 0;            // rows in the wrong class
  };
  // One for each run of `dimension` columns in `members`.
  std::vector<Fit> fits(std::span<const Index> members, const Team& team);
  const Groups& groups() const { return groups_; }

 private:
  struct Worker;
  void choose_members(const Members& members, Worker& worker) const;
  Worker& worker_of(int thread);
  Fit fit(const Members& members, Worker& worker) const;
  void judge(const Members& members, Worker& worker);

  Separation separation_;
  Groups groups_;
  Grid<double> gathered_;
  std::optional<RoundedColumns> rounded_;
  Index subsets_, per_item_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace hisisso
