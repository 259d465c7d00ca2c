#include "screening/screen.hpp"

#include "screening/sieve.hpp"
#include "screening/strainer.hpp"
#include "support/hash.hpp"

namespace hisisso {
namespace {

// Standardised descriptors closer than about this have one identity.
constexpr double kIdentityGrid = 0x1p-20;
// A squared deviation, in variances, that is no sign of a spike however few the rows.
constexpr double kUsualDeviation = 12;
// A primary feature was not picked from millions to suit a few rows, so its tail may be longer.
constexpr double kColumnShare = 0.25;

const Projection* sievable(const Criterion& criterion) {
  const auto* projection = dynamic_cast<const Projection*>(&criterion);
  return projection && projection->rank() > 0 ? projection : nullptr;
}

}  // namespace

double unsieved(const Space& space) {
  double total = 0;
  for (const Block& block : space.blocks()) {
    if (!form_of(block.op, space.screened().log_link())) total += block.count(space.nodes());
  }
  return total;
}

struct Screen::Worker {
  explicit Worker(const Screen& screen)
      : scratch(screen.space_.scratch()),
        descriptor(screen.space_.screened().length()),
        spreads(screen.space_.screened().tasks().size()),
        losses(screen.lists_.size()) {
    if (const Projection* projection = sievable(*screen.criterion_)) {
      gate.emplace(screen.space_.screened(), *projection, *screen.stages_,
                   [&screen](Index list) { return 1 - screen.lists_[list].loss_bar(); });
      sieve.emplace(screen.space_, *gate);
      strainer.emplace(screen.space_, *gate);
    }
  }
  Grid<double> scratch;
  Buffer<double> descriptor;
  std::vector<Spread> spreads;
  std::vector<double> losses, work;
  std::optional<Gate> gate;
  std::optional<Sieve> sieve;
  std::optional<Strainer> strainer;
  Index rescored = 0;
};

Screen::Screen(const Space& space, std::unique_ptr<Criterion> criterion,
               const ScreenOptions& options)
    : space_(space),
      criterion_(std::move(criterion)),
      options_(options),
      excluded_(options.excluded.begin(), options.excluded.end()),
      crowd_(space, options.apart_from, options.max_correlation),
      fingerprints_(3, space.screened().length()) {
  if (!space.complete()) throw std::logic_error("the space is not complete");
  if (options.count < 1) throw std::invalid_argument("at least one result must be kept");
  lists_.emplace_back(options.first_count.value_or(options.count));
  while (std::ssize(lists_) < criterion_->lists()) lists_.emplace_back(options.count);
  // The last term explains least, so its replacements have the highest bar after the additions'.
  const Index hardest = options.first_count == 0 ? criterion_->lists() - 1 : 0;
  Random random(2);
  std::generate_n(fingerprints_[0], 3 * fingerprints_.stride(),
                  [&] { return 2 * random.uniform() - 1; });
  const Samples& samples = space.screened();
  if (const Projection* projection = sievable(*criterion_))
    stages_.emplace(samples, *projection, hardest);
  blocks_ = space.blocks();
  if (options.max_excess < HUGE_VAL) std::erase_if(blocks_, std::mem_fn(&Block::has_pole));
  blocks_ = joined(blocks_);
  for (const Block& block : blocks_) {
    tiling_.add(block, samples.length(),
                sievable(*criterion_) && form_of(block.op, samples.log_link()));
    expressions_ += block.count(space.nodes());
  }
}

Screen::~Screen() = default;

void Screen::run(Index begin, Index end, const Team& team) {
  check_range(begin, end);
  if (std::ssize(workers_) < team.threads) workers_.resize(team.threads);
  const double work = expressions_ * space_.screened().length();
  parallel_for(begin, end, team.sized_for(work), [&](Index item, int thread) {
    if (!workers_[thread]) workers_[thread] = std::make_unique<Worker>(*this);
    run_tile(tiling_[item], *workers_[thread]);
  });
}

void Screen::run_tile(const Tile& tile, Worker& worker) {
  if (tile.stream.size() == 0) return;
  const Block& block = *tile.block;
  if (worker.sieve && form_of(block.op, space_.screened().log_link())) {
    return worker.sieve->sift(
        tile, [&](Index left, Index right) { consider(block.recipe(left, right), worker); });
  }
  std::vector<Recipe> waiting;
  const auto consider_waiting = [&] {
    if (worker.strainer) worker.strainer->strain(waiting);
    for (const Recipe& recipe : waiting) consider(recipe, worker);
    waiting.clear();
  };
  const auto wait = [&](Index left, Index right) {
    const Recipe recipe = block.recipe(left, right);
    waiting.push_back(block.op == Op::Column ? space_.nodes()[recipe.left].recipe : recipe);
    if (std::ssize(waiting) == Strainer::kCapacity) consider_waiting();
  };
  for (Index i = 0; i < tile.stream.size(); ++i) {
    for (Index j = 0; j < tile.lanes.size(); ++j) tile.visit(i, j, wait);
  }
  consider_waiting();
}

bool Screen::selectable(const Node& node) const {
  const bool log_link = space_.screened().log_link();
  if (!space_.grammar().within_bounds(node.magnitude)) return false;
  if (log_link && (node.low <= 0 || node.has_zero)) return false;
  if (options_.max_excess == HUGE_VAL) return true;
  // A power law's exponent may be small or negative, so only its whole formula can be bounded.
  const double room = log_link ? HUGE_VAL : options_.max_excess * (node.high - node.low);
  // One sign of an idle term always scores a little better than none, and means nothing.
  return !node.has_idle_term &&
         Bounds{log_link ? 0 : node.low - room, node.high + room}.holds(node.reach);
}

// Whether a row lies so many standard deviations out that, at equal weights, it would hold too
// large a share of the variance.
bool Screen::spiky(const double* descriptor, double share) const {
  if (share >= 1) return false;
  const Samples& samples = space_.screened();
  for (const auto& [start, count, padded] : samples.tasks()) {
    const double* root = samples.root() + start;
    const Doubles limit = std::max(share * count, kUsualDeviation) / dot(root, root, padded);
    Doubles beyond = 0.0;
    for (Index i = 0; i < padded; i += Doubles::kWidth) {
      const Doubles x = Doubles::load(descriptor + start + i), w = Doubles::load(root + i);
      beyond = beyond | (limit * w * w < x * x);
    }
    if (any(beyond)) return true;
  }
  return false;
}

// Rounded products with fixed random vectors. Unlike a tolerance, equality of these is transitive,
// so what collapses does not depend on the order in which expressions are met.
Index Screen::identity(const double* descriptor) const {
  std::uint64_t hash = 0;
  double sign = 0;
  for (Index k = 0; k < fingerprints_.rows(); ++k) {
    const double product = dot(descriptor, fingerprints_[k], fingerprints_.stride());
    if (k == 0) sign = product < 0 ? -1 : 1;
    hash = combine(hash, std::llround(sign * product / kIdentityGrid));
  }
  return static_cast<Index>(hash);
}

void Screen::consider(Recipe recipe, Worker& worker) {
  ++worker.rescored;
  const Samples& samples = space_.screened();
  auto node = space_.examine(recipe, Reach::Training, worker.scratch);
  if (node && samples.log_link() && recipe.op == Op::Sub && node->high < 0) {
    std::swap(recipe.left, recipe.right);  // the last rung holds only one of a - b and b - a
    node = space_.examine(recipe, Reach::Training, worker.scratch);
  }
  double* descriptor = worker.descriptor.data();
  if (!node || !selectable(*node) ||
      !samples.standardise(worker.scratch[0], descriptor, worker.spreads.data())) {
    return;
  }
  criterion_->losses(descriptor, worker.spreads.data(), worker.losses.data(), worker.work);
  const auto misses = [](double loss, const List& list) { return loss > list.loss_bar(); };
  if (std::ranges::equal(worker.losses, lists_, misses)) return;
  const double share = std::max(options_.max_row_share, recipe.op == Op::Column ? kColumnShare : 0);
  if (spiky(descriptor, share)) return;

  const Index key = identity(descriptor);
  if (excluded_.contains(key) || !crowd_.admits(descriptor)) return;
  if (space_.has_candidates()) node = space_.examine(recipe, Reach::Candidates, worker.scratch);
  if (!node || !selectable(*node)) return;
  for (Index k = 0; k < std::ssize(lists_); ++k) {
    lists_[k].offer({grade_of(worker.losses[k]), node->complexity, static_cast<Index>(recipe.op),
                     recipe.left, recipe.right, k, key});
  }
}

std::vector<Index> Screen::state() {
  std::vector<Index> rows;
  for (List& list : lists_) list.append_to(rows);
  return rows;
}

void Screen::absorb(std::span<const Index> state) {
  for (const List::Entry& entry : List::entries_of(state)) {
    const auto [grade, complexity, op, left, right, list, identity] = entry;
    lists_.at(list).offer(entry);
  }
}

Picks Screen::picks(std::span<const Index> state) {
  Picks picks;
  for (const auto& [grade, complexity, op, left, right, list, identity] : List::entries_of(state)) {
    picks.lists.push_back(list);
    picks.losses.push_back(grade * kLossGrid);
    picks.identities.push_back(identity);
    picks.recipes.push_back({checked_op(op), static_cast<int>(left), static_cast<int>(right)});
  }
  return picks;
}

Index Screen::rescored() const {
  Index total = 0;
  for (const auto& worker : workers_) total += worker ? worker->rescored : 0;
  return total;
}

}  // namespace hisisso
