// The selected descriptors, standardised, and the best subsets of them found so far.
#pragma once

#include "expansion/space.hpp"
#include "fitting/least_squares.hpp"
#include "support/job.hpp"

namespace hisisso {

struct SubsetOptions {
  int dimension = 1;
  Index keep = 1;
  // Subsets of so many first columns need not be tried: the caller has their best to absorb.
  Index searched = 0;
};

// Columns of the subspace in descending order, the order in which they are eliminated.
using Members = std::array<Index, kMaxDimension>;

// One of the best subsets, with its columns in ascending order.
struct Finalist {
  double loss;
  std::vector<Index> members;
};

// A row of the state is: grade, complexity, kMaxDimension members (-1 past the last), identity.
class SubsetJob : public Job {
 public:
  Index width() const override { return kWidth; }
  std::vector<Index> state() override;
  void absorb(std::span<const Index> state) override;
  static std::vector<Finalist> finalists(std::span<const Index> state);

 protected:
  static constexpr std::size_t kWidth = kMaxDimension + 3;

  SubsetJob(const Space& space, std::span<const Recipe> recipes, const SubsetOptions& options);
  Index size() const { return std::ssize(recipes_); }
  // Fills `columns_` and `spreads_`.
  void store_columns(const Team& team);
  void offer(const Members& members, double loss);

  const Space& space_;
  const Samples& samples_;
  std::vector<Recipe> recipes_;
  SubsetOptions options_;
  Grid<double> columns_;
  Grid<Spread> spreads_;  // columns x tasks
  std::vector<int> complexities_;
  BestList<kWidth> best_;
};

// The number of ways to choose k of n.
double choose(Index n, Index k);

// Writes the k-subset at position `rank`, in the order by largest member, then next largest...
void unrank(Index rank, int k, Index* members);

}  // namespace hisisso
