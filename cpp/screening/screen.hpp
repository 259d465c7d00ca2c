// Sure independence screening: the best expressions of a space by some criterion.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <unordered_set>

#include "expansion/space.hpp"
#include "screening/criterion.hpp"
#include "screening/crowd.hpp"
#include "screening/stages.hpp"
#include "screening/tiles.hpp"
#include "support/job.hpp"

namespace hisisso {

struct ScreenOptions {
  Index count = 1;              // per list
  std::vector<Index> excluded;  // identities that are already selected
  // By how many of its own ranges a descriptor's reach may pass its values. If this is finite, it
  // must be defined on the whole box, and have no idle term.
  double max_excess = HUGE_VAL;
  double max_row_share = 1;  // of a descriptor's variance, in any one row
  // Descriptors with which none may have a correlation above `max_correlation`.
  std::vector<Recipe> apart_from = {};
  double max_correlation = 1;
  // The length of the first list, if it differs. It may be 0 where there are others.
  std::optional<Index> first_count = {};
};

// How many expressions of the space the float32 sieve cannot handle.
double unsieved(const Space& space);

// The selected expressions, list by list and the best first.
struct Picks {
  std::vector<Index> lists, identities;
  std::vector<Recipe> recipes;
  std::vector<double> losses;
};

// A row of the state is: grade, complexity, operator, left, right, list, identity.
// Descriptors that differ only by scale and shift share an identity, and the simplest is kept.
class Screen : public Job {
 public:
  Screen(const Space& space, std::unique_ptr<Criterion> criterion, const ScreenOptions& options);
  ~Screen() override;

  Index items() const override { return tiling_.size(); }
  void run(Index begin, Index end, const Team& team) override;
  Index width() const override { return 7; }
  std::vector<Index> state() override;
  void absorb(std::span<const Index> state) override;

  static Picks picks(std::span<const Index> state);

  double expressions() const { return expressions_; }
  // How many were scored in float64 so far.
  Index rescored() const;

 private:
  using List = BestList<7>;
  struct Worker;

  void run_tile(const Tile& tile, Worker& worker);
  void consider(Recipe recipe, Worker& worker);
  bool selectable(const Node& node) const;
  bool spiky(const double* descriptor, double share) const;
  Index identity(const double* descriptor) const;

  const Space& space_;
  std::unique_ptr<Criterion> criterion_;
  ScreenOptions options_;
  std::unordered_set<Index> excluded_;
  Crowd crowd_;
  Grid<double> fingerprints_;
  std::optional<Stages> stages_;  // if there is a sieve
  std::vector<Block> blocks_;
  Tiling tiling_;
  double expressions_ = 0;
  std::deque<List> lists_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace hisisso
