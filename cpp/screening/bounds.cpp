#include "screening/bounds.hpp"

#include <cmath>

namespace hisisso {

ScoreBounds::ScoreBounds(const Samples& samples, const Projection& projection, Index rank)
    : rank_(rank),
      fitted_(projection.fitted()),
      skipped_(samples.weighted() && samples.intercept()),
      truncated_(rank < projection.rank()) {
  if (skipped_) probes_.push_back(samples.level());
  for (Index j = 0; j < rank; ++j) probes_.push_back(projection.direction(j));
  const Index total = std::ssize(probes_);
  for (Index first = 0, left = ceil_div(total, kMaxProbes); left > 0; --left) {
    const int count = static_cast<int>((total - first) / left);
    Pass pass{first, count, Buffer<float>(samples.length() * count)};
    for (Index i = 0; i < std::ssize(pass.probes); ++i) {
      pass.probes[i] = static_cast<float>(probes_[first + i % count][i / count]);
    }
    passes_.push_back(std::move(pass));
    first += count;
  }
  for (Index t = 0; t < std::ssize(samples.tasks()); ++t) {
    tasks_.push_back(summarise(samples, projection, t));
  }
}

ScoreBounds::Task ScoreBounds::summarise(const Samples& samples, const Projection& projection,
                                         Index t) const {
  const Index rows = samples.tasks()[t].count;
  // Rounding steps: within a chunk, across chunks, and in the operands and the bound itself.
  const Index steps = std::min(rows, kRowChunk) + ceil_div(rows, kRowChunk) + 2 * rank_ + 24;
  Task task{samples.intercept() && !skipped_ ? 1.f / rows : 0.f, steps * kEpsilon, {}, {}, {}};
  for (Index q = 0; q < projection.questions(); ++q) {
    double weight_sum = 0, used = 0, rest = 0;
    for (Index j = 0; j < projection.rank(); ++j) {
      const double weight = projection.residual_weights(t, j)[q];
      (j < rank_ ? used : rest) += weight * weight;
      if (j < rank_) weight_sum += std::abs(weight);
      if (j < rank_) task.c.push_back(static_cast<float>(weight));
      if (j < fitted_) task.v.push_back(static_cast<float>(projection.freed_weights(t, j)[q]));
    }
    task.questions.push_back({static_cast<float>(weight_sum), static_cast<float>(std::sqrt(rest)),
                              static_cast<float>(used + rest)});
  }
  return task;
}

void ScoreBounds::add(Index t, const Floats* sums, Floats size, Floats error,
                      Floats* totals) const {
  const Task& task = tasks_[t];
  const Floats* s = sums + 2 + skipped_;
  // The error of |f|^2 less the squares of k of its projections.
  const auto slack = [&](Index k) {
    const float count = static_cast<float>(k);
    return (1 + std::sqrt(count)) * error * mul_add(error, count + 1, size + size);
  };
  Floats unfitted = sub_mul(sums[0] * task.mean_factor, sums[0], sums[1]);
  for (Index j = -skipped_; j < fitted_; ++j) unfitted = sub_mul(s[j], s[j], unfitted);
  // A residual's remainder meets only the part of f outside the directions in use.
  Floats unseen = 0.f;
  if (truncated_) {
    unseen = unfitted + slack(rank_ + 1);
    for (Index j = fitted_; j < rank_; ++j) unseen = sub_mul(s[j], s[j], unseen);
    unseen = sqrt(max(unseen, Floats(0.f)));
  }
  unfitted = unfitted - slack(fitted_ + 1);
  const float *c = task.c.data(), *v = task.v.data();
  for (const Question& question : task.questions) {
    Floats along = 0.f, freed = 0.f;
    for (Index j = 0; j < rank_; ++j) along = mul_add(s[j], *c++, along);
    for (Index j = 0; j < fitted_; ++j) freed = mul_add(s[j], *v++, freed);
    along = mul_add(unseen, question.remainder, mul_add(error, question.weight_sum, abs(along)));
    const Floats room = mul_add(freed, freed, unfitted), ceiling = question.ceiling;
    *totals = *totals + select(Floats(0.f) < room, min(along * along / room, ceiling), ceiling);
    ++totals;
  }
}

}  // namespace hisisso
