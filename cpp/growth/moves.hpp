// The neighbours of a formula, with starting values that keep its predictions nearly as they are.
#pragma once

#include "growth/library.hpp"

namespace hisisso {

// All are about the formula that the fitter has in hand, after `held_out_errors`.
class Moves {
 public:
  Moves(const Table& table, const Algebra& algebra, Fitter& fitter)
      : table_(table), algebra_(algebra), fitter_(fitter) {}

  // The ways to put in what screening found.
  void insert(const Insertion& insertion, std::vector<Term>& out) const;
  // A random function around a node, or a shift of it.
  void bend(int node, bool waves, Random& random, std::vector<Term>& out) const;
  // The formula with a constant in place of a node.
  Term without(int node) const;
  // Every formula with one node, function, constant or free exponent less.
  std::vector<Term> shorter() const;

 private:
  struct Moments {
    double mean, deviation;
  };
  Moments moments(int node, const double* values) const;
  const Term& root() const { return fitter_.node(fitter_.nodes() - 1); }
  Term with(int node, Term replacement) const {
    return replaced(root(), node, std::move(replacement));
  }
  Term matched(int node, Term stand_in, const double* values, bool shift) const;

  const Table& table_;
  const Algebra& algebra_;
  Fitter& fitter_;
};

}  // namespace hisisso
