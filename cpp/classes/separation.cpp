#include "classes/separation.hpp"

#include <numeric>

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
        overlaps(search.groups_) {}
  Points points;
  Grid<double> tolerances;
  OverlapTest overlaps;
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
  choose_members(members, worker);
  if (separation_.by_overlap) {
    const double enough = share_within(best_.loss_bar()) * groups_.rivals();
    const Overlap overlap = worker.overlaps.measure(worker.points, worker.tolerances, enough);
    if (overlap.weight <= enough) offer(members, overlap.loss(groups_.rivals()));
    return;
  }
  double errors = 0, objective = 0;
  for (const auto& classes : groups_.tasks()) {
    worker.boundary.fit(worker.points, classes, groups_.weights());
    errors += worker.boundary.errors();
    objective += worker.boundary.objective();
  }
  // The root spreads out the tiny objectives of separable classes.
  const double tie_break = std::sqrt(std::sqrt(objective / groups_.rivals()));
  offer(members, ranked_loss(errors, tie_break));
}

void SeparationSearch::run(Index begin, Index end, const Team& team) {
  check_range(begin, end);
  if (std::ssize(workers_) < team.threads) workers_.resize(team.threads);
  parallel_for(begin, end, team, [&](Index item, int thread) {
    if (!workers_[thread]) workers_[thread] = std::make_unique<Worker>(*this);
    Members members{};
    unrank(item * per_item_, options_.dimension, members.data());
    for (Index rank = item * per_item_; rank < std::min(subsets_, (item + 1) * per_item_); ++rank) {
      judge(members, *workers_[thread]);
      advance(members, options_.dimension);
    }
  });
}

SeparationSearch::Fit SeparationSearch::fit_all() {
  const int dimension = options_.dimension;
  if (size() != dimension) throw std::logic_error("the columns are not one subset");
  Worker worker(*this);
  Members members{};
  std::iota(members.begin(), members.end(), 0);
  choose_members(members, worker);
  Fit fit{.tasks = {}, .labels = {}, .scores = {}, .mixed = std::vector<double>(samples_.count())};
  if (separation_.by_overlap) worker.overlaps.measure(worker.points, worker.tolerances, HUGE_VAL);
  Buffer<double> mixed = worker.overlaps.doubted();
  worker.overlaps.mark_enclosed(worker.points, worker.tolerances, mixed.data());
  for (int t = 0; t < std::ssize(groups_.tasks()); ++t) {
    const auto& classes = groups_.tasks()[t];
    worker.boundary.fit(worker.points, classes, groups_.weights());
    for (Index g = 0; g < std::ssize(classes); ++g) {
      const double* score = worker.boundary.score(g);
      double intercept = score[dimension];
      for (int k = 0; k < dimension; ++k) {
        const Spread& spread = spreads_[k][t];
        fit.scores.push_back(spread.norm > 0 ? score[k] / groups_.deviation(t, spread) : 0);
        intercept -= fit.scores.back() * spread.mean;
      }
      fit.scores.push_back(intercept);
      fit.tasks.push_back(t);
      fit.labels.push_back(classes[g].label);
      for (Index i = classes[g].start; i < classes[g].start + classes[g].count; ++i) {
        fit.mixed[groups_.row(i)] = mixed[i];
      }
    }
  }
  return fit;
}

}  // namespace hisisso
