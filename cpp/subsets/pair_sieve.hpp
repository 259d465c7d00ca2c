// The hot loop of the two-term l0 search in one task: rules pairs out on float32 products.
//
// A pair falls short exactly if H = G - t t' is positive definite, as for triples. The screened
// columns all resemble the target, so its part in them is taken out in float64 first. What is left
// has unit length, and with c the product of two such rests the test is |c - l_i l_j| < s_i s_j.
#pragma once

#include <functional>

#include "support/buffer.hpp"

namespace hisisso {

// Standardised columns that follow each other in a grid, and their correlations with the target.
struct Band {
  const Grid<double>& columns;
  const double* correlations;
  Index first, count;
};

// One thread's.
class PairSieve {
 public:
  // `margin` bounds the rounding of products in float64, and `most` is the widest band.
  PairSieve(std::span<const double> target, double margin, Index most);
  // Calls survivor(i, j) for the columns j < i of the two bands that may lower the squared error by
  // `need`, which may rise from call to call.
  void sift(const Band& rows, const Band& columns, const std::function<double()>& need,
            const std::function<void(Index i, Index j)>& survivor);

 private:
  struct Side {
    Grid<float> rests;
    Buffer<float> l, s;
  };
  double inverse_rest(double correlation) const;
  void round_rests(const Band& band, Index from, Index length, Side& side) const;
  void multiply(const Band& rows, const Band& columns);
  void aim(const Band& band, double need, Side& side) const;

  std::span<const double> target_;
  double margin_;
  Side rows_, columns_;
  Grid<float> products_, part_;
};

}  // namespace hisisso
