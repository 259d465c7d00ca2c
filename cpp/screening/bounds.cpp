#include "screening/bounds.hpp"

#include <algorithm>
#include <cmath>

namespace hisisso {
namespace {

// Beyond this, float32 sums say nothing, and the float64 that mixes them is no longer exact enough.
constexpr double kMostAmplification = 1e3;
// Covers the rounding of a residual's squared length on a part of the rows.
constexpr double kSquareError = 1e-9;

}  // namespace

// Products of the vectors that sums are taken with, over the first rows of a task.
struct ScoreBounds::Moments {
  Moments(const Grid<double>& all_vectors, const Stages& all_stages, Index questions,
          const Segment& segment)
      : vectors(all_vectors),
        stages(all_stages),
        task(segment),
        gram(vectors.rows(), vectors.rows()),
        along(questions, vectors.rows()),
        squares(questions) {}

  void extend(Index end) {
    const Index from = task.start + rows, length = round_up(end - rows, kPadding<double>);
    for (Index j = 0; j < vectors.rows(); ++j) {
      const double* vector = vectors[j] + from;
      for (Index k = 0; k <= j; ++k) gram[j][k] += dot(vector, vectors[k] + from, length);
      for (Index q = 0; q < along.rows(); ++q) {
        along[q][j] += dot(vector, stages.residual(q) + from, length);
      }
    }
    for (Index q = 0; q < along.rows(); ++q) {
      squares[q] += dot(stages.residual(q) + from, stages.residual(q) + from, length);
    }
    rows = end;
  }

  // Fills `mixing` with the inverse of the Gram matrix's Cholesky factor, and gives the most that
  // it amplifies errors. A vector that is zero in the whole task is left out.
  double orthonormalise(Grid<double>& mixing) const {
    double amplification = 1;
    for (Index j = 0; j < vectors.rows(); ++j) {
      const double* vector = vectors[j] + task.start;
      if (gram[j][j] == 0 && dot(vector, vector, task.padded) == 0) continue;
      double pivot = gram[j][j], spread = 0;
      mixing[j][j] = 1;
      for (Index k = 0; k < j; ++k) {
        const double shared = dot(mixing[k], gram[j], round_up(k + 1, kPadding<double>));
        pivot -= shared * shared;
        for (Index i = 0; i <= k; ++i) mixing[j][i] -= shared * mixing[k][i];
      }
      if (!(pivot > kSquareError)) return HUGE_VAL;
      for (Index k = 0; k <= j; ++k) {
        mixing[j][k] /= std::sqrt(pivot);
        spread += std::abs(mixing[j][k]) * std::sqrt(gram[k][k]);
      }
      amplification = std::max(amplification, spread);
    }
    return amplification;
  }

  const Grid<double>& vectors;
  const Stages& stages;
  Segment task;
  Index rows = 0;
  Grid<double> gram, along;  // with each other, and with each question's residual
  std::vector<double> squares;
};

ScoreBounds::ScoreBounds(const Samples& samples, const Projection& projection, const Stages& stages,
                         Index rank)
    : shape_{std::ssize(samples.tasks()),
             projection.questions(),
             rank,
             projection.fitted(),
             samples.weighted() && samples.intercept(),
             rank < projection.rank()},
      parts_(stages.size()) {
  if (shape_.skipped) probes_.push_back(samples.level());
  for (Index j = 0; j < rank; ++j) probes_.push_back(projection.direction(j));
  const Index total = std::ssize(probes_);
  vectors_ = Grid<double>(1 + total, samples.length());
  if (samples.intercept() && !shape_.skipped)
    std::copy_n(samples.root(), samples.length(), vectors_[0]);
  for (Index j = 0; j < total; ++j) stages.gather(probes_[j], vectors_[1 + j]);
  for (Index first = 0, left = ceil_div(total, kMaxProbes); left > 0; --left) {
    const int count = static_cast<int>((total - first) / left);
    Pass pass{first, count, Buffer<float>(samples.length() * count)};
    for (Index i = 0; i < std::ssize(pass.probes); ++i) {
      pass.probes[i] = static_cast<float>(vectors_[1 + first + i % count][i / count]);
    }
    passes_.push_back(std::move(pass));
    first += count;
  }

  Grid<double> unseen(stages.size(), projection.questions());
  for (Index t = 0; t < std::ssize(samples.tasks()); ++t) {
    Moments moments(vectors_, stages, projection.questions(), samples.tasks()[t]);
    for (Index stage = 0; stage < stages.size(); ++stage) {
      moments.extend(stages.end(stage, t));
      parts_[stage].push_back(
          summarise(projection, t, moments, {unseen[stage], moments.squares.size()}));
    }
  }
  for (Index stage = 0; stage < stages.size(); ++stage) {
    unseen_.emplace_back(projection.questions());
    std::transform(unseen[stage], unseen[stage] + projection.questions(), unseen_.back().begin(),
                   [](double share) { return static_cast<float>(std::max(share, 0.0)); });
  }
}

// Restates each question on the part's rows: its residual less what the kept terms fit there.
ScoreBounds::Part ScoreBounds::summarise(const Projection& projection, Index t,
                                         const Moments& moments, std::span<double> unseen) const {
  const Index size = sums() - 1, first = 1 + shape_.skipped, rows = moments.rows;
  for (Index j = 0; j < projection.rank(); ++j) {
    const double* weights = projection.residual_weights(t, j);
    for (Index q = 0; q < projection.questions(); ++q) unseen[q] += weights[q] * weights[q];
  }
  Part part;
  if (rows < 2 * size && rows < moments.task.count) return part;
  Grid<double> mixing(size, size);
  const double amplification = moments.orthonormalise(mixing);
  if (amplification > kMostAmplification) return part;
  // Rounding steps: within a chunk, across chunks, and in the operands and the bound itself.
  const Index steps = std::min(rows, kRowChunk) + ceil_div(rows, kRowChunk) +
                      moments.stages.size() + 3 * shape_.rank + 28;
  part.relative_error = steps * kEpsilon;
  part.mean_factor = static_cast<float>(mixing[0][0] * mixing[0][0]);
  part.amplification = static_cast<float>(amplification);
  for (Index j = 1; j < size && rows < moments.task.count; ++j) {
    for (Index k = 0; k <= j; ++k) part.mixing.push_back(static_cast<float>(mixing[j][k]));
  }
  const Index padded = mixing.stride();
  Buffer<double> c(padded), freed(padded), v(padded);
  const auto inner = [&](const double* a, const double* b, Index count) {
    return dot(a, b, round_up(count, kPadding<double>));
  };
  for (Index q = 0; q < projection.questions(); ++q) {
    for (Index j = 0; j < shape_.fitted; ++j) freed[first + j] = projection.freed_weights(t, j)[q];
    for (Index j = 0; j < size; ++j) c[j] = inner(mixing[j], moments.along[q], j + 1);
    for (Index j = first; j < first + shape_.fitted; ++j)
      v[j] = inner(mixing[j], freed.data(), j + 1);
    const double rest = std::max(moments.squares[q] - inner(c.data(), c.data(), size), 0.0);
    const double length = std::sqrt(inner(v.data(), v.data(), size));
    for (double& weight : v) weight = length > 0 ? weight / length : 0;
    const double regained = inner(c.data(), v.data(), size);
    double weight_sum = 0, ceiling = rest;
    for (Index j = 0; j < shape_.rank; ++j) {
      const double weight = j < shape_.fitted ? regained * v[first + j] : c[first + j];
      weight_sum += std::abs(weight), ceiling += weight * weight;
      part.c.push_back(static_cast<float>(weight));
      if (j < shape_.fitted) part.v.push_back(static_cast<float>(v[first + j]));
    }
    part.questions.push_back({static_cast<float>(weight_sum),
                              static_cast<float>(std::sqrt(rest + kSquareError)),
                              static_cast<float>(ceiling)});
    unseen[q] -= ceiling;
  }
  return part;
}

}  // namespace hisisso
