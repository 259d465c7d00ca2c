#include "screening/strainer.hpp"

#include <cmath>
#include <numeric>

namespace hisisso {

Strainer::Strainer(const Space& space, Gate& gate)
    : space_(space),
      samples_(space.screened()),
      gate_(gate),
      scratch_(space.scratch()),
      origins_(std::ssize(samples_.tasks()), kCapacity),
      root_(samples_.length()) {
  gate.stages().gather(samples_.root(), root_.data());
}

void Strainer::take_sums(const Recipe& recipe, Index slot, Index task, Index from, Index to) {
  const Index start = samples_.tasks()[task].start + from;
  const Index length = round_up(to - from, kPadding<double>), width = gate_.bounds().sums();
  space_.values_on(std::span(gate_.stages().order() + start, length), recipe, scratch_);
  double* f = scratch_[0];
  if (samples_.log_link()) apply(Op::LogAbs, f, f, f, length);
  // Measured from one of its values, a nearly constant expression loses no digits in float32.
  if (from == 0) origins_[task][slot] = samples_.intercept() ? f[0] : 0;
  const Doubles origin = origins_[task][slot];
  fill(f, length,
       [&](Index i) { return (Doubles::load(f + i) - origin) * Doubles::load(&root_[start + i]); });
  for (Index k = 0; k < width; ++k) {
    const double* other = k == 1 ? f : gate_.bounds().vector(k ? k - 1 : 0) + start;
    sums_[task * width + k][slot] += dot(f, other, length);
  }
}

// Each expression is scaled to unit length. One too small or large for that gets sums of zero,
// which rule nothing out.
std::pair<Batch, Batch> Strainer::measure(Index stage, Index task, Batch* sums) const {
  const Index width = gate_.bounds().sums();
  double factors[kCapacity];
  float scaled[kCapacity];
  for (Index slot = 0; slot < kCapacity; ++slot) {
    const double squares = sums_[task * width + 1][slot];
    factors[slot] = squares > 1e-280 && squares < 1e280 ? 1 / std::sqrt(squares) : 0;
  }
  for (Index k = 0; k < width; ++k) {
    for (Index slot = 0; slot < kCapacity; ++slot) {
      const double sum = sums_[task * width + k][slot] * factors[slot];
      scaled[slot] = factors[slot] == 0 ? 0 : k == 1 ? 1 : static_cast<float>(sum);
    }
    sums[k] = Batch::of([&](int i) { return Floats::load(scaled + i * kLanes); });
  }
  return {1.f, gate_.bounds().relative_error(stage, task)};
}

void Strainer::strain(std::vector<Recipe>& recipes) {
  const Index tasks = std::ssize(samples_.tasks());
  gate_.choose_rank();
  gate_.read_floors();
  sums_ = Grid<double>(tasks * gate_.bounds().sums(), kCapacity);
  std::vector<int> live(recipes.size());
  std::iota(live.begin(), live.end(), 0);
  const auto take = [&](Index task, Index from, Index to) {
    for (const int slot : live) take_sums(recipes[slot], slot, task, from, to);
  };
  gate_.by_stages(false, take, [&](Index stage) {
    const Batch found = gate_.leads(gate_.bounds().shape(), stage, [&](Index task, Batch* sums) {
      return measure(stage, task, sums);
    });
    float leads[kCapacity];
    unroll<kBatch>([&](int i) { found[i].store(leads + i * kLanes); });
    // A sum that is no number comes from an undefined value.
    std::erase_if(live, [&](int slot) { return leads[slot] < 0 || std::isnan(sums_[1][slot]); });
    return !live.empty();
  });
  for (Index k = 0; k < std::ssize(live); ++k) recipes[k] = recipes[live[k]];
  recipes.resize(live.size());
}

}  // namespace hisisso
