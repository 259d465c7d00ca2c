#include "expressions/operators.hpp"

#include <cmath>
#include <limits>
#include <numbers>
#include <stdexcept>

#include "support/simd.hpp"

namespace hisisso {
namespace {

template <class T, class Function>
Pack<T> lane_by_lane(Pack<T> a, Pack<T> b, Function function) {
  T x[Pack<T>::kWidth], y[Pack<T>::kWidth];
  a.store(x);
  b.store(y);
  for (Index i = 0; i < Pack<T>::kWidth; ++i) x[i] = function(x[i], y[i]);
  return Pack<T>::load(x);
}

// Eigen's vector sine is good to a few digits less than double precision, so it serves floats only.
template <bool Sine, class T>
Pack<T> wave(Pack<T> a) {
  if constexpr (std::is_same_v<T, double>) {
    return lane_by_lane(a, a, [](T x, T) { return Sine ? std::sin(x) : std::cos(x); });
  } else {
    // Floats lose the phase of a large angle, and Eigen would spend long on finding it.
    const Pack<T> tame = abs(a) < T(2e4);
    const auto angle = (tame & a).raw;
    return select(tame, Pack<T>(Sine ? packet::psin(angle) : packet::pcos(angle)),
                  Pack<T>(std::numeric_limits<T>::quiet_NaN()));
  }
}

// exp(b ln a) is many times faster than pow, and nearly as exact while b ln a is small.
template <class T>
Pack<T> power(Pack<T> a, Pack<T> b) {
  using P = Pack<T>;
  const P zero = T(0), exponent = b * P(packet::plog(a.raw));
  const P small = (abs(exponent) < T(10)) & (P(std::numeric_limits<T>::min()) < a);
  const P vanishes = (abs(a) <= zero) & (zero < b), settled = small | vanishes;
  const P quick = select(vanishes, zero * b, P(packet::pexp(exponent.raw)));
  if (!any(select(settled, zero, zero <= zero))) return quick;
  // pow(NaN, 0) and pow(1, NaN) are 1; the zero terms carry the NaN through.
  const auto exact = [](T x, T y) { return std::pow(x, y) + 0 * x + 0 * y; };
  return select(settled, quick, lane_by_lane(a, b, exact));
}

template <class T>
Pack<T> power_slope(Pack<T> a, Pack<T> b, Pack<T> value) {
  const Pack<T> at_zero = abs(a) <= T(0), slope = b * value / a;
  return any(at_zero) ? select(at_zero, b * power(a, b - T(1)), slope) : slope;
}

template <class T>
Pack<T> sign(Pack<T> a) {
  using P = Pack<T>;
  return ((P(T(0)) < a) & P(T(1))) - ((a < P(T(0))) & P(T(1)));
}

// Calls unary(value, by_a) or binary(value, by_a, by_b) for `op`. They are value(a, b), and the
// slopes by_a(a, b, value) and by_b(a, b, value).
template <class T, class Unary, class Binary>
void with_rule(Op op, Unary&& unary, Binary&& binary) {
  using P = Pack<T>;
  constexpr T kOne = 1, kPi = std::numbers::pi_v<T>;
  // clang-format off
  switch (op) {
    case Op::Add: return binary([](P a, P b) { return a + b; }, [](P, P, P) { return P(T(1)); },
                                [](P, P, P) { return P(T(1)); });
    case Op::Sub: return binary([](P a, P b) { return a - b; }, [](P, P, P) { return P(T(1)); },
                                [](P, P, P) { return P(T(-1)); });
    case Op::Mul: return binary([](P a, P b) { return a * b; }, [](P, P b, P) { return b; },
                                [](P a, P, P) { return a; });
    case Op::Div: return binary([](P a, P b) { return a / b; }, [=](P, P b, P) { return kOne / b; },
                                [](P, P b, P v) { return -v / b; });
    case Op::AbsDiff: return binary([](P a, P b) { return abs(a - b); },
                                    [](P a, P b, P) { return sign(a - b); },
                                    [](P a, P b, P) { return sign(b - a); });
    case Op::Inv: return unary([=](P a, P) { return kOne / a; }, [](P, P, P v) { return -v * v; });
    case Op::Square: return unary([](P a, P) { return a * a; }, [](P a, P, P) { return a + a; });
    case Op::Cube: return unary([](P a, P) { return a * a * a; },
                                [](P a, P, P) { return T(3) * a * a; });
    case Op::Sqrt: return unary([](P a, P) { return sqrt(a); },
                                [](P, P, P v) { return T(0.5) / v; });
    case Op::Cbrt: return unary([](P a, P) { return P(packet::pcbrt(a.raw)); },
                                [=](P, P, P v) { return kOne / (T(3) * v * v); });
    case Op::Exp: return unary([](P a, P) { return P(packet::pexp(a.raw)); },
                               [](P, P, P v) { return v; });
    case Op::NegExp: return unary([](P a, P) { return P(packet::pexp((-a).raw)); },
                                  [](P, P, P v) { return -v; });
    case Op::Log: return unary([](P a, P) { return P(packet::plog(a.raw)); },
                               [=](P a, P, P) { return kOne / a; });
    case Op::Abs: return unary([](P a, P) { return abs(a); }, [](P a, P, P) { return sign(a); });
    case Op::Sixth: return unary([](P a, P) { const P cube = a * a * a; return cube * cube; },
                                 [](P a, P, P) { return T(6) * a * (a * a) * (a * a); });
    case Op::Sin: return unary([](P a, P) { return wave<true>(a); },
                               [](P a, P, P) { return wave<false>(a); });
    case Op::Cos: return unary([](P a, P) { return wave<false>(a); },
                               [](P a, P, P) { return -wave<true>(a); });
    case Op::Tan: return unary([](P a, P) { return wave<true>(a) / wave<false>(a); },
                               [=](P, P, P v) { return kOne + v * v; });
    case Op::Cauchy: return unary([=](P a, P) { return kOne / (kPi * (kOne + a * a)); },
                                  [=](P a, P, P v) { return -2 * kPi * a * v * v; });
    case Op::LogAbs: return unary([](P a, P) { return P(packet::plog(abs(a).raw)); },
                                  [=](P a, P, P) { return kOne / a; });
    case Op::Tanh: return unary([](P a, P) { return mul_add(a, T(0), P(packet::ptanh(a.raw))); },
                                [=](P, P, P v) { return kOne - v * v; });
    case Op::Neg: return unary([](P a, P) { return -a; }, [](P, P, P) { return P(T(-1)); });
    case Op::Pow: return binary([](P a, P b) { return power(a, b); },
                                [](P a, P b, P v) { return power_slope(a, b, v); },
                                [](P a, P, P v) {
                                  return select(abs(a) <= T(0), P(T(0)), v * P(packet::plog(a.raw)));
                                });
    case Op::Column:
    case Op::Constant: throw std::invalid_argument("a leaf has no operands");
  }
  // clang-format on
}

}  // namespace

Op checked_op(Index code) {
  if (code < 0 || code >= std::ssize(kOperators)) throw std::invalid_argument("unknown operator");
  return static_cast<Op>(code);
}

template <class T>
void apply(Op op, const T* a, const T* b, T* out, Index length) {
  using P = Pack<T>;
  if (info(op).arity == 1) b = a;
  const auto run = [=](auto value, auto...) {
    fill(out, length, [=](Index i) {
      const P result = value(P::load(a + i), P::load(b + i));
      return mul_add(result, P(T(0)), result);  // 0 times infinity is NaN
    });
  };
  with_rule<T>(op, run, run);
}

double apply(Op op, double a, double b) {
  double out[Doubles::kWidth];
  const auto run = [&](auto value, auto...) { value(Doubles(a), Doubles(b)).store(out); };
  with_rule<double>(op, run, run);
  return out[0] + 0 * out[0];
}

template <class T>
void pull_back(Op op, const T* a, const T* b, const T* out, const T* d_out, T* d_a, T* d_b,
               Index length) {
  using P = Pack<T>;
  if (info(op).arity == 1) b = a;
  const auto add_to = [=](T* target, auto slope) {
    fill(target, length, [=](Index i) {
      const P factor = slope(P::load(a + i), P::load(b + i), P::load(out + i));
      return mul_add(P::load(d_out + i), factor, P::load(target + i));
    });
  };
  with_rule<T>(
      op, [&](auto, auto by_a) { add_to(d_a, by_a); },
      [&](auto, auto by_a, auto by_b) { add_to(d_a, by_a), add_to(d_b, by_b); });
}

template void apply(Op, const float*, const float*, float*, Index);
template void apply(Op, const double*, const double*, double*, Index);
template void pull_back(Op, const float*, const float*, const float*, const float*, float*, float*,
                        Index);
template void pull_back(Op, const double*, const double*, const double*, const double*, double*,
                        double*, Index);

}  // namespace hisisso
