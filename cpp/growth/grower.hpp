// Grows formulas step by step, and keeps the best of each size.
#pragma once

#include <optional>

#include "expressions/intervals.hpp"
#include "growth/algebra.hpp"
#include "growth/table.hpp"

namespace hisisso {

struct Grown {
  Term term;
  int size = 0;
  double error = HUGE_VAL, held_out = HUGE_VAL;  // mean squares
  double cost = HUGE_VAL;  // the length of its held-out errors' description, in nats
  bool proved = false;
  bool daring = false;  // it is not proved, or has an operator that is in reserve
};

// The least costly formula of each size.
class Archive {
 public:
  void offer(const Grown& formula);
  void merge(const Archive& other);
  // Those that cost less than every smaller one, the smallest first.
  std::vector<Grown> front() const;

 private:
  std::vector<std::optional<Grown>> by_size_;
};

struct GrowthOptions {
  std::vector<UnitTag> units;  // of each column, then of the target
  OperatorSet operators;
  OperatorSet in_reserve;     // further ones, for daring formulas only
  std::vector<Claim> claims;  // the narrowest first
  int max_size;
  std::uint64_t seed;
};

class Grower {
 public:
  Grower(Table table, GrowthOptions options);

  // Tunes a formula from elsewhere, and keeps it and what is left of it after pruning.
  void adopt(Term term);
  // Only tunes it, and rounds the constants that the rows cannot tell from simple numbers.
  Grown polished(Term term, bool round) const;
  // A few chains of growth, from the formulas kept so far, each of at most `work`. What they find
  // does not depend on the threads.
  void grow(int chains, double work, const Team& team);

  Index columns() const { return table_.columns.rows(); }
  // In passes over the rows.
  double work() const { return work_; }
  bool exact() const;
  std::vector<Grown> front(bool daring) const { return (daring ? all_ : sound_).front(); }

 private:
  class Chain;
  double length_of(const Grown& formula) const { return formula.cost + price_ * formula.size; }
  Grown shortest(const Archive& archive) const;
  void take_in(const Chain& chain);

  Table table_;
  GrowthOptions options_;
  Algebra algebra_;
  double price_;  // of an operator, in nats
  Archive sound_, all_;
  int chains_ = 0;
  double work_ = 0;
};

}  // namespace hisisso
