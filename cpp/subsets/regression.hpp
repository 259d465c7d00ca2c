// Exhaustive l0 regression: the subsets of a subspace with the least squared error.
//
// The Gram matrix only rules subsets out. Its diagonal is lowered by a bound on its rounding error,
// so that it overrates a subset; what still beats the bar is refitted by QR and ranked on that. A
// column counts as dependent where either finds its pivot under the floor. Shared signs can only
// raise an error, so they too are left to the refit.
#pragma once

#include <memory>
#include <optional>

#include "subsets/pair_sieve.hpp"
#include "subsets/pairs.hpp"
#include "subsets/subspace.hpp"
#include "subsets/triples.hpp"

namespace hisisso {

// The loss of a subset is its residual's length over the target's.
class RegressionSearch : public SubsetJob {
 public:
  RegressionSearch(const Space& space, std::span<const Recipe> recipes, Target target,
                   const SubsetOptions& options, const Team& team);
  ~RegressionSearch() override;

  Index items() const override { return items_; }
  void run(Index begin, Index end, const Team& team) override;

 private:
  // The Gram matrices and correlations of all tasks, given the members chosen so far.
  struct Level {
    std::vector<Grid<double>> grams;  // read below the diagonal only
    Grid<double> variances, correlations;
    double drop = 0;
  };
  struct Worker;

  Level make_level(bool with_grams) const;
  void multiply(Index task, Index rows_from, Index columns_from, double* out, Index stride) const;
  void correlate(Index j, const double* column);
  void form_grams(const Team& team);
  Index span() const;
  void number_items();
  double need(double drop) const;
  void refit(double drop, Worker& worker);

  void try_singles(Index item, Worker& worker);
  void try_pairs(Index item, Worker& worker);
  void sift_pairs(Index top, Index side, Worker& worker);
  void try_prefix(Index item, Worker& worker);
  void walk(int depth, Index end, Worker& worker);
  bool reduce(const Level& level, Index pivot, std::span<Reduced> out, double& drop) const;
  bool eliminate(int depth, Index pivot, Worker& worker);
  void finish(int depth, Index first, Index end, Worker& worker);
  void sift_triples(const Level& level, int depth, Index first, Index end, Worker& worker);
  void try_pivots(const Level& level, int depth, Index begin, Index end, Worker& worker);

  Target target_;
  Index tasks_;
  double margin_;
  Level root_;
  int prefix_ = 0;  // how many members an item fixes, from four terms on
  Index items_ = 0;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace hisisso
