#include "classes/groups.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

#include "support/simd.hpp"

namespace hisisso {
namespace {

constexpr double kShareSteps = 1 << 18;

}  // namespace

Groups::Groups(const Samples& samples, std::span<const int> labels, std::span<const int> convex)
    : tasks_(samples.tasks().size()) {
  if (std::ssize(labels) != samples.count() || convex.size() != labels.size())
    throw std::invalid_argument("one label per row is needed");
  const double* root = samples.root();
  for (const auto& [start, count, padded] : samples.tasks()) {
    root_norms_.push_back(std::sqrt(dot(root + start, root + start, padded)));
  }
  std::map<std::pair<Index, int>, std::vector<Index>> members;
  for (Index row = 0; row < samples.count(); ++row) {
    const auto after =
        std::ranges::upper_bound(samples.tasks(), samples.position(row), {}, &Segment::start);
    if (labels[row] >= 0)
      members[{after - samples.tasks().begin() - 1, labels[row]}].push_back(row);
  }
  const double total = dot(root, root, samples.length());
  for (const auto& [key, rows] : members) {
    const auto [task, label] = key;
    const Index count = std::ssize(rows), padded = round_up(count, kPadding<double>);
    tasks_[task].push_back({label, length(), count, padded, convex[rows[0]] != 0});
    rivals_ = std::max(rivals_, tasks_[task].size() - 1.0);
    for (Index i = 0; i < padded; ++i) {
      rows_.push_back(rows[i < count ? i : 0]);
      const Index at = samples.position(rows_.back());
      source_.push_back(at);
      factors_.push_back(root_norms_[task] / root[at]);
      weights_.push_back(i < count ? root[at] * root[at] / total : 0);
    }
  }
}

void Groups::gather(const double* standardised, double* out) const {
  for (Index i = 0; i < length(); ++i) out[i] = standardised[source_[i]] * factors_[i];
}

double Groups::tolerance(Index task, const Spread& spread, double margin) const {
  return kTied + (spread.norm > 0 ? std::min(margin / deviation(task, spread), 1e3) : 0);
}

double ranked_loss(double share, double tie_break) {
  // The small offset keeps a share that is exactly half a step from rounding either way.
  const double steps = std::floor(share * kShareSteps + 0.5001);
  return (steps + 0.999 * std::clamp(tie_break, 0.0, 1.0)) / (kShareSteps + 1);
}

std::pair<double, double> unranked(double loss) {
  const double place = loss * (kShareSteps + 1), steps = std::floor(place + 1e-4);
  return {steps / kShareSteps, std::clamp((place - steps) / 0.999, 0.0, 1.0)};
}

double share_within(double bar) {
  return (std::floor(bar * (kShareSteps + 1)) + 0.5) / kShareSteps;
}

}  // namespace hisisso
