#include "growth/grower.hpp"

#include <algorithm>
#include <bit>
#include <memory>

#include "growth/moves.hpp"

namespace hisisso {
namespace {

constexpr int kProofBoxes = 12, kDemandBoxes = 48;
// In nats a row: a required column is worth more than any gain in error.
constexpr double kMissing = 100;
// A step may pass the largest size by this much, before pruning.
constexpr int kOvershoot = 6;
// A step ranks this many insertions and bends, and tunes the best few.
constexpr int kInsertions = 14, kBends = 20, kTuned = 6;
// A chain ends after this many steps without gain.
constexpr int kPatience = 2;
// Chains pay less than the full price of an operator, so that they look past the best size.
constexpr double kDiscount = 0.7;

std::vector<bool> nonnegative_columns(const Claim& claim) {
  std::vector<bool> found;
  for (const Bounds& range : claim.ranges) found.push_back(range.low >= 0);
  return found;
}

int free_exponents(const Term& term) {
  int count = term.powered;
  for (const Term& arg : term.args) count += free_exponents(arg);
  return count;
}

// As bits. A narrowed table has few enough columns for each to have its own.
std::uint64_t columns_in(const Term& term) {
  std::uint64_t found = term.op == Op::Column ? std::uint64_t{1} << term.column % 64 : 0;
  for (const Term& arg : term.args) found |= columns_in(arg);
  return found;
}

std::uint64_t sources_in(const Term& term, const Demands& demands) {
  if (demands.sources.empty()) return 0;
  std::uint64_t found = term.op == Op::Column ? demands.sources[term.column] : 0;
  for (const Term& arg : term.args) found |= sources_in(arg, demands);
  return found;
}

}  // namespace

void Archive::offer(const Grown& formula) {
  if (!std::isfinite(formula.cost)) return;
  const int place = formula.term.op == Op::Constant ? 0 : formula.size + 1;
  if (std::ssize(by_size_) <= place) by_size_.resize(place + 1);
  auto& kept = by_size_[place];
  if (!kept || formula.cost < kept->cost) kept = formula;
}

void Archive::merge(const Archive& other) {
  for (const auto& formula : other.by_size_) {
    if (formula) offer(*formula);
  }
}

std::vector<Grown> Archive::front() const {
  std::vector<Grown> front;
  for (const auto& formula : by_size_) {
    if (formula && (front.empty() || formula->cost < front.back().cost)) front.push_back(*formula);
  }
  return front;
}

// One path through the formulas. A cautious chain steps only on sound ones.
class Grower::Chain {
 public:
  Chain(const Grower& grower, int number)
      : grower_(grower),
        table_(grower.table_),
        algebra_(grower.algebra_),
        random_(grower.options_.seed, number),
        fitter(table_),
        moves_(table_, algebra_, fitter) {}

  // Tunes a formula, and offers it to the archives.
  Grown judged(Term term, int steps) {
    term = algebra_.normal(std::move(term));
    fitter.take(term);
    fitter.tune(steps);
    Grown formula{algebra_.normal(std::move(term))};
    formula.size = size_of(formula.term);
    formula.error = fitter.take(formula.term);
    const auto [held_out, wary] = fitter.held_out_errors();
    formula.held_out = held_out;
    if (!std::isfinite(formula.held_out) || !allows(formula.term)) return formula;
    if (!meets_demands(formula.term)) {
      return steps > 0 && squeeze(formula.term) ? judged(std::move(formula.term), 0) : formula;
    }
    formula.cost = cost_of(formula.term, wary);
    formula.proved = formula.term.op == Op::Constant || is_proved(formula.term);
    formula.daring = !formula.proved || uses_reserve(formula.term);
    if (formula.size <= grower_.options_.max_size) {
      all.offer(formula);
      if (!formula.daring) sound.offer(formula);
    }
    return formula;
  }

  // The same, but it stays as it is if tuning takes it beyond what the user demands.
  Grown settled(Term term, int steps) {
    Grown tuned = judged(term, steps);
    const bool lost = grower_.options_.demands.claim && !std::isfinite(tuned.cost);
    return lost ? judged(std::move(term), 0) : tuned;
  }

  bool meets_demands(const Term& term) {
    const auto& claim = grower_.options_.demands.claim;
    if (!claim || term.op == Op::Constant) return true;
    steps_.clear();
    append_steps(term, steps_);
    fitter.work += 20;
    return proves(steps_, *claim, kDemandBoxes);
  }

  // Tuning knows nothing of the user's bounds, and the best formula often touches them. This scales
  // and shifts the one that has just failed into them, and says whether that changed it.
  bool squeeze(Term& term) {
    const Claim& claim = *grower_.options_.demands.claim;
    std::vector<Bounds> values(steps_.size());
    bound_steps(steps_, claim.ranges, values);
    const Bounds own = values.back();
    const double margin = 1e-9 * (own.high - own.low);
    const double low = std::max(own.low, claim.limits.low + margin);
    const double high = std::min(own.high, claim.limits.high - margin);
    if (!own.defined() || claim.limits.holds(own) || !(low < high)) return false;
    const double scale = (high - low) / (own.high - own.low);
    term = plus(times(scale, std::move(term)), low - scale * own.low);
    return true;
  }

  bool is_proved(const Term& term) {
    steps_.clear();
    append_steps(term, steps_);
    fitter.work += 20;
    const auto met = [&](const Claim& claim) { return proves(steps_, claim, kProofBoxes); };
    return std::ranges::all_of(grower_.options_.claims, met);
  }

  // Removes what does not pay for itself, and more while the formula is too large.
  Grown pruned(Grown formula) {
    while (std::isfinite(formula.cost)) {
      hold(formula);
      std::vector<Prospect> prospects = ranked(moves_.shorter(), formula.size);
      const bool forced = formula.size > grower_.options_.max_size;
      Grown best;
      for (Index k = 0; k < std::min<Index>(3, std::ssize(prospects)); ++k) {
        if (k > 0 && !forced && prospects[k].length > fitted_length(formula) + 2) break;
        Grown trial = judged(std::move(prospects[k].term), 6);
        if (length_of(trial) < length_of(best)) best = std::move(trial);
        if (length_of(best) < length_of(formula)) break;
      }
      const bool smaller = best.size < formula.size;
      if (forced && !smaller) return {};
      // Every round loses an operator or gains clearly, so this ends.
      const double gain = length_of(formula) - length_of(best);
      if (!forced && (best.size > formula.size || !(gain > (smaller ? 0 : 0.1)))) break;
      formula = std::move(best);
    }
    return formula;
  }

  void run(double work) {
    const Grown safest = grower_.shortest(grower_.sound_), boldest = grower_.shortest(grower_.all_);
    // Where daring has paid, most chains dare.
    bold = random_.chance(boldest.held_out < 0.6 * safest.held_out ? 0.85 : 0.15);
    const OperatorSet usable =
        grower_.options_.operators | (bold ? grower_.options_.in_reserve : 0);
    waves_ = usable[static_cast<int>(Op::Sin)] || usable[static_cast<int>(Op::Cos)];
    const Library library(table_, algebra_, fitter,
                          bold ? nullptr : &grower_.options_.claims.back(), waves_, random_);
    Grown current = end = start(bold ? boldest : safest);
    for (int stale = 0; stale < kPatience && fitter.work < work; ++stale) {
      if (!std::isfinite(current.cost) || current.error <= table_.floor) break;
      if (Grown next = pruned(step(current, library)); std::isfinite(length_of(next)))
        current = next;
      if (length_of(current) < length_of(end) - 0.3) end = current, stale = -1;
    }
  }

 private:
  struct Prospect {
    Term term;
    double length;
  };

  // In nats. Among formulas of one size, those with plain exponents and few columns are preferred.
  double cost_of(const Term& term, double error) const {
    const Demands& demands = grower_.options_.demands;
    const int missing = std::popcount(demands.required & ~sources_in(term, demands));
    return table_.rows * (std::log(error) / 2 + kMissing * missing) + 1.5 * free_exponents(term) +
           std::popcount(columns_in(term));
  }
  bool allows(const Term& term) const {
    const Demands& demands = grower_.options_.demands;
    const int sources = std::popcount(sources_in(term, demands) | demands.required);
    return algebra_.allows(term) && sources <= demands.most_sources;
  }
  double price() const { return grower_.price_ * kDiscount; }
  double length_of(const Grown& formula) const {
    return formula.daring && !bold ? HUGE_VAL : formula.cost + price() * formula.size;
  }
  double fitted_length(const Grown& formula) const {
    return cost_of(formula.term, formula.error) + price() * formula.size;
  }

  bool uses_reserve(const Term& term) const {
    return (operators_in(term) & grower_.options_.in_reserve).any();
  }

  void hold(Grown& formula) {
    fitter.take(formula.term);
    fitter.held_out_errors();
  }

  // The distinct formulas of at most this size, by what tuning promises for them.
  std::vector<Prospect> ranked(std::vector<Term> terms, int largest, double noise = 0) {
    std::vector<Prospect> prospects;
    for (Term& term : terms) {
      term = algebra_.normal(std::move(term));
      const int size = size_of(term);
      fitter.work += size;
      if (size > largest || !allows(term)) continue;
      fitter.take(term);
      const double length = cost_of(term, fitter.promised_error()) + price() * size;
      const auto twin = [&](const Prospect& p) { return std::abs(p.length - length) < 1e-7; };
      if (std::isfinite(length) && std::ranges::none_of(prospects, twin)) {
        prospects.push_back({std::move(term), length});
      }
    }
    for (Prospect& each : prospects) each.length += noise * random_.normal();
    std::ranges::stable_sort(prospects, {}, &Prospect::length);
    return prospects;
  }

  // From the user's formula, afresh, or from one of the archive that has lost a few random parts.
  Grown start(const Grown& best) {
    if (const auto& given = grower_.favoured_; !given.empty() && random_.chance(0.4)) {
      Grown formula = settled(given[random_.below(std::ssize(given))], 10);
      if (std::isfinite(formula.cost)) return formula;
    }
    if (random_.chance(0.25)) return judged(constant_term(table_.centre), 3);
    const std::vector<Grown> front = grower_.front(bold);
    Grown formula = random_.chance(0.5) ? best : front[random_.below(std::ssize(front))];
    for (int cuts = random_.below(4); cuts > 0; --cuts) {
      hold(formula);
      const Grown cut = judged(moves_.without(random_.below(fitter.nodes())), 6);
      if (std::isfinite(length_of(cut))) formula = cut;
    }
    return judged(algebra_.normal(formula.term, &random_), 2);
  }

  Grown step(Grown parent, const Library& library) {
    hold(parent);
    std::vector<Term> terms;
    const double share = 2 * price() / table_.rows;
    for (const Insertion& each : library.screen(fitter, share, kInsertions, random_)) {
      moves_.insert(each, terms);
    }
    const int nodes = fitter.nodes();
    for (int k = 0; k < kBends; ++k) {
      moves_.bend(k < 4 ? nodes - 1 : random_.below(nodes), waves_, random_, terms);
    }
    auto prospects = ranked(std::move(terms), grower_.options_.max_size + kOvershoot, 1.0);
    std::vector<Grown> tried;
    int attempts = 0;
    for (Prospect& prospect : prospects) {
      if (std::ssize(tried) >= kTuned || attempts >= 3 * kTuned) break;
      if (!bold && !is_proved(prospect.term)) continue;
      ++attempts;
      Grown trial = judged(std::move(prospect.term), 5);
      // Tuning may undo a move, and that is no step.
      if (!std::isfinite(length_of(trial)) || std::abs(trial.cost - parent.cost) < 0.01) continue;
      tried.push_back(std::move(trial));
    }
    const auto by_length = [&](const Grown& formula) { return length_of(formula); };
    std::ranges::stable_sort(tried, {}, by_length);
    tried.resize(std::min<std::size_t>(tried.size(), 2));
    for (Grown& trial : tried) {
      Grown longer = judged(trial.term, 20);
      if (length_of(longer) < length_of(trial)) trial = std::move(longer);
    }
    return tried.empty() ? Grown{} : std::ranges::min(tried, {}, by_length);
  }

  const Grower& grower_;
  const Table& table_;
  const Algebra& algebra_;
  Random random_;
  std::vector<Step> steps_;
  bool waves_ = false;

 public:
  Fitter fitter;
  Archive sound, all;
  Grown end;
  bool bold = true;

 private:
  Moves moves_;
};

Grower::Grower(Table table, GrowthOptions options)
    : table_(std::move(table)),
      options_(std::move(options)),
      algebra_(options_.units, nonnegative_columns(options_.claims.at(0)),
               options_.operators | options_.in_reserve),
      price_(std::log(8.0 * table_.columns.rows()) / 2) {
  const Index columns = table_.columns.rows();
  const auto fits = [&](const Claim& claim) { return std::ssize(claim.ranges) == columns; };
  const auto& [demanded, sources, required, most] = options_.demands;
  if (std::ssize(options_.units) != columns + 1 || !std::ranges::all_of(options_.claims, fits) ||
      (demanded && !fits(*demanded)) || (!sources.empty() && std::ssize(sources) != columns)) {
    throw std::invalid_argument("each column needs a unit and a range");
  }
  adopt(constant_term(table_.centre));
  if (sound_.front().empty()) throw std::invalid_argument("not even a constant fits these rows");
}

void Grower::take_in(const Chain& chain) {
  sound_.merge(chain.sound);
  all_.merge(chain.all);
  work_ += chain.fitter.work;
}

void Grower::adopt(Term term) {
  Chain chain(*this, 0);
  chain.pruned(chain.settled(std::move(term), 30));
  take_in(chain);
}

void Grower::favour(const Term& term) {
  favoured_.push_back(term);
  adopt(term);
}

Grown Grower::polished(Term term, bool round) const {
  Chain chain(*this, 0);
  Grown formula = chain.settled(std::move(term), 60);
  if (round && std::isfinite(formula.cost)) {
    Term rounded = formula.term;
    chain.fitter.take(rounded);
    chain.fitter.round_constants(formula.error * (1 + 2.0 / table_.rows));
    rounded = algebra_.normal(std::move(rounded));
    const bool as_good = size_of(rounded) <= formula.size &&
                         chain.is_proved(rounded) >= formula.proved && chain.meets_demands(rounded);
    if (as_good) formula.term = std::move(rounded);
  }
  return formula;
}

Grown Grower::shortest(const Archive& archive) const {
  return std::ranges::min(archive.front(), {}, [&](const Grown& each) { return length_of(each); });
}

bool Grower::exact() const { return all_.front().back().error <= table_.floor; }

void Grower::grow(int chains, double work, const Team& team) {
  std::vector<std::unique_ptr<Chain>> done(chains);
  parallel_for(0, chains, team, [&](Index k, int) {
    done[k] = std::make_unique<Chain>(*this, chains_ + static_cast<int>(k));
    done[k]->run(work);
  });
  chains_ += chains;
  for (const auto& chain : done) take_in(*chain);
}

}  // namespace hisisso
