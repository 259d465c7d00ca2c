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

// The least costly formula of each size. A constant is smaller than a lone column.
class Archive {
 public:
  void offer(const Grown& formula);
  void merge(const Archive& other);
  // Those that cost less than every smaller one, the smallest first.
  std::vector<Grown> front() const;

 private:
  std::vector<std::optional<Grown>> by_size_;
};

// What the user demands of every formula but a constant.
struct Demands {
  std::optional<Claim> claim;
  // For each column, the table's own that it reads, as bits. Empty if there is no limit on them.
  std::vector<std::uint64_t> sources;
  std::uint64_t required = 0;
  int most_sources = 64;
};

struct GrowthOptions {
  std::vector<UnitTag> units;  // of each column, then of the target
  OperatorSet operators;
  OperatorSet in_reserve;     // further ones, for daring formulas only
  std::vector<Claim> claims;  // the narrowest first
  int max_size;
  std::uint64_t seed;
  Demands demands;
};

class Grower {
 public:
  Grower(Table table, GrowthOptions options);

  // Tunes a formula from elsewhere, and keeps it and what is left of it after pruning.
  void adopt(Term term);
  // The same, and some chains set out from it as it is, however little it explains so far.
  void favour(const Term& term);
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
  std::vector<Term> favoured_;
  int chains_ = 0;
  double work_ = 0;
};

}  // namespace hisisso
