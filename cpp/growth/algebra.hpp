// The normal form of a growing formula: the same function, with no operator or constant to spare.
//
// Sums and products are flattened, and their like terms and factors collected. A scale that only
// repeats another is moved outwards and merged. Where units do not fit, a constant is put in to
// carry the difference: so units are a price, and never a ban.
#pragma once

#include <optional>

#include "expressions/unit_tags.hpp"
#include "growth/term.hpp"
#include "support/hash.hpp"

namespace hisisso {

class Algebra {
 public:
  // `units` are those of the columns, then that of the target.
  Algebra(std::vector<UnitTag> units, std::vector<bool> nonnegative, OperatorSet allowed);

  // With `shuffle`, terms and factors are regrouped at random, which offers other nodes to grow at.
  Term normal(Term root, Random* shuffle = nullptr) const;
  bool allows(Op op) const { return allowed_[static_cast<int>(op)]; }
  bool allows(const Term& term) const { return (operators_in(term) & ~allowed_).none(); }
  bool nonnegative(const Term& term) const;

 private:
  struct Product;
  // Nothing if a constant lets it have any unit.
  std::optional<UnitTag> unit_of(const Term& term) const;
  Term tidy(Term term, Random* shuffle) const;
  Term tidy_sum(Term term, Random* shuffle) const;
  Term tidy_product(Term term, Random* shuffle) const;
  Term tidy_function(Term term) const;
  void gather(Term term, double power, bool tuned, Product& product) const;
  bool spread(Term& term, double power, bool tuned, Product& product) const;
  Term power_of(Term base, double power) const;
  Term under(const Term& outer, Term body) const;

  std::vector<UnitTag> units_;
  std::vector<bool> nonnegative_;
  OperatorSet allowed_;
};

}  // namespace hisisso
