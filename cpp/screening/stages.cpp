#include "screening/stages.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/simd.hpp"

namespace hisisso {
namespace {

// On fewer rows than this, a check costs about as much as it can save.
constexpr Index kShortestStage = 32;

Grid<double> residuals_of(const Samples& samples, const Projection& projection) {
  Grid<double> residuals(projection.questions(), samples.length());
  for (Index t = 0; t < std::ssize(samples.tasks()); ++t) {
    const auto [start, count, padded] = samples.tasks()[t];
    for (Index q = 0; q < projection.questions(); ++q) {
      for (Index j = 0; j < projection.rank(); ++j) {
        add_scaled(residuals[q] + start, projection.residual_weights(t, j)[q],
                   projection.direction(j) + start, padded);
      }
    }
  }
  return residuals;
}

// Each row's size in one list's residuals, with its sign in the first of them.
std::vector<double> stakes_of(const Grid<double>& residuals, const Projection& projection,
                              Index list) {
  std::vector<double> stakes(residuals.stride());
  for (Index q = list; q < residuals.rows() && projection.list_of(q) == list; ++q) {
    for (Index i = 0; i < residuals.stride(); ++i) stakes[i] += residuals[q][i] * residuals[q][i];
  }
  for (Index i = 0; i < residuals.stride(); ++i) {
    stakes[i] = std::copysign(std::sqrt(stakes[i]), residuals[list][i]);
  }
  return stakes;
}

// Always the row that lies farthest from the mean of those before it, which an intercept would fit.
void spread_out(std::span<int> rows, const std::vector<double>& stakes) {
  std::vector<int> sorted(rows.begin(), rows.end());
  std::ranges::sort(sorted, {}, [&](int row) { return stakes[row]; });
  auto low = sorted.begin(), high = sorted.end();
  double mean = 0, taken = 0;
  for (int& row : rows) {
    row = mean - stakes[*low] > stakes[high[-1]] - mean ? *low++ : *--high;
    mean += (stakes[row] - mean) / ++taken;
  }
}

}  // namespace

Stages::Stages(const Samples& samples, const Projection& projection, Index hardest)
    : order_(samples.length()), residuals_(projection.questions(), samples.length()) {
  const Grid<double> residuals = residuals_of(samples, projection);
  const std::vector<double> stakes = stakes_of(residuals, projection, hardest);
  std::iota(order_.begin(), order_.end(), 0);
  for (const Segment& task : samples.tasks()) {
    spread_out(std::span(order_).subspan(task.start, task.count), stakes);
  }
  for (Index q = 0; q < residuals.rows(); ++q) gather(residuals[q], residuals_[q]);

  const Index most = std::ranges::max(samples.tasks(), {}, &Segment::count).count;
  for (Index end = 0; end < most;) {
    end += round_up(std::max(kShortestStage, std::min(end / 2, most / 8)), kPadding<double>);
    if (end + kShortestStage > most) end = most;
    auto& ends = ends_.emplace_back();
    for (const Segment& task : samples.tasks()) {
      ends.push_back(std::min(task.count, round_up(end * task.count / most, kPadding<double>)));
    }
  }
}

}  // namespace hisisso
