#include "genetic/unit_tags.hpp"

#include <algorithm>

namespace hisisso {
namespace {

constexpr UnitTag kPrime = (UnitTag{1} << 61) - 1;
constexpr std::size_t kMostMonomials = 30000, kPerUnit = 24, kMostFactors = 6;

UnitTag negative(UnitTag a) { return (kPrime - a) % kPrime; }

UnitTag product(UnitTag a, UnitTag b) {
  UnitTag result = 0;
  for (; b > 0; b >>= 1, a = 2 * a % kPrime) result = (result + (b & 1) * a) % kPrime;
  return result;
}

UnitTag times(UnitTag a, Index factor) {
  return product(factor < 0 ? negative(a) : a, static_cast<UnitTag>(std::abs(factor)));
}

// By Fermat's little theorem.
UnitTag inverse(UnitTag a) {
  UnitTag result = 1;
  for (UnitTag power = kPrime - 2; power > 0; power >>= 1, a = product(a, a)) {
    if (power & 1) result = product(result, a);
  }
  return result;
}

}  // namespace

UnitTag tag_of(const Unit& unit) {
  Random random(3);
  UnitTag tag = 0;
  for (Index numerator : unit.numerators) {
    tag = (tag + times(random.bits() % kPrime, numerator)) % kPrime;
  }
  return unit.denominator == 1 ? tag : product(tag, inverse(unit.denominator));
}

UnitTag tag_of(Op op, UnitTag a, UnitTag b) {
  switch (info(op).unit_rule) {
    case UnitRule::Same:
      return a;
    case UnitRule::Product:
      return (a + b) % kPrime;
    case UnitRule::Quotient:
      return (a + negative(b)) % kPrime;
    case UnitRule::Power: {
      UnitTag raised = times(a, info(op).numerator);
      while (raised % info(op).denominator != 0) raised += kPrime;
      return raised / info(op).denominator;
    }
    case UnitRule::Leaf:
    case UnitRule::None:
    case UnitRule::Exponent:
      break;
  }
  return 0;
}

Monomials::Monomials(std::span<const UnitTag> columns, std::span<const Op> operators) {
  std::ranges::copy_if(operators, std::back_inserter(operators_),
                       [](Op op) { return op == Op::Mul || op == Op::Div; });
  struct Partial {
    Genes genes;
    UnitTag unit;
    int next_column;  // factors after the first come in column order, so few are met twice
  };
  std::vector<Partial> queue;
  const auto add = [&](Partial partial) {
    auto& known = by_unit_[partial.unit];
    if (known.size() >= kPerUnit) return;
    if (known.empty() || partial.genes.size() <= known[0].size() + 2)
      known.push_back(partial.genes);
    queue.push_back(std::move(partial));
  };
  std::vector<int> with_units;
  for (int c = 0; c < std::ssize(columns); ++c) {
    if (columns[c] != 0) with_units.push_back(c), add({{{Op::Column, c}}, columns[c], 0});
  }
  for (std::size_t at = 0; at < queue.size() && queue.size() < kMostMonomials; ++at) {
    const Partial base = queue[at];
    if (base.genes.size() >= 2 * kMostFactors - 1 || base.unit == 0) continue;
    for (int k = base.next_column; k < std::ssize(with_units); ++k) {
      const int c = with_units[k];
      for (Op op : operators_) {
        const bool after_itself = base.genes.size() > 1 && k == base.next_column;
        const bool cancels = (op == Op::Div && base.genes[0].column == c) ||
                             (after_itself && base.genes.back().op != op);
        if (cancels) continue;
        Genes genes = base.genes;
        genes.insert(genes.end(), {{Op::Column, c}, {op}});
        add({std::move(genes), tag_of(op, base.unit, columns[c]), k});
      }
    }
  }
}

bool Monomials::convert(Genes& genes, UnitTag from, UnitTag to, Random& random) const {
  const int count = static_cast<int>(operators_.size()), first = random.below(count);
  for (int k = 0; k < count; ++k) {
    const Op op = operators_[(first + k) % count];
    const auto found =
        by_unit_.find(op == Op::Mul ? tag_of(Op::Div, to, from) : tag_of(Op::Div, from, to));
    if (found == by_unit_.end()) continue;
    // The shortest come first, and are the likeliest.
    const Index known = std::ssize(found->second);
    const Genes& factor = found->second[std::min(random.below(known), random.below(known))];
    genes.insert(genes.end(), factor.begin(), factor.end());
    genes.push_back({op});
    return true;
  }
  return false;
}

}  // namespace hisisso
