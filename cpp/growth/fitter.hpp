// A formula's values, derivatives and errors on a table, and the tuning of all its constants.
#pragma once

#include "fitting/levenberg.hpp"
#include "growth/table.hpp"
#include "growth/term.hpp"

namespace hisisso {

// One thread's. Errors are weighted mean squares, and infinite if the formula is undefined.
class Fitter {
 public:
  explicit Fitter(const Table& table);

  // Makes `term` the formula in hand, which must stay where it is. Gives its error.
  double take(Term& term);
  // The values of the formula in hand, with no error.
  const double* values_of(Term& term);

  // All of these are about the formula in hand.
  double tune(int steps);
  // Its error after tuning, if it were linear in its constants.
  double promised_error();
  // Its leave-one-out error under the same assumption, and a wary one that counts each row's
  // leverage twice: a constant that serves a few rows is a risk. This sets `basis` and all
  // `slope`s.
  struct HeldOut {
    double plain, wary;
  };
  HeldOut held_out_errors();
  // Sets constants to whole numbers, halves or quarters while the error stays within `allowed`.
  void round_constants(double allowed);

  // Nodes are numbered as by `list_nodes`.
  int nodes() const { return static_cast<int>(nodes_.size()); }
  const Term& node(int i) const { return *nodes_[i].term; }
  int parent(int i) const { return nodes_[i].parent; }
  int operand(int i) const { return nodes_[i].left; }
  const double* value(int i) const { return nodes_[i].value; }
  // The derivative of the weighted, linked prediction by the node's value.
  const double* slope(int i) const { return nodes_[i].slope; }
  const double* misses() const { return misses_.data(); }
  // An orthonormal basis of the derivatives by the constants.
  std::span<const double* const> basis() const { return basis_; }

  // Passes over the rows so far: a measure of work that no clock enters.
  double work = 0;

 private:
  struct Slot {
    Term* term;
    int left, right, parent;
    bool tuned_below;
    const double *raw, *value, *slope;  // `raw` is before the node's scale and shift
  };
  struct Constant {
    double* value;
    int node;
    bool geometric;  // it moves by factors
  };

  int add_slots(Term& term);
  void list_constants();
  bool bends(int node) const;
  bool prefers_scale(int node) const;
  double* row(int node, int which) { return rows_[kRowsPerNode * node + which]; }
  void forward();
  double measure();
  void backward(bool everywhere);
  void linearise(bool everywhere);
  bool attempt(const Eigen::VectorXd& step);
  void orthonormalise();

  static constexpr int kRowsPerNode = 6;
  const Table& table_;
  Index length_;
  std::vector<Slot> nodes_;
  std::vector<Constant> constants_;
  std::vector<const double*> jacobian_, basis_;
  std::vector<double> before_;
  Grid<double> rows_, orthonormal_;
  Buffer<double> misses_, link_slopes_, spare_, exponent_;
  Levenberg tuner_{1e-5, 1e-13};
  double error_ = 0;
  bool current_ = false;  // whether the values are those of the constants
};

}  // namespace hisisso
