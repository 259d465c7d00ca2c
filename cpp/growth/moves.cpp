#include "growth/moves.hpp"

#include <algorithm>

#include "support/simd.hpp"

namespace hisisso {
namespace {

Term bare(Term term) {
  term.scale = 1, term.shift = 0, term.scaled = term.shifted = false;
  return term;
}

// f of log(f) or of log|f|.
const Term& within_log(const Term& term) {
  return term.args[0].op == Op::Abs ? term.args[0].args[0] : term.args[0];
}

}  // namespace

// Rows count by how much the node matters on them.
Moves::Moments Moves::moments(int node, const double* values) const {
  const double* slope = fitter_.slope(node);
  const auto total = [&](auto term) {
    return sum_over<double>(table_.length, [&](Index i) {
      return Doubles::load(slope + i) * Doubles::load(slope + i) * term(Doubles::load(values + i));
    });
  };
  const double weight = dot(slope, slope, table_.length);
  const double mean = total([](Doubles v) { return v; }) / weight;
  return {mean, std::sqrt(total([=](Doubles v) { return (v - mean) * (v - mean); }) / weight)};
}

// The formula with a node replaced by the nearest multiple of `stand_in`, which has these values.
Term Moves::matched(int node, Term stand_in, const double* values, bool shift) const {
  const double *slope = fitter_.slope(node), *own = fitter_.value(node);
  const double from = shift ? moments(node, values).mean : 0,
               to = shift ? moments(node, own).mean : 0;
  const auto product = [&](const double* other, double mean) {
    return sum_over<double>(table_.length, [&](Index i) {
      const Doubles weight = Doubles::load(slope + i) * Doubles::load(slope + i);
      return weight * (Doubles::load(values + i) - from) * (Doubles::load(other + i) - mean);
    });
  };
  const double scale = product(own, to) / product(values, from);
  stand_in = times(scale, std::move(stand_in));
  return with(node, shift ? plus(std::move(stand_in), to - scale * from) : std::move(stand_in));
}

void Moves::insert(const Insertion& insertion, std::vector<Term>& out) const {
  const auto [node, multiplies, feature, c, centre, worth] = insertion;
  const Term &v = fitter_.node(node), &f = *feature, change = times(c, plus(f, -centre));
  const auto put = [&, node = node](Op op, Term other) {
    out.push_back(with(node, applied(op, v, std::move(other))));
  };
  if (!multiplies) {
    put(Op::Add, change);
    if (!v.shifted) put(Op::Add, times(c, f));
    return;
  }
  if (f.op == Op::Log) {
    const Term& base = within_log(f);
    const auto keeping = [centre = centre](double power) { return std::exp(-power * centre); };
    put(Op::Mul, times(keeping(c), raised(f.args[0], c, true)));
    const double whole = std::copysign(std::max(1.0, std::round(std::abs(c))), c);
    for (double sign : {1, -1}) {
      if (sign > 0 || !algebra_.nonnegative(base))
        put(Op::Mul, times(sign * keeping(whole), raised(base, whole)));
    }
    return;
  }
  put(Op::Mul, plus(change, 1));
  put(Op::Div, plus(negated(change), 1));
  put(Op::Mul, applied(Op::Exp, change));
  if (c * centre > 0.3) put(Op::Mul, times(1 / centre, f));
}

void Moves::bend(int node, bool waves, Random& random, std::vector<Term>& out) const {
  Term v = fitter_.node(node);
  if (v.op == Op::Constant) return;
  const double* values = fitter_.value(node);
  const auto [mean, deviation] = moments(node, values);
  Buffer<double> inner(table_.length), result(table_.length);
  // op(k v + b), fitted to stand in for v.
  const auto wrap = [&](Op op, double k, double b, bool shift) {
    if (!algebra_.allows(op)) return;
    for (Index i = 0; i < table_.length; ++i) inner[i] = k * values[i] + b;
    apply(op, inner.data(), inner.data(), result.data(), table_.length);
    const Term scaled = k == 1 ? v : times(k, v);
    out.push_back(
        matched(node, applied(op, b == 0 ? scaled : plus(scaled, b)), result.data(), shift));
    fitter_.work += 20;
  };
  const double sign = random.chance(0.5) ? 1 : -1, rate = 1 / deviation;
  const double knot = values[random.below(table_.rows)];
  switch (random.below(waves ? 10 : 8)) {
    case 0:
      return wrap(Op::Tanh, 0.7 * rate, -0.7 * rate * knot, true);
    case 1:
      wrap(Op::Tanh, 0.7 / std::hypot(mean, deviation), 0, false);
      return wrap(Op::Abs, 1, -knot, true);
    case 2:
      return wrap(Op::Exp, sign * 0.3 * rate, -sign * 0.3 * rate * mean, true);
    case 3:
      out.push_back(with(node, times(1, raised(v, 1, true))));
      return wrap(Op::Log, 1, 0, true);
    case 4:
      out.push_back(with(node, times(1, plus(v, 0.01 * sign * deviation))));
      return wrap(Op::Square, 1, -mean + 3 * sign * deviation, true);
    case 5:
      return wrap(Op::Inv, 1, sign * (std::abs(mean) + 5 * deviation) - mean, true);
    case 6:
      wrap(Op::Square, 1, 0, random.chance(0.5));
      return wrap(Op::Sqrt, 1, 0, false);
    case 7:
      for (Op op : {Op::Cbrt, Op::Cauchy, Op::Tan, Op::LogAbs}) wrap(op, 1, 0, true);
      if (v.args.size() == 1) v = plus(v.args[0], 0), values = fitter_.value(fitter_.operand(node));
      return wrap(std::array{Op::Square, Op::Inv, Op::Exp, Op::Log, Op::Sqrt}[random.below(5)], 1,
                  0, true);
    default:
      wrap(random.chance(0.5) ? Op::Sin : Op::Cos, 1, 0, false);
      return wrap(sign > 0 ? Op::Sin : Op::Cos, rate * std::exp(2 * random.uniform() - 1), 0,
                  sign < 0);
  }
}

Term Moves::without(int node) const {
  return with(node, constant_term(moments(node, fitter_.value(node)).mean));
}

std::vector<Term> Moves::shorter() const {
  std::vector<Term> out;
  for (int i = 0; i < fitter_.nodes(); ++i) {
    const Term& v = fitter_.node(i);
    const int above = fitter_.parent(i);
    if (v.op == Op::Constant) continue;
    const auto edited = [&](auto change) {
      Term copy = v;
      change(copy);
      out.push_back(with(i, std::move(copy)));
    };
    if (above >= 0 && fitter_.node(above).args.size() == 2 && (v.op != Op::Add || !v.is_plain())) {
      out.push_back(without(i));
    }
    if (v.args.size() == 1) {
      const double* operand = fitter_.value(fitter_.operand(i));
      out.push_back(matched(i, v.args[0], operand, v.op != Op::Abs && exponent_of(v) == 0));
    }
    if (v.shifted) {
      Buffer<double> raw(fitter_.value(i), fitter_.value(i) + table_.length);
      for (double& x : raw) x = (x - v.shift) / v.scale;
      const bool factor = above >= 0 && info(fitter_.node(above).op).unit_rule != UnitRule::None;
      if (factor) out.push_back(matched(i, bare(v), raw.data(), false));
      if (!factor) edited([](Term& t) { t.shift = 0, t.shifted = false; });
    }
    if (v.scaled && std::abs(std::log(std::abs(v.scale))) < 0.7) {
      edited([](Term& t) { t.scale = std::copysign(1.0, t.scale), t.scaled = false; });
    }
    if (v.powered) {
      const double size = std::log(std::abs(moments(i, fitter_.value(fitter_.operand(i))).mean));
      for (double parts : {2, 3}) {
        const double power = std::round(parts * v.power) / parts;
        if (power == 0 || (parts == 3 && std::abs(power - v.power) > 0.02)) continue;
        Term fixed = times(v.scale * std::exp((v.power - power) * size), raised(v.args[0], power));
        out.push_back(with(i, v.shifted ? plus(std::move(fixed), v.shift) : std::move(fixed)));
      }
    }
  }
  return out;
}

}  // namespace hisisso
