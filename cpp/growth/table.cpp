#include "growth/table.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "support/simd.hpp"

namespace hisisso {
namespace {

struct Linked {
  Doubles value, slope;
};

Linked through(Link link, double knee, Doubles x) {
  if (link == Link::Identity) return {x, 1.0};
  const Doubles z = x * (1 / knee), hypot = sqrt(mul_add(z, z, 1.0));
  if (link == Link::Magnitude) return {packet::plog(hypot.raw), z / (hypot * hypot * knee)};
  const Doubles size = packet::plog((abs(z) + hypot).raw);
  return {select(z < 0.0, -size, size), 1.0 / (hypot * knee)};
}

}  // namespace

Table::Table(MatrixView values, std::span<const double> y, std::span<const double> weights,
             Link given, double bend)
    : rows(values.length),
      length(round_up(rows, kPadding<float>)),
      columns(values.rows, length),
      link(given),
      knee(bend),
      root(length),
      linked(length) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (std::ssize(y) != rows || weights.size() != y.size() || !(total > 0) || !(knee > 0)) {
    throw std::invalid_argument("the columns, target and weights do not match");
  }
  for (Index i = 0; i < length; ++i) {
    const Index row = i < rows ? i : 0;
    for (Index c = 0; c < values.rows; ++c) columns[c][i] = values[c][row];
    root[i] = i < rows ? std::sqrt(weights[i] / total) : 0;
    linked[i] = y[row];
  }
  fill(linked.data(), length,
       [&](Index i) { return through(link, knee, Doubles::load(&linked[i])).value; });
  double mean = 0, variance = 0;
  for (Index i = 0; i < rows; ++i) mean += root[i] * root[i] * linked[i];
  for (Index i = 0; i < rows; ++i) variance += std::pow(root[i] * (linked[i] - mean), 2);
  centre = link == Link::Identity ? mean : knee * std::sinh(mean);
  floor = 1e-24 * variance + 1e-28 * (mean * mean + (link != Link::Identity));
  // Some of a target's rows may all be zero.
  floor = std::max(floor, 1e-300);
}

void Table::compare(const double* predicted, double* misses, double* slopes) const {
  for (Index i = 0; i < length; i += Doubles::kWidth) {
    const auto [value, slope] = through(link, knee, Doubles::load(predicted + i));
    const Doubles weight = Doubles::load(&root[i]);
    (weight * (Doubles::load(&linked[i]) - value)).store(misses + i);
    (weight * slope).store(slopes + i);
  }
}

}  // namespace hisisso
