#include "screening/gate.hpp"

#include <cmath>

namespace hisisso {
namespace {

// Residuals are truncated where the remainder is this share of the lowest correlation still of use.
constexpr double kRemainderShare = 0.3;

}  // namespace

Gate::Gate(const Samples& samples, const Projection& projection, const Stages& stages, Floor floor)
    : samples_(samples),
      projection_(projection),
      stages_(stages),
      floor_(std::move(floor)),
      floors_(projection.questions()),
      totals_(projection.questions()) {}

void Gate::choose_rank() {
  const double tolerance = kRemainderShare * std::sqrt(std::max(floor_(0), 0.0));
  const Index rank = projection_.rank_within(tolerance);
  if (bounds_ && bounds_->shape().rank == rank) return;
  bounds_.emplace(samples_, projection_, stages_, rank);
  sums_.resize(bounds_->sums());
}

void Gate::read_floors() {
  for (Index q = 0; q < std::ssize(floors_); ++q) {
    floors_[q] = static_cast<float>(floor_(projection_.list_of(q)) * (1 - 1e-5));
  }
}

bool Gate::can_rule_out(Index stage) const {
  for (Index q = 0; q < std::ssize(floors_); ++q) {
    if (bounds_->unseen(stage, q) >= floors_[q]) return false;
  }
  return true;
}

}  // namespace hisisso
