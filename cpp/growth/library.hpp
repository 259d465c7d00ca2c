// SISSO's screening at every node of a formula.
//
// Let r be the residual, w the derivative of the prediction by a node's value v (times v, for a
// factor), and Q an orthonormal basis of the derivatives by the constants. With g = w f, putting
// c f in at that node lowers the squared error by (g . r)^2 / (|g|^2 - |Q'g|^2), to first order.
#pragma once

#include "expressions/intervals.hpp"
#include "growth/algebra.hpp"
#include "growth/fitter.hpp"

namespace hisisso {

// v becomes v + c (f - centre), or is multiplied by 1 + c (f - centre).
struct Insertion {
  int node;
  bool multiplies;
  const Term* feature;
  double coefficient, centre;
  double worth;  // the share of the squared error that it removes, less the price of its size
};

class Library {
 public:
  // The simple functions of each column, and a random share of their combinations. With a `claim`,
  // only those that are defined on all its ranges.
  Library(const Table& table, const Algebra& algebra, Fitter& fitter, const Claim* claim,
          bool waves, Random& random);

  // The best insertions into the formula that the fitter has in hand, after `held_out_errors`.
  std::vector<Insertion> screen(Fitter& fitter, double price, Index count, Random& random) const;

 private:
  struct Feature {
    Term term;
    int size;
    double mean, deviation;
  };
  class Screening;
  void offer(Term term, Fitter& fitter);

  const Table& table_;
  const Algebra& algebra_;
  std::vector<Feature> features_;
  Grid<float> panels_;  // standardised values, a register of features row by row
  Index columns_;       // the first features, which are the columns themselves
};

}  // namespace hisisso
