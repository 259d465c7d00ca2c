#include "expansion/space.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "expansion/describe.hpp"
#include "support/hash.hpp"

namespace hisisso {
namespace {

constexpr Index kBatch = 16384;

// Calls visit(recipe) for each expression of the blocks, or for a random one in every `step`.
template <class Visit>
void for_each_recipe(std::span<const Block> blocks, double step, Visit visit) {
  Random random(0);
  double next = 0;
  for (const Block& block : blocks) {
    const Index columns = block.columns(), cells = std::ssize(*block.left) * columns;
    for (; next < cells; next += step > 1 ? 1 + 2 * (step - 1) * random.uniform() : 1) {
      const Index i = static_cast<Index>(next) / columns, j = static_cast<Index>(next) % columns;
      if (!block.triangular || i < j) visit(block.recipe(i, j));
    }
    next -= cells;
  }
}

}  // namespace

Space::Space(Samples samples, const Primaries& primaries, Grammar grammar, Index cache_bytes,
             bool centred)
    : samples_(std::move(samples)),
      screened_(centred ? samples_.centred() : samples_),
      grammar_(std::move(grammar)),
      units_(primaries.units.empty() ? 0 : std::ssize(primaries.units[0].numerators)),
      reaches_(primaries.reaches),
      primaries_(primaries.values.rows, samples_.length() + primaries.candidates.length),
      cache_room_(cache_bytes / (samples_.length() * sizeof(double))) {
  const Index features = primaries.values.rows, extra = primaries.candidates.length;
  if (primaries.values.length != samples_.count() || std::ssize(primaries.units) != features ||
      std::ssize(reaches_) != features || (extra > 0 && primaries.candidates.rows != features) ||
      grammar_.rungs() > kMaxRung) {
    throw std::invalid_argument("the features, units and rows do not match");
  }
  Random random(1);
  for (Index i = 0; i < primaries_.stride(); ++i) multipliers_.push_back(random.bits() | 1);
  Grid<double> room = scratch();
  for (int feature = 0; feature < features; ++feature) {
    double* values = primaries_[feature];
    samples_.lay_out(primaries.values[feature], values);
    std::fill(values + samples_.length(), values + primaries_.stride(), values[0]);
    if (extra > 0) std::copy_n(primaries.candidates[feature], extra, values + samples_.length());
    if (auto node =
            examine({Op::Column, feature}, Reach::Candidates, room, grammar_.constant_operands)) {
      node->unit = units_.intern(primaries.units[feature]);
      keep(*node, digest(values));
    }
  }
  for (const Node& node : nodes_) cached_.push_back(primaries_[node.recipe.left]);
  advance();
}

// Equal for columns that agree to about ten digits on every row.
Space::Digests Space::digest(const double* values) const {
  const auto mixed = [](double value) {
    const std::uint64_t rounded = (std::bit_cast<std::uint64_t>(value + 0.0) + (1 << 19)) >> 20;
    return rounded ^ (rounded >> 23);
  };
  std::uint64_t own = 0, negated = 0;
  for (Index i = 0; i < primaries_.stride(); ++i) {
    own += mixed(values[i]) * multipliers_[i];
    negated += mixed(-values[i]) * multipliers_[i];
  }
  return {own, negated};
}

void Space::keep(Node node, const Digests& digests) {
  if (!grammar_.build_on_out_of_bounds && !grammar_.within_bounds(node.magnitude)) return;
  const int id = static_cast<int>(nodes_.size());
  if (!seen_.try_emplace(combine(digests[0], node.unit), id).second) return;
  if (const auto twin = seen_.find(combine(digests[1], node.unit)); twin != seen_.end()) {
    const auto risks = [](const Node& n) {
      return std::tuple(n.has_zero, n.has_pole(), n.has_idle_term);
    };
    node.mirrored = twin->second != id && risks(nodes_[twin->second]) == risks(node);
  }
  nodes_.push_back(node);
}

// Moves to the next rung, setting aside the blocks that nothing will be built on.
void Space::advance() {
  pending_.clear();
  if (++rung_ <= grammar_.rungs()) {
    for (Block& block : blocks_of_rung(grammar_, nodes_, rung_, samples_.log_link())) {
      (rung_ == grammar_.rungs() || block.at_cap ? blocks_ : pending_).push_back(std::move(block));
    }
    if (rung_ < grammar_.rungs()) return;
  }
  rung_ = grammar_.rungs() + 1;
  seen_ = {};
  for (const bool has_pole : {true, false}) {
    auto stored = std::make_shared<std::vector<int>>();
    for (int id = 0; id < std::ssize(nodes_); ++id) {
      if (nodes_[id].has_pole() == has_pole) stored->push_back(id);
    }
    if (!stored->empty())
      blocks_.insert(blocks_.begin(), {Op::Column, stored, {}, false, has_pole});
  }
}

void Space::grow(const Team& team, Index sample) {
  if (complete()) throw std::logic_error("the space is complete");
  double cells = 0;
  for (const Block& block : pending_) {
    cells += static_cast<double>(block.left->size()) * block.columns() / (1 + block.triangular);
  }
  const double step = sample > 0 ? std::max(1.0, cells / sample) : 1;
  std::vector<Recipe> batch;
  const auto most = nodes_.size() + static_cast<std::size_t>(std::min(cells / step, 1e7));
  nodes_.reserve(most), seen_.reserve(most);
  for_each_recipe(pending_, step, [&](const Recipe& recipe) {
    batch.push_back(recipe);
    if (std::ssize(batch) < kBatch) return;
    store(batch, static_cast<float>(step), team);
    batch.clear();
  });
  store(batch, static_cast<float>(step), team);
  cache_new_nodes(team);
  advance();
}

// Examines in parallel but keeps in order, so that the simplest of equal expressions stays.
void Space::store(std::span<const Recipe> recipes, float stands_for, const Team& team) {
  const Index count = std::ssize(recipes);
  std::vector<std::optional<Node>> found(count);
  std::vector<Digests> digests(count);
  std::vector<Grid<double>> rooms(team.threads, scratch());
  const Index chunk = std::max<Index>(1, 32768 / primaries_.stride());
  const auto examine_chunk = [&](Index item, int thread) {
    for (Index i = item * chunk; i < std::min(count, (item + 1) * chunk); ++i) {
      found[i] = examine(recipes[i], Reach::Candidates, rooms[thread]);
      if (found[i]) digests[i] = digest(rooms[thread][0]);
    }
  };
  parallel_for(0, ceil_div(count, chunk), team.sized_for(4.0 * count * primaries_.stride()),
               examine_chunk);
  for (Index i = 0; i < count; ++i) {
    if (!found[i]) continue;
    const auto [op, left, right] = recipes[i];
    const Node &a = nodes_[left], &b = nodes_[right < 0 ? left : right];
    found[i]->unit = units_.result(op, a.unit, b.unit);
    found[i]->stands_for = stands_for * a.stands_for * (right < 0 ? 1 : b.stands_for);
    keep(*found[i], digests[i]);
  }
}

void Space::cache_new_nodes(const Team& team) {
  const Index first = std::ssize(cached_), length = samples_.length();
  const Index count = std::min(cache_room_, std::ssize(nodes_) - first);
  Grid<double>& slab = slabs_.emplace_back(count, length);
  const auto compute_one = [&](Index i, int) {
    const auto [op, left, right] = nodes_[first + i].recipe;
    apply(op, cached_[left], right < 0 ? nullptr : cached_[right], slab[i], length);
  };
  parallel_for(0, count, team.sized_for(0.2 * count * length), compute_one);
  for (Index i = 0; i < count; ++i) cached_.push_back(slab[i]);
  cache_room_ -= count;
}

double Space::stored() const {
  double total = 0;
  for (const Node& node : nodes_) total += node.stands_for;
  return total;
}

double Space::count(std::span<const Block> blocks) const {
  double total = 0;
  for (const Block& block : blocks) total += block.count(nodes_);
  return total;
}

int Space::complexity(const Recipe& recipe) const {
  const int arity = info(recipe.op).arity;
  if (arity == 0) return 0;
  return 1 + nodes_[recipe.left].complexity + (arity == 2 ? nodes_[recipe.right].complexity : 0);
}

void Space::check(const Recipe& recipe) const {
  const Index lefts = recipe.op == Op::Column ? primaries_.rows() : std::ssize(nodes_);
  const bool right_fits = info(recipe.op).arity == 2
                              ? recipe.right >= 0 && recipe.right < std::ssize(nodes_)
                              : recipe.right == -1;
  if (recipe.op == Op::Constant || recipe.left < 0 || recipe.left >= lefts || !right_fits) {
    throw std::invalid_argument("an expression of another space");
  }
}

Index Space::length(Reach reach) const {
  return reach == Reach::Training ? samples_.length() : primaries_.stride();
}

Grid<double> Space::scratch() const { return {grammar_.rungs() + 3, primaries_.stride()}; }

const double* Space::operand(int id, Index length, Grid<double>& scratch, int slot) const {
  if (length == samples_.length() && id < std::ssize(cached_)) return cached_[id];
  return compute(nodes_[id].recipe, length, scratch, slot);
}

// Uses only rows of `scratch` from `slot` on.
const double* Space::compute(const Recipe& recipe, Index length, Grid<double>& scratch,
                             int slot) const {
  if (recipe.op == Op::Column) return primaries_[recipe.left];
  const double* a = operand(recipe.left, length, scratch, slot);
  const double* b = recipe.right < 0 ? a : operand(recipe.right, length, scratch, slot + 1);
  apply(recipe.op, a, b, scratch[slot], length);
  return scratch[slot];
}

const double* Space::values(int id, Grid<double>& scratch) const {
  return operand(id, samples_.length(), scratch, 0);
}

const double* Space::values(const Recipe& recipe, Grid<double>& scratch) const {
  return compute(recipe, samples_.length(), scratch, 0);
}

Grid<double> Space::values(std::span<const Recipe> recipes) const {
  Grid<double> result(std::ssize(recipes), samples_.length()), room = scratch();
  for (Index i = 0; i < result.rows(); ++i) {
    std::copy_n(values(recipes[i], room), samples_.length(), result[i]);
  }
  return result;
}

void Space::values_on(std::span<const int> rows, const Recipe& recipe, Grid<double>& scratch,
                      int slot) const {
  const auto gather = [&](const double* values, int to) {
    std::ranges::transform(rows, scratch[to], [=](int row) { return values[row]; });
  };
  const auto operand_into = [&](int id, int to) {
    id < std::ssize(cached_) ? gather(cached_[id], to)
                             : values_on(rows, nodes_[id].recipe, scratch, to);
  };
  if (recipe.op == Op::Column) return gather(primaries_[recipe.left], slot);
  operand_into(recipe.left, slot);
  if (recipe.right >= 0) operand_into(recipe.right, slot + 1);
  apply(recipe.op, scratch[slot], scratch[slot + 1], scratch[slot], std::ssize(rows));
}

std::optional<Node> Space::examine(const Recipe& recipe, Reach reach, Grid<double>& scratch,
                                   bool may_be_constant) const {
  if (!permits(grammar_, nodes_, recipe)) return std::nullopt;
  Evaluation e{scratch[0], nullptr, nullptr, samples_.length(), length(reach)};
  if (recipe.op == Op::Column) {
    std::copy_n(primaries_[recipe.left], e.length, scratch[0]);
  } else {
    e.left = operand(recipe.left, e.length, scratch, 1);
    e.right = recipe.right < 0 ? e.left : operand(recipe.right, e.length, scratch, 2);
    apply(recipe.op, e.left, e.right, scratch[0], e.length);
  }
  auto node = describe(recipe, nodes_, e, may_be_constant);
  if (node && recipe.op == Op::Column) node->reach = reaches_[recipe.left];
  return node;
}

}  // namespace hisisso
