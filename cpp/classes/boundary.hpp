// Linear boundaries between the classes of one task: a support-vector machine with one score per
// class and the squared hinge loss (Weston and Watkins), solved by Newton's method.
#pragma once

#include "classes/cholesky.hpp"
#include "classes/groups.hpp"

namespace hisisso {

class Boundary {
 public:
  void fit(const Points& points, std::span<const Group> classes, const double* weights);

  // A class's score is its slopes times the point, plus its last number. The first class's is 0.
  const double* score(Index group) const { return &scores_[group * width_]; }
  // The weighted loss, with the small penalty that widens the margin of separable classes.
  double objective() const { return objective_; }
  // The weight of rows whose own class does not have the largest score.
  double errors(const double* weights) const;
  // Writes one class's score less another's, at the positions of `rows`.
  void leads(Index own, Index rival, const Group& rows, double* out) const;

 private:
  double evaluate(std::span<const double> scores);
  template <int Dimension>
  void take_moments();
  template <int Dimension>
  double sum_losses();
  void form_system();
  bool newton_step();

  const Points* points_ = nullptr;
  std::span<const Group> classes_;
  const double* weights_ = nullptr;
  Index width_ = 0;
  double objective_ = 0;
  std::vector<double> scores_, trial_;
  Cholesky system_;
  // The loss is quadratic while the same rows fall short of their margins. So all that is needed of
  // them are sums of z z', with z a point and a 1: by own class, entry of the triangle, and rival.
  Buffer<double> moments_, earlier_;
  Buffer<double> by_class_, gradient_;  // the scores and their gradient, coordinate by coordinate
  Index stride_ = 0;                    // the classes, in whole registers
};

}  // namespace hisisso
