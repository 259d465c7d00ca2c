#include "classes/hull_sieve.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "support/simd.hpp"

namespace hisisso {
namespace {

constexpr int kAtOnce = 4;  // directions, or registers of rows
constexpr Index kBlock = kAtOnce * Floats::kWidth;
constexpr float kEpsilon = 0x1p-24f;
using Block = Bundle<float, kAtOnce>;

Block block_at(const float* values) {
  return Block::of([&](int k) { return Floats::load(values + k * Floats::kWidth); });
}

}  // namespace

RoundedColumns::RoundedColumns(const Groups& groups, const Grid<double>& gathered)
    : tasks(groups.tasks()), magnitudes(gathered.rows()) {
  std::vector<Index> sources;
  for (auto& classes : tasks) {
    for (Group& group : classes) {
      const Index from = std::exchange(group.start, std::ssize(sources));
      group.padded = round_up(group.count, kBlock);
      for (Index i = 0; i < group.padded; ++i) {
        sources.push_back(from + (i < group.count ? i : 0));
        weights.push_back(i < group.count ? static_cast<float>(groups.weights()[from + i]) : 0);
        places.push_back(std::bit_cast<float>(static_cast<std::uint32_t>(sources.back() - from)));
      }
    }
  }
  values = Grid<float>(gathered.rows(), std::ssize(sources));
  for (Index j = 0; j < gathered.rows(); ++j) {
    for (Index i = 0; i < std::ssize(sources); ++i) {
      values[j][i] = static_cast<float>(gathered[j][sources[i]]);
      magnitudes[j] = std::max(magnitudes[j], std::abs(values[j][i]));
    }
  }
}

HullSieve::HullSieve(const RoundedColumns& columns) : columns_(columns) {
  for (const auto& classes : columns.tasks) {
    for (const Group& hosts : classes) {
      if (hosts.convex) outlines_.push_back({&hosts, classes, 0, {}, 0});
    }
  }
}

// The rows with about the largest a x + b y. Each row's place rides in that number's last bits.
HISISSO_FLATTEN void HullSieve::farthest(const Group& hosts, const float* a, const float* b,
                                         Corner* out) const {
  const std::uint32_t low = std::bit_ceil(static_cast<std::uint32_t>(hosts.count)) - 1;
  const Floats high = std::bit_cast<float>(~low);
  const Block as = Block::of([&](int k) { return a[k]; });
  const Block bs = Block::of([&](int k) { return b[k]; });
  Block best = -HUGE_VALF;
  for (Index i = hosts.start; i < hosts.end(); i += Floats::kWidth) {
    const Block along = mul_add(as, Floats::load(x_ + i), bs * Floats::load(y_ + i));
    const Floats place = Floats::load(&columns_.places[i]);
    best = max(best, Block::of([&](int k) { return (along[k] & high) | place; }));
  }
  unroll<kAtOnce>([&](int k) {
    const Index row = hosts.start + (std::bit_cast<std::uint32_t>(largest(best[k])) & low);
    out[k] = {x_[row], y_[row], false};
  });
}

void HullSieve::start(Outline& outline) const {
  constexpr float a[] = {1, 0, -1, 0}, b[] = {0, 1, 0, -1};
  farthest(*outline.hosts, a, b, outline.corners);
  outline.corners[outline.count = 4] = outline.corners[0];
  outline.held = 0;
}

// False if it was the whole hull already.
bool HullSieve::grow(Outline& outline) const {
  Corner old[kMostCorners + 1], found[kMostCorners];
  found[0] = {};
  float a[kMostCorners] = {}, b[kMostCorners] = {};
  const int edges = outline.count;
  std::copy_n(outline.corners, edges + 1, old);
  int open = 0;
  for (int e = 0; e < edges; ++e) {
    a[open] = old[e + 1].y - old[e].y, b[open] = old[e].x - old[e + 1].x;
    open += !old[e].settled;
  }
  for (int k = 0; k < open; k += kAtOnce) farthest(*outline.hosts, a + k, b + k, found + k);
  int count = 0;
  bool grew = false;
  for (int e = 0, k = 0; e < edges; ++e) {
    const Corner &from = old[e], &to = old[e + 1], &far = found[from.settled ? 0 : k];
    const bool beyond = !from.settled & (a[k] * (far.x - from.x) + b[k] * (far.y - from.y) > 0) &
                        ((far.x != to.x) | (far.y != to.y));
    outline.corners[count] = {from.x, from.y, !beyond};
    count += (from.x != to.x) | (from.y != to.y);
    outline.corners[count] = far;
    count += beyond, grew |= beyond, k += !from.settled;
  }
  outline.corners[outline.count = count] = outline.corners[0];
  return grew;
}

HISISSO_FLATTEN float HullSieve::weight_held(const Outline& outline) const {
  if (outline.count < 3) return 0;
  float a[kMostCorners], b[kMostCorners], c[kMostCorners];
  for (int e = 0; e < outline.count; ++e) {
    const Corner &from = outline.corners[e], &to = outline.corners[e + 1];
    a[e] = to.y - from.y, b[e] = from.x - to.x;
    c[e] = depth_ * (std::abs(a[e]) + std::abs(b[e])) - a[e] * from.x - b[e] * from.y;
  }
  Block total = 0.f;
  for (const Group& guests : outline.classes) {
    for (Index i = guests.start; &guests != outline.hosts && i < guests.end(); i += kBlock) {
      const Block x = block_at(x_ + i), y = block_at(y_ + i);
      Block signs = -1.f;
      for (int e = 0; e < outline.count; ++e) {
        signs = signs & mul_add(x, a[e], mul_add(y, b[e], c[e]));
      }
      const Block inside = Block::of([&](int k) { return (signs[k] | 1.f) < 0.f; });
      total = total + (inside & block_at(&columns_.weights[i]));
    }
  }
  return sum((total[0] + total[1]) + (total[2] + total[3]));
}

bool HullSieve::exceeds(Index first, Index second, double enough) {
  x_ = columns_.values[first], y_ = columns_.values[second];
  depth_ = 16 * kEpsilon * std::max(columns_.magnitudes[first], columns_.magnitudes[second]);
  enough *= 1 + (columns_.weights.size() / kBlock + 16) * static_cast<double>(kEpsilon);
  for (Outline& outline : outlines_) start(outline);
  double total = 0;
  for (int round = 0; round < kRounds; ++round) {
    for (Outline& outline : outlines_) {
      if (!grow(outline) && round > 0) continue;
      const float held = weight_held(outline);
      total += static_cast<double>(held) - std::exchange(outline.held, held);
      if (total > enough) return true;
    }
  }
  return false;
}

}  // namespace hisisso
