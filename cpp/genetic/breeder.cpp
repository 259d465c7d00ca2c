#include "genetic/breeder.hpp"

#include <algorithm>
#include <stdexcept>

namespace hisisso {
namespace {

constexpr Index kChunk = 64;
constexpr int kAttempts = 20;
// The tag of what has a constant factor, which may carry any unit.
constexpr UnitTag kAnyUnit = ~UnitTag{0};
// How often a constant converts a unit where a product of columns could.
constexpr double kByConstant = 0.2;

bool goes_with(UnitTag a, UnitTag b) { return a == b || a == kAnyUnit || b == kAnyUnit; }

std::vector<UnitTag> column_tags(const std::vector<Unit>& units) {
  if (units.size() < 2) throw std::invalid_argument("a column and a target are needed");
  std::vector<UnitTag> tags;
  for (std::size_t i = 0; i + 1 < units.size(); ++i) tags.push_back(tag_of(units[i]));
  return tags;
}

template <class T>
const T& any_of(const std::vector<T>& options, Random& random) {
  return options[random.below(std::ssize(options))];
}

std::span<const Gene> subtree(const Genes& genes, int root) {
  return std::span(genes).subspan(root + 1 - genes[root].size, genes[root].size);
}

Genes spliced(const Genes& genes, int root, std::span<const Gene> replacement) {
  Genes out;
  out.reserve(genes.size() + replacement.size());
  out.insert(out.end(), genes.begin(), genes.begin() + (root + 1 - genes[root].size));
  out.insert(out.end(), replacement.begin(), replacement.end());
  out.insert(out.end(), genes.begin() + root + 1, genes.end());
  return out;
}

// An inner node nine times in ten (Koza).
int cut_point(const Genes& genes, Random& random) {
  const bool inner = genes.size() > 1 && random.chance(0.9);
  int point = random.below(std::ssize(genes));
  while ((genes[point].size > 1) != inner) point = random.below(std::ssize(genes));
  return point;
}

// The order of non-linearity of op(a, b), as Loftis et al. count it.
float order_of(Op op, float a, float b) {
  if (info(op).arity == 0) return op == Op::Column;
  if (info(op).arity == 2) return info(op).unit_rule == UnitRule::Same ? std::max(a, b) : a + b;
  if (op == Op::Log || op == Op::LogAbs) return 3 * a;
  return op == Op::Exp || op == Op::NegExp ? 4 * a : 1.5f * a;
}

struct Shape {
  int depth;
  float order;
};

Shape shape_of(const Genes& genes, int root) {
  const Op op = genes[root].op;
  if (info(op).arity == 0) return {0, order_of(op, 0, 0)};
  const Shape b = shape_of(genes, root - 1);
  const Shape a = info(op).arity == 2 ? shape_of(genes, root - 1 - genes[root - 1].size) : b;
  return {1 + std::max(a.depth, b.depth), order_of(op, a.order, b.order)};
}

template <class Make>
std::vector<Tree> make_trees(Index count, std::uint64_t seed, const Team& team, Make make) {
  std::vector<Tree> trees(count);
  parallel_for(0, ceil_div(count, kChunk), team.sized_for(3e3 * count), [&](Index item, int) {
    for (Index i = item * kChunk; i < std::min(count, (item + 1) * kChunk); ++i) {
      Random random(seed, i);
      trees[i] = make(random);
    }
  });
  return trees;
}

}  // namespace

Breeder::Breeder(BreederOptions options)
    : options_(std::move(options)),
      columns_(column_tags(options_.units)),
      target_(tag_of(options_.units.back())),
      monomials_(columns_, options_.operators) {
  if (options_.operators.empty()) throw std::invalid_argument("an operator is needed");
  for (Op op : options_.operators) by_arity_[info(op).arity].push_back(op);
}

Gene Breeder::leaf(Random& random) const {
  const int column = random.below(std::ssize(columns_) + 1);
  if (column < std::ssize(columns_)) return {Op::Column, column};
  return {Op::Constant, 0, options_.constant_spread * random.normal()};
}

// `budget` counts the nodes that may still be added beyond one leaf for each open operand.
void Breeder::grow(Genes& out, int depth, bool full, int& budget, Random& random) const {
  const Op op = any_of(options_.operators, random);
  if (depth == 0 || budget < info(op).arity || (!full && random.chance(0.5))) {
    return out.push_back(leaf(random));
  }
  budget -= info(op).arity;
  for (int k = 0; k < info(op).arity; ++k) grow(out, depth - 1, full, budget, random);
  out.push_back({op});
}

Genes Breeder::random_genes(int depth, bool full, Random& random) const {
  Genes genes;
  int budget = options_.max_size - 1;
  grow(genes, std::min(depth, options_.max_depth), full, budget, random);
  return genes;
}

// Appends a gene whose operands end `out`, first converting the last one's unit if it must. A
// constant that does so costs two nodes, so what is consistent without one is shorter.
bool Breeder::append(Genes& out, const Gene& gene, Random& random) const {
  const Operator& op = info(gene.op);
  if (op.arity == 0) {
    const UnitTag unit = gene.op == Op::Column ? columns_[gene.column] : kAnyUnit;
    out.push_back({gene.op, gene.column, gene.value, 1, unit});
    return true;
  }
  const auto first_operand = [&] { return out[out.size() - 1 - (op.arity - 1) * out.back().size]; };
  const UnitTag own = out.back().unit, wanted = op.unit_rule == UnitRule::Same
                                                    ? first_operand().unit
                                                : op.unit_rule == UnitRule::None ? 0
                                                                                 : own;
  if (!goes_with(own, wanted)) {
    Genes conversion;
    if (random.chance(kByConstant) || !monomials_.convert(conversion, own, wanted, random)) {
      const bool divides = std::ranges::count(options_.operators, Op::Mul) == 0;
      if (divides && std::ranges::count(options_.operators, Op::Div) == 0) return false;
      conversion = {{Op::Constant}, {divides ? Op::Div : Op::Mul}};
    }
    for (const Gene& added : conversion) append(out, added, random);
  }
  const Gene a = first_operand(), b = out.back();
  const UnitTag unit = op.unit_rule == UnitRule::None         ? 0
                       : op.unit_rule == UnitRule::Same       ? std::min(a.unit, b.unit)
                       : std::max(a.unit, b.unit) == kAnyUnit ? kAnyUnit
                                                              : tag_of(gene.op, a.unit, b.unit);
  out.push_back({gene.op, 0, takes_factor(gene.op) ? gene.value : 1,
                 1 + b.size + (op.arity == 2 ? a.size : 0), unit});
  return true;
}

// The tree with its units made consistent, unless that fails or it is too large.
std::optional<Tree> Breeder::mended(const Genes& genes, Random& random) const {
  if (std::ssize(genes) > options_.max_size) return std::nullopt;
  Tree tree;
  tree.genes.reserve(genes.size());
  for (const Gene& gene : genes) {
    if (!append(tree.genes, gene, random)) return std::nullopt;
  }
  const Shape shape = shape_of(tree.genes, tree.size() - 1);
  if (tree.size() > options_.max_size || shape.depth > options_.max_depth) return std::nullopt;
  tree.order = shape.order;
  return tree;
}

// Ramped half-and-half. Physical laws need no unit on the outer scale, so half are given none.
Tree Breeder::newcomer(Random& random) const {
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const int depth = 1 + random.below(options_.first_depth);
    const bool full = random.chance(0.5);
    const auto tree = mended(random_genes(depth, full, random), random);
    if (!tree) continue;
    Genes genes = tree->genes;
    const UnitTag unit = genes.back().unit;
    if (goes_with(unit, target_) || random.chance(0.5) ||
        !monomials_.convert(genes, unit, target_, random)) {
      return *tree;
    }
    return mended(genes, random).value_or(*tree);
  }
  return *mended({leaf(random)}, random);
}

Genes Breeder::crossed(const Genes& mother, const Genes& father, Random& random) const {
  const int cut = cut_point(mother, random);
  int donor = cut_point(father, random);
  // A graft of the same unit needs no conversion.
  for (int k = 0; k < 3 && !goes_with(father[donor].unit, mother[cut].unit); ++k) {
    donor = cut_point(father, random);
  }
  return spliced(mother, cut, subtree(father, donor));
}

// A new operator over the subtree, with a small new operand if it takes two.
Genes Breeder::wrapped(std::span<const Gene> inner, Random& random) const {
  const bool binary = by_arity_[1].empty() || (!by_arity_[2].empty() && random.chance(0.7));
  const Op op = any_of(by_arity_[binary ? 2 : 1], random);
  Genes out(inner.begin(), inner.end());
  if (binary) {
    const Genes other = random.chance(0.2) ? Genes{{Op::Constant, 0, random.normal()}}
                                           : random_genes(2, false, random);
    out.insert(random.chance(0.8) ? out.end() : out.begin(), other.begin(), other.end());
  }
  // A term that starts small leaves a good formula good until its factor is tuned.
  const bool nudge = info(op).unit_rule == UnitRule::Same && random.chance(0.5);
  out.push_back({op, 0, nudge ? 1e-3 : 1});
  return out;
}

Genes Breeder::edited(const Genes& genes, Random& random) const {
  const int at = random.below(std::ssize(genes)), arity = info(genes[at].op).arity;
  const double kind = random.uniform();
  if (kind < 0.45) return spliced(genes, at, wrapped(subtree(genes, at), random));
  if (kind < 0.75 && arity > 0) {
    const bool first = arity == 2 && random.chance(0.5);
    return spliced(genes, at, subtree(genes, at - 1 - (first ? genes[at - 1].size : 0)));
  }
  Genes out = genes;
  out[at] = arity == 0 ? leaf(random) : Gene{any_of(by_arity_[arity], random)};
  return out;
}

Genes Breeder::mutated(const Genes& genes, Random& random) const {
  if (random.chance(options_.small_edits)) return edited(genes, random);
  const int at = random.below(std::ssize(genes)), depth = 1 + random.below(options_.first_depth);
  return spliced(genes, at, random_genes(depth, false, random));
}

Tree Breeder::child(std::span<const Tree> parents, Random& random) const {
  const auto draw = [&]() -> const Tree& {
    int earliest = random.below(std::ssize(parents));
    for (int k = 1; k < options_.tournament; ++k) {
      earliest = std::min(earliest, random.below(std::ssize(parents)));
    }
    return parents[earliest];
  };
  const Tree& mother = draw();
  const Tree& father = random.chance(options_.crossover) ? draw() : mother;
  // The paper's runs give up at once on a child that is too tall, and take its parent.
  for (int attempt = 0; attempt < (options_.small_edits > 0 ? kAttempts : 1); ++attempt) {
    const Genes genes = &father == &mother ? mutated(mother.genes, random)
                                           : crossed(mother.genes, father.genes, random);
    if (auto tree = mended(genes, random)) {
      tree->age = std::max(mother.age, father.age);
      return std::move(*tree);
    }
  }
  return mother;
}

std::vector<Tree> Breeder::newcomers(Index count, std::uint64_t seed, const Team& team) const {
  return make_trees(count, seed, team, [&](Random& random) { return newcomer(random); });
}

std::vector<Tree> Breeder::children(std::span<const Tree> parents, Index count, std::uint64_t seed,
                                    const Team& team) const {
  if (parents.empty()) throw std::invalid_argument("there are no parents");
  return make_trees(count, seed, team, [&](Random& random) { return child(parents, random); });
}

}  // namespace hisisso
