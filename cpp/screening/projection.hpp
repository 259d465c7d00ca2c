// Projection scores: how much of a residual an expression f can explain.
//
// Every score is a sum over tasks of (c . s)^2 / (|f|^2 - |s_fitted|^2 + (v . s_fitted)^2), where s
// holds f's products with an orthonormal basis. The basis starts with the terms already fitted and
// goes on with directions that span the residuals, the most important first. One choice of c and v
// is a question: c is its residual, and v the direction that is freed when it drops a term.
#pragma once

#include "fitting/least_squares.hpp"
#include "screening/criterion.hpp"

namespace hisisso {

class Projection : public Criterion {
 public:
  // Classic SISSO: the largest squared correlation with any of the residuals.
  static Projection correlation(const Samples& samples, MatrixView residuals);
  // The true drop in squared error. List 0 is for adding a term to `terms`, and list 1 + d for
  // replacing term d.
  static Projection error_drop(const Samples& samples, const Grid<double>& terms,
                               const Target& target);

  Index lists() const override { return fitted_ > 0 ? questions_ : 1; }
  Index list_of(Index question) const { return fitted_ > 0 ? question : 0; }
  void losses(const double* descriptor, const Spread* spreads, double* out,
              std::vector<double>& work) const override;

  Index questions() const { return questions_; }
  Index fitted() const { return fitted_; }
  Index rank() const { return std::ssize(basis_); }
  const double* direction(Index j) const { return basis_[j].data(); }
  // The j-th entries of c and of v, for all questions.
  const double* residual_weights(Index task, Index j) const { return &c_[at(task, j)]; }
  const double* freed_weights(Index task, Index j) const { return &v_[at(task, j)]; }
  // The fewest directions that leave no more than `tolerance` of any residual's length.
  Index rank_within(double tolerance) const;

 private:
  Projection(const Samples& samples, Index questions) : samples_(samples), questions_(questions) {}
  Index at(Index task, Index j) const { return (task * rank() + j) * questions_; }
  void span_residuals(Grid<double> residuals);
  void express(const Grid<double>& residuals);

  const Samples& samples_;
  Index questions_, fitted_ = 0;
  std::vector<Buffer<double>> basis_;
  std::vector<double> c_, v_;
  std::vector<double> remainders_;  // by number of directions used
};

}  // namespace hisisso
