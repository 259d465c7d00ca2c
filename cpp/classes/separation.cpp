#include "classes/separation.hpp"

#include <algorithm>

namespace hisisso {
namespace {

// The subset after `members`, in the order of `unrank`.
void advance(Members& members, int dimension) {
  int k = dimension - 1;
  for (; k > 0 && members[k] + 1 == members[k - 1]; --k) members[k] = dimension - 1 - k;
  ++members[k];
}

}  // namespace

RangeOverlap::RangeOverlap(const Samples& samples, const Separation& separation,
                           std::span<const int> label_sets)
    : margin_(separation.margin), rivals_(separation.groups(samples).rivals()) {
  if (label_sets.size() % samples.count()) throw std::invalid_argument("sets of other rows");
  for (Index first = 0; first < std::ssize(label_sets); first += samples.count()) {
    sets_.emplace_back(samples, label_sets.subspan(first, samples.count()), separation.convex);
  }
}

void RangeOverlap::losses(const double* descriptor, const Spread* spreads, double* out,
                          std::vector<double>& work) const {
  *out = 1;
  for (const Groups& groups : sets_) {
    work.resize(std::max<std::size_t>(work.size(), 2 * groups.length()));
    groups.gather(descriptor, work.data());
    Overlap overlap;
    for (Index t = 0; t < std::ssize(groups.tasks()); ++t) {
      add_ranges(work.data(), groups.tasks()[t], groups.weights(),
                 groups.tolerance(t, spreads[t], margin_), work.data() + groups.length(), overlap);
    }
    *out = std::min(*out, overlap.loss(rivals_));
  }
}

struct SeparationSearch::Worker {
  explicit Worker(const SeparationSearch& search)
      : points{search.options_.dimension, {}},
        tolerances(std::ssize(search.groups_.tasks()), kMaxDimension),
        overlaps(search.groups_) {
    if (search.rounded_) sieve.emplace(*search.rounded_);
  }
  Points points;
  Grid<double> tolerances;
  OverlapTest overlaps;
  std::optional<HullSieve> sieve;
  Boundary boundary;
};

SeparationSearch::SeparationSearch(const Space& space, std::span<const Recipe> recipes,
                                   const Separation& separation, const SubsetOptions& options,
                                   const Team& team)
    : SubsetJob(space, recipes, options),
      separation_(separation),
      groups_(separation.groups(samples_)),
      gathered_(size(), groups_.length()),
      per_item_(std::max<Index>(1, 50000 / samples_.length())) {
  const double subsets = choose(size(), options.dimension);
  if (subsets > 1e14) throw std::invalid_argument("too many subsets");
  subsets_ = static_cast<Index>(subsets);
  store_columns(team);
  for (Index j = 0; j < size(); ++j) groups_.gather(columns_[j], gathered_[j]);
  if (separation.by_overlap && options.dimension == 2) rounded_.emplace(groups_, gathered_);
}

SeparationSearch::~SeparationSearch() = default;

void SeparationSearch::choose_members(const Members& members, Worker& worker) const {
  for (int k = 0; k < options_.dimension; ++k) {
    worker.points.columns[k] = gathered_[members[k]];
    for (Index t = 0; t < worker.tolerances.rows(); ++t) {
      worker.tolerances[t][k] = groups_.tolerance(t, spreads_[members[k]][t], separation_.margin);
    }
  }
}

void SeparationSearch::judge(const Members& members, Worker& worker) {
  const double enough = share_within(best_.loss_bar()) * groups_.rivals();
  if (worker.sieve && worker.sieve->exceeds(members[0], members[1], enough)) return;
  choose_members(members, worker);
  if (separation_.by_overlap) {
    const Overlap overlap = worker.overlaps.measure(worker.points, worker.tolerances, enough);
    if (overlap.weight <= enough) offer(members, overlap.loss(groups_.rivals()));
    return;
  }
  double errors = 0, objective = 0;
  for (const auto& classes : groups_.tasks()) {
    worker.boundary.fit(worker.points, classes, groups_.weights());
    errors += worker.boundary.errors(groups_.weights());
    objective += worker.boundary.objective();
  }
  // The root spreads out the tiny objectives of separable classes.
  const double tie_break = std::sqrt(std::sqrt(objective / groups_.rivals()));
  offer(members, ranked_loss(errors, tie_break));
}

SeparationSearch::Worker& SeparationSearch::worker_of(int thread) {
  if (!workers_[thread]) workers_[thread] = std::make_unique<Worker>(*this);
  return *workers_[thread];
}

void SeparationSearch::run(Index begin, Index end, const Team& team) {
  check_range(begin, end);
  if (std::ssize(workers_) < team.threads) workers_.resize(team.threads);
  parallel_for(begin, end, team, [&](Index item, int thread) {
    Members members{};
    unrank(item * per_item_, options_.dimension, members.data());
    for (Index rank = item * per_item_; rank < std::min(subsets_, (item + 1) * per_item_); ++rank) {
      judge(members, worker_of(thread));
      advance(members, options_.dimension);
    }
  });
}

std::vector<SeparationSearch::Fit> SeparationSearch::fits(std::span<const Index> members,
                                                          const Team& team) {
  const auto outside = [&](Index member) { return member < 0 || member >= size(); };
  if (std::ranges::any_of(members, outside)) throw std::out_of_range("no such column");
  if (std::ssize(workers_) < team.threads) workers_.resize(team.threads);
  std::vector<Fit> found(members.size() / options_.dimension);
  const double work = 200.0 * members.size() * groups_.length();
  parallel_for(0, std::ssize(found), team.sized_for(work), [&](Index item, int thread) {
    Members own{};
    std::copy_n(&members[item * options_.dimension], options_.dimension, own.begin());
    found[item] = fit(own, worker_of(thread));
  });
  return found;
}

SeparationSearch::Fit SeparationSearch::fit(const Members& members, Worker& worker) const {
  const int dimension = options_.dimension;
  choose_members(members, worker);
  Fit fit{.scores = {}, .mixed = std::vector<double>(samples_.count())};
  worker.overlaps.forget_doubts();
  if (separation_.by_overlap) worker.overlaps.measure(worker.points, worker.tolerances, HUGE_VAL);
  Buffer<double> mixed = worker.overlaps.doubted();
  worker.overlaps.mark_enclosed(worker.points, worker.tolerances, mixed.data());
  Buffer<double> ones(groups_.length());
  std::transform(groups_.weights(), groups_.weights() + ones.size(), ones.begin(),
                 [](double weight) { return weight > 0; });
  for (int t = 0; t < std::ssize(groups_.tasks()); ++t) {
    const auto& classes = groups_.tasks()[t];
    worker.boundary.fit(worker.points, classes, groups_.weights());
    fit.errors += std::llround(worker.boundary.errors(ones.data()));
    for (Index g = 0; g < std::ssize(classes); ++g) {
      const double* score = worker.boundary.score(g);
      double intercept = score[dimension];
      for (int k = 0; k < dimension; ++k) {
        const Spread& spread = spreads_[members[k]][t];
        fit.scores.push_back(spread.norm > 0 ? score[k] / groups_.deviation(t, spread) : 0);
        intercept -= fit.scores.back() * spread.mean;
      }
      fit.scores.push_back(intercept);
      for (Index i = classes[g].start; i < classes[g].start + classes[g].count; ++i) {
        fit.mixed[groups_.row(i)] = mixed[i];
      }
    }
  }
  return fit;
}

}  // namespace hisisso
