#include "classes/separation.hpp"

#include <numeric>

#include "classes/boundary.hpp"
#include "classes/hull.hpp"
#include "support/simd.hpp"

namespace hisisso {
namespace {

void find_range(const double* values, const Group& group, double* range) {
  Doubles low = values[group.start], high = low;
  for (Index i = group.start; i < group.start + group.padded; i += Doubles::kWidth) {
    low = min(low, Doubles::load(values + i));
    high = max(high, Doubles::load(values + i));
  }
  range[0] = smallest(low), range[1] = largest(high);
}

double weight_between(const double* values, const double* weights, const Group& group, double low,
                      double high) {
  return sum_over<double>(group.padded, [=](Index i) {
    const Doubles x = Doubles::load(values + group.start + i);
    return (Doubles(low) <= x) & (x <= high) & Doubles::load(weights + group.start + i);
  });
}

// The subset after `members`, in the order of `unrank`.
void advance(Members& members, int dimension) {
  int k = dimension - 1;
  for (; k > 0 && members[k] + 1 == members[k - 1]; --k) members[k] = dimension - 1 - k;
  ++members[k];
}

}  // namespace

double RangeOverlap::loss(const Groups& groups, const double* values, const Spread* spreads,
                          double* ranges) const {
  double mixed = 0, shared = 0, pairs = 0, gap = 1e9;
  for (Index t = 0; t < std::ssize(groups.tasks()); ++t) {
    const auto& classes = groups.tasks()[t];
    const double tolerance = groups.tolerance(t, spreads[t], margin_);
    for (Index i = 0; i < std::ssize(classes); ++i) {
      double* a = ranges + 2 * i;
      find_range(values, classes[i], a);
      for (Index j = 0; j < i; ++j, ++pairs) {
        const double* b = ranges + 2 * j;
        mixed += weight_between(values, groups.weights(), classes[i], b[0] - tolerance,
                                b[1] + tolerance) +
                 weight_between(values, groups.weights(), classes[j], a[0] - tolerance,
                                a[1] + tolerance);
        const double common = std::min(a[1], b[1]) - std::max(a[0], b[0]) + tolerance;
        shared += std::max(common, 0.0) / (std::min(a[1] - a[0], b[1] - b[0]) + tolerance);
        gap = std::min(gap, -common);
      }
    }
  }
  return ranked_loss(mixed / groups.rivals(),
                     gap > 0 ? 0.5 / (1 + gap) : 0.5 + 0.5 * shared / pairs);
}

void RangeOverlap::losses(const double* descriptor, const Spread* spreads, double* out,
                          std::vector<double>& work) const {
  *out = 1;
  for (const Groups& groups : sets_) {
    work.resize(std::max<std::size_t>(work.size(), 2 * groups.length()));
    groups.gather(descriptor, work.data());
    *out = std::min(*out, loss(groups, work.data(), spreads, work.data() + groups.length()));
  }
}

struct SeparationSearch::Worker {
  explicit Worker(const SeparationSearch& search)
      : points{search.options_.dimension, {}},
        tolerances(std::ssize(search.groups_.tasks()), kMaxDimension),
        inside(search.groups_.length()) {}
  Points points;
  Grid<double> tolerances;
  Buffer<double> inside;
  HullTest hulls;
  Boundary boundary;
};

SeparationSearch::SeparationSearch(const Space& space, std::span<const Recipe> recipes,
                                   const Separation& separation, const SubsetOptions& options,
                                   const Team& team)
    : SubsetJob(space, recipes, options, team),
      separation_(separation),
      groups_(samples_, separation.labels),
      gathered_(size(), groups_.length()),
      per_item_(std::max<Index>(1, 50000 / samples_.length())) {
  const double subsets = choose(size(), options.dimension);
  if (subsets > 1e14) throw std::invalid_argument("too many subsets");
  subsets_ = static_cast<Index>(subsets);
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
  double mixed = 0, errors = 0, objective = 0;
  if (separation_.by_overlap) {
    const double enough = share_within(best_.loss_bar());
    mixed = overlap(groups_, worker.points, worker.tolerances, enough, worker.hulls,
                    worker.inside.data());
    if (mixed > enough) return;
  }
  for (const auto& classes : groups_.tasks()) {
    worker.boundary.fit(worker.points, classes, groups_.weights());
    errors += worker.boundary.errors();
    objective += worker.boundary.objective();
  }
  // The root spreads out the tiny objectives of separable classes.
  const double tie_break = std::sqrt(std::sqrt(objective / groups_.rivals()));
  offer(members, ranked_loss(separation_.by_overlap ? mixed : errors, tie_break));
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
  overlap(groups_, worker.points, worker.tolerances, 2, worker.hulls, worker.inside.data());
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
        fit.mixed[groups_.row(i)] = worker.inside[i];
      }
    }
  }
  return fit;
}

}  // namespace hisisso
