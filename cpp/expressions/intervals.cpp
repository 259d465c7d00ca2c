#include "expressions/intervals.hpp"

#include <algorithm>
#include <numbers>

namespace hisisso {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr Bounds kAnything{-HUGE_VAL, HUGE_VAL};

Bounds spanning(std::initializer_list<double> values) {
  const bool defined = std::ranges::all_of(values, [](double x) { return std::isfinite(x); });
  return defined ? Bounds{std::min(values), std::max(values)} : kAnything;
}

bool has_zero(Bounds a) { return a.low <= 0 && 0 <= a.high; }

Bounds magnitude(Bounds a) { return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high)}; }

// Whether phase + k period lies within a, for some whole k.
bool meets(Bounds a, double phase, double period) {
  return std::ceil((a.low - phase) / period) * period + phase <= a.high;
}

Bounds monotonic(Op op, Bounds a) { return spanning({apply(op, a.low, 0), apply(op, a.high, 0)}); }

Bounds at_corners(Op op, Bounds a, Bounds b) {
  return spanning({apply(op, a.low, b.low), apply(op, a.low, b.high), apply(op, a.high, b.low),
                   apply(op, a.high, b.high)});
}

Bounds wave(Op op, Bounds a, double crest) {
  const Bounds ends = monotonic(op, a);
  return {meets(a, crest + kPi, 2 * kPi) ? -1 : ends.low, meets(a, crest, 2 * kPi) ? 1 : ends.high};
}

Bounds power(Bounds a, Bounds b) {
  const bool whole = b.low == b.high && b.low == std::round(b.low);
  if ((a.low < 0 && !whole) || (has_zero(a) && b.low < 0)) return kAnything;
  return at_corners(Op::Pow, whole && std::fmod(b.low, 2) == 0 ? magnitude(a) : a, b);
}

class Prover {
 public:
  Prover(std::span<const Step> steps, const Claim& claim)
      : steps_(steps), claim_(claim), box_(claim.ranges), values_(steps.size()) {}

  bool prove(int& boxes) {
    bound_steps(steps_, box_, values_);
    if (claim_.limits.holds(values_.back())) return true;
    const int column = widest();
    if (--boxes <= 0 || column < 0) return false;
    const Bounds whole = box_[column];
    const double middle = whole.low > 0 ? std::sqrt(whole.low) * std::sqrt(whole.high)
                                        : whole.low / 2 + whole.high / 2;
    box_[column] = {whole.low, middle};
    const bool lower = prove(boxes);
    box_[column] = {middle, whole.high};
    const bool both = lower && prove(boxes);
    box_[column] = whole;
    return both;
  }

 private:
  // The column that is read most often for how little it has been split. -1 if none is read twice.
  int widest() {
    if (reads_.empty()) count_reads();
    int best = -1;
    double most = 0;
    for (int c = 0; c < std::ssize(box_); ++c) {
      if (reads_[c] < 2) continue;
      const Bounds &part = box_[c], &whole = claim_.ranges[c];
      const double claim = (reads_[c] - 1) * (part.high - part.low) / (whole.high - whole.low);
      if (claim > most) most = claim, best = c;
    }
    return best;
  }

  void count_reads() {
    std::vector<double> paths(steps_.size());
    paths.back() = 1;
    reads_.resize(box_.size());
    for (Index i = std::ssize(steps_) - 1; i >= 0; --i) {
      const Step& step = steps_[i];
      if (step.op == Op::Column) reads_[step.left] += paths[i];
      if (info(step.op).arity >= 1) paths[step.left] += paths[i];
      if (info(step.op).arity == 2) paths[step.right] += paths[i];
    }
  }

  std::span<const Step> steps_;
  const Claim& claim_;
  std::vector<Bounds> box_, values_;
  std::vector<double> reads_;
};

}  // namespace

Bounds bounds_of(Op op, Bounds a, Bounds b) {
  if (!a.defined() || !b.defined()) return kAnything;
  switch (op) {
    case Op::Add:
      return {a.low + b.low, a.high + b.high};
    case Op::Sub:
      return {a.low - b.high, a.high - b.low};
    case Op::Mul:
      return spanning({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    case Op::Div:
      return has_zero(b) ? kAnything : at_corners(op, a, b);
    case Op::AbsDiff:
      return magnitude(bounds_of(Op::Sub, a, b));
    case Op::Inv:
      return has_zero(a) ? kAnything : monotonic(op, a);
    case Op::Cube:
    case Op::Sqrt:
    case Op::Cbrt:
    case Op::Exp:
    case Op::NegExp:
    case Op::Log:
    case Op::Tanh:
    case Op::Neg:
      return monotonic(op, a);
    case Op::Square:
    case Op::Abs:
    case Op::Sixth:
    case Op::Cauchy:
    case Op::LogAbs:
      return monotonic(op, magnitude(a));
    case Op::Sin:
      return wave(op, a, kPi / 2);
    case Op::Cos:
      return wave(op, a, 0);
    case Op::Tan:
      return meets(a, kPi / 2, kPi) ? kAnything : monotonic(op, a);
    case Op::Pow:
      return power(a, b);
    case Op::Column:
    case Op::Constant:
      break;
  }
  return kAnything;
}

void bound_steps(std::span<const Step> steps, std::span<const Bounds> box, std::span<Bounds> out) {
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto& [op, left, right, value] = steps[i];
    const int arity = info(op).arity;
    out[i] = op == Op::Column ? box[left]
             : arity == 0     ? Bounds{value, value}
                              : bounds_of(op, out[left], out[arity == 2 ? right : left]);
  }
}

bool proves(std::span<const Step> steps, const Claim& claim, int boxes) {
  return Prover(steps, claim).prove(boxes);
}

}  // namespace hisisso
