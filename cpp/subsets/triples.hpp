// The hot loop of the l0 search in one task: rules out, in float32, the last three members.
//
// With G their Gram matrix and t their correlations over the root of the drop in error that is
// needed, three columns fall short exactly if H = G - t t' is positive definite. H is formed in
// float64, where its terms cancel. Its Cholesky factor is then taken in float32, with the diagonal
// lowered by more than that can be off, so that success is a proof. The lanes hold the first member
// a, which leaves two multiplications for each b and c: |H_bc - l_b l_c| < s_b s_c.
// What that cannot rule out is eliminated in float64.
#pragma once

#include <functional>

#include "subsets/pairs.hpp"

namespace hisisso {

// The columns that may complete a subset, less what its members so far explain.
struct Remainder {
  GramView gram;  // read below the diagonal only
  const double *variances, *correlations;
  Index size;
};

// One thread's.
class TripleSieve {
 public:
  // First members that share each trip through the Gram matrix.
  static constexpr Index kSpan = 64;
  // Receives a triple and the drop in squared error that the Gram matrix promises for it.
  using Found = std::function<void(Index c, Index b, Index a, double drop)>;

  explicit TripleSieve(Index size);
  // Tries every a < b < c with a among the kSpan from `first`, and c from `least`. `need` may rise
  // from call to call.
  void sift(const Remainder& columns, Index first, Index least, const std::function<double()>& need,
            const Found& found);

 private:
  void aim(const Remainder& columns, Index first, double need);
  void round_rows(const Remainder& columns, Index first, Index top);
  void try_rows(const Remainder& columns, Index first, Index lanes, Index top, double need,
                const Found& found) const;

  Buffer<double> t_, diagonal_;
  Grid<float> rows_;     // of H
  Grid<float> factors_;  // for each register of a: l and s of each later column
};

}  // namespace hisisso
