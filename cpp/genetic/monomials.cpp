#include "genetic/monomials.hpp"

#include <algorithm>

namespace hisisso {
namespace {

constexpr std::size_t kMostMonomials = 30000, kPerUnit = 24, kMostFactors = 6;

}  // namespace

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
