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

Bounds point(double x) { return {x, x}; }
Bounds product(Bounds a, Bounds b) { return bounds_of(Op::Mul, a, b); }
Bounds of(Op op, Bounds a) { return bounds_of(op, a, a); }
Bounds signs(Bounds a) { return {a.low < 0 ? -1.0 : 1.0, a.high > 0 || a.low == 0 ? 1.0 : -1.0}; }

// A root's slope at zero is infinite, but only its sign counts.
Bounds off_zero(Bounds a) { return {std::max(a.low, 1e-100), std::max(a.high, 1e-100)}; }

// All that the derivative of v = op(a, b) can be, by the first operand or by the `second`.
Bounds slope_of(Op op, Bounds a, Bounds b, Bounds v, bool second) {
  const Bounds one = point(1), squared = of(Op::Square, v);
  // clang-format off
  switch (op) {
    case Op::Add: return one;
    case Op::Sub: return point(second ? -1 : 1);
    case Op::Neg: return point(-1);
    case Op::Mul: return second ? a : b;
    case Op::Div: return bounds_of(Op::Div, second ? of(Op::Neg, v) : one, b);
    case Op::Abs: return signs(a);
    case Op::AbsDiff: return signs(second ? bounds_of(Op::Sub, b, a) : bounds_of(Op::Sub, a, b));
    case Op::Inv: return of(Op::Neg, squared);
    case Op::Square: return product(point(2), a);
    case Op::Cube: return product(point(3), of(Op::Square, a));
    case Op::Sixth: return product(point(6), power(a, point(5)));
    case Op::Sqrt: return bounds_of(Op::Div, point(0.5), off_zero(v));
    case Op::Cbrt: return bounds_of(Op::Div, point(1.0 / 3), off_zero(squared));
    case Op::Exp: return v;
    case Op::NegExp: return of(Op::Neg, v);
    case Op::Log:
    case Op::LogAbs: return of(Op::Inv, a);
    case Op::Sin: return of(Op::Cos, a);
    case Op::Cos: return of(Op::Neg, of(Op::Sin, a));
    case Op::Tan: return bounds_of(Op::Add, one, squared);
    case Op::Tanh: return bounds_of(Op::Sub, one, squared);
    case Op::Cauchy: return product(point(-2 * kPi), product(a, squared));
    case Op::Pow: return second ? product(v, of(Op::Log, a))
                  : product(b, power(a.low == 0 ? off_zero(a) : a, bounds_of(Op::Sub, b, one)));
    case Op::Column:
    case Op::Constant: break;
  }
  // clang-format on
  return kAnything;
}

class Prover {
 public:
  Prover(std::span<const Step> steps, const Claim& claim)
      : steps_(steps), claim_(claim), box_(claim.ranges), values_(steps.size()) {}

  bool prove(int& boxes) {
    bound_steps(steps_, box_, values_);
    if (claim_.limits.holds(values_.back()) && follows_trends()) return true;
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
  bool follows_trends() const {
    for (int c = 0; c < std::ssize(claim_.trends); ++c) {
      if (claim_.trends[c] != 0 && !(slope_along(c, claim_.trends[c]).low >= 0)) return false;
    }
    return true;
  }

  // The last step's derivative as one column moves in a direction.
  Bounds slope_along(int column, int direction) const {
    std::vector<Bounds> slopes(steps_.size(), point(0));
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const auto& [op, left, right, value] = steps_[i];
      if (op == Op::Column && left == column) slopes[i] = point(direction);
      const int arity = info(op).arity, operands[] = {left, arity == 2 ? right : left};
      for (int k = 0; k < arity; ++k) {
        const Bounds inner = slopes[operands[k]];
        if (inner.low == 0 && inner.high == 0) continue;
        const Bounds outer = slope_of(op, values_[left], values_[operands[1]], values_[i], k == 1);
        slopes[i] = bounds_of(Op::Add, slopes[i], product(outer, inner));
      }
    }
    return slopes.back();
  }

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
