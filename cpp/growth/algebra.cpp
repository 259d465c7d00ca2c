#include "growth/algebra.hpp"

#include <algorithm>
#include <cmath>

namespace hisisso {
namespace {

bool is_whole(double x) { return x == std::round(x); }
bool is_open_sum(const Term& term) { return term.op == Op::Add && !term.scaled; }

bool has_constants(const Term& term) {
  return term.scaled || term.shifted || term.powered ||
         std::ranges::any_of(term.args, has_constants);
}

// Whether tuning its constants can multiply it by any number.
bool is_scalable(const Term& term) {
  return term.scaled || (term.op == Op::Add && std::ranges::all_of(term.args, is_scalable));
}

// Multiplies a term that is scalable, or by -1.
void rescale(Term& term, double k) {
  term.shift *= k;
  if (term.op == Op::Constant) return;
  if (!is_open_sum(term)) term.scale *= k;
  for (Term& arg : term.args) {
    if (is_open_sum(term)) rescale(arg, k);
  }
}

// Divides a scalable term by its scale, or by that of its first term, and gives that.
double take_scale(Term& term) {
  Term* first = &term;
  while (is_open_sum(*first)) first = &first->args[0];
  const double scale = first->scale;
  rescale(term, 1 / scale);
  first->scale = 1, first->scaled = false;
  return scale;
}

// A term's own scale and shift, which it loses.
Term take_outside(Term& term) {
  const Term outside{
      .scale = term.scale, .shift = term.shift, .scaled = term.scaled, .shifted = term.shifted};
  term.scale = 1, term.shift = 0, term.scaled = term.shifted = false;
  return outside;
}

template <class T>
void mix(std::vector<T>& items, Random* random) {
  for (Index i = std::ssize(items); random && i > 1; --i) {
    std::swap(items[i - 1], items[random->below(i)]);
  }
}

Term joined(Op op, std::vector<Term> parts) {
  Term whole = std::move(parts[0]);
  for (std::size_t i = 1; i < parts.size(); ++i) {
    whole = applied(op, std::move(whole), std::move(parts[i]));
  }
  return whole;
}

Term quotient(std::vector<Term> above, std::vector<Term> below) {
  if (below.empty()) return above.empty() ? constant_term(1) : joined(Op::Mul, std::move(above));
  Term denominator = joined(Op::Mul, std::move(below));
  if (above.empty()) return applied(Op::Inv, std::move(denominator));
  return applied(Op::Div, joined(Op::Mul, std::move(above)), std::move(denominator));
}

// Moves the summands of `term`, times `sign`, into `terms`, and its constants to `outside`.
void collect(Term term, double sign, std::vector<Term>& terms, Term& outside) {
  outside.shift += sign * term.shift, outside.shifted |= term.shifted;
  if (term.op == Op::Constant || term.scale == 0) return;
  if (is_open_sum(term)) {
    for (Term& arg : term.args) collect(std::move(arg), sign * term.scale, terms, outside);
    return;
  }
  term.shift = 0, term.shifted = false, term.scale *= sign;
  const auto twin = std::ranges::find_if(terms, [&](const Term& other) {
    return other.op == term.op && other.column == term.column && other.power == term.power &&
           other.args == term.args;
  });
  if (twin == terms.end()) return terms.push_back(std::move(term));
  twin->scale += term.scale, twin->scaled = true;
  if (twin->scale == 0) terms.erase(twin);
}

}  // namespace

struct Algebra::Product {
  struct Factor {
    Term base;
    double power;
    bool tuned;
  };
  std::vector<Factor> factors;
  std::vector<Term> exponents;  // of its exponentials
  Term outside;
};

Algebra::Algebra(std::vector<UnitTag> units, std::vector<bool> nonnegative, OperatorSet allowed)
    : units_(std::move(units)), nonnegative_(std::move(nonnegative)), allowed_(allowed) {
  const auto imply = [&](Op given, Op op) {
    if (allows(given)) allowed_.set(static_cast<int>(op));
  };
  allowed_.set(static_cast<int>(Op::Column)).set(static_cast<int>(Op::Constant));
  imply(Op::Sub, Op::Add), imply(Op::NegExp, Op::Exp), imply(Op::AbsDiff, Op::Abs);
  imply(Op::Div, Op::Inv), imply(Op::Mul, Op::Square);
}

bool Algebra::nonnegative(const Term& term) const {
  if (term.shift < 0 || term.scale < 0) return false;
  if (term.op == Op::Column) return nonnegative_[term.column];
  const double power = exponent_of(term);
  if (term.op == Op::Exp || term.op == Op::Abs ||
      (power != 0 && std::abs(std::fmod(power, 2)) != 1))
    return true;
  const bool keeps = info(term.op).unit_rule != UnitRule::None || term.op == Op::Tanh;
  return keeps && std::ranges::all_of(term.args, [&](const Term& a) { return nonnegative(a); });
}

std::optional<UnitTag> Algebra::unit_of(const Term& term) const {
  if (term.scaled || term.op == Op::Constant) return std::nullopt;
  if (term.op == Op::Column) return units_[term.column];
  if (info(term.op).unit_rule == UnitRule::None) return 0;
  const auto a = unit_of(term.args[0]), b = term.args.size() == 2 ? unit_of(term.args[1]) : a;
  if (term.op == Op::Add) return a ? a : b;
  if (!a || !b) return std::nullopt;
  if (term.op != Op::Pow) return tag_of(term.op, *a, *b);
  // A real power of a unit is like no other unit.
  const double twelfths = 12 * term.power;
  if (term.powered || !is_whole(twelfths) || std::abs(twelfths) > 999)
    return *a ? scramble(*a) >> 4 : 0;
  return raised(*a, static_cast<int>(twelfths), 12);
}

Term Algebra::normal(Term root, Random* shuffle) const {
  root = tidy(std::move(root), shuffle);
  if (unit_of(root).value_or(units_.back()) == units_.back()) return root;
  root.scaled = true;
  return tidy(std::move(root), nullptr);
}

Term Algebra::tidy(Term term, Random* shuffle) const {
  if (term.args.empty()) return term;
  for (Term& arg : term.args) arg = tidy(std::move(arg), shuffle);
  if (std::ranges::all_of(term.args, [](const Term& arg) { return arg.op == Op::Constant; })) {
    const double second = term.op == Op::Pow ? term.power : term.args.back().shift;
    return constant_term(term.scale * apply(term.op, term.args[0].shift, second) + term.shift);
  }
  if (term.op == Op::Add) return tidy_sum(std::move(term), shuffle);
  if (term.op == Op::Mul || term.op == Op::Div || term.op == Op::Pow || exponent_of(term) != 0) {
    return tidy_product(std::move(term), shuffle);
  }
  return tidy_function(std::move(term));
}

// `body` under the scale and shift of `outer`.
Term Algebra::under(const Term& outer, Term body) const {
  body.shift = body.shift * outer.scale + outer.shift;
  body.shifted |= outer.shifted;
  if (body.op == Op::Constant) return body;
  body.scale *= outer.scale, body.scaled |= outer.scaled;
  return body.op == Op::Add ? tidy_sum(std::move(body), nullptr) : body;
}

// Each term gets a scale of its own, which is best for tuning, unless that takes more constants.
Term Algebra::tidy_sum(Term term, Random* shuffle) const {
  Term outside = take_outside(term), inside;
  std::vector<Term> terms;
  collect(std::move(term), 1, terms, inside);
  outside.shift += outside.scale * inside.shift, outside.shifted |= inside.shifted;
  if (terms.empty()) return constant_term(outside.shift);
  mix(terms, shuffle);
  std::optional<UnitTag> unit;
  int fixed = 0;
  for (Term& each : terms) {
    const auto own = unit_of(each);
    if (own && unit && own != unit) each.scaled = true;
    if (!unit) unit = own;
    fixed += !each.scaled;
  }
  const bool shared = outside.scaled && fixed > 1;
  for (Term& each : terms) {
    if (!shared) each.scale *= outside.scale, each.scaled |= outside.scaled;
  }
  Term sum = joined(Op::Add, std::move(terms));
  if (shared) sum.scale = outside.scale, sum.scaled = true;
  sum.shift = outside.shift, sum.shifted = outside.shifted;
  return sum;
}

// Hands a power on to the operands of `term`, if that keeps its value wherever it has one.
bool Algebra::spread(Term& term, double power, bool tuned, Product& product) const {
  if (!term.is_plain()) return false;
  const bool whole = !tuned && is_whole(power);
  if (term.op == Op::Mul || term.op == Op::Div) {
    if (!whole && (tuned || !nonnegative(term))) return false;
    gather(std::move(term.args[0]), power, false, product);
    gather(std::move(term.args[1]), term.op == Op::Mul ? power : -power, false, product);
  } else if (const double inner = exponent_of(term); inner != 0) {
    Term base = std::move(term.args[0]);
    const bool even = !term.powered && std::fmod(inner, 2) == 0;
    if (even && !whole && !nonnegative(base)) base = applied(Op::Abs, std::move(base));
    gather(std::move(base), power * inner, tuned || term.powered, product);
  } else if (term.op == Op::Abs && whole && std::fmod(power, 2) == 0) {
    gather(std::move(term.args[0]), power, false, product);
  } else if (term.op == Op::Exp) {
    Term exponent = std::move(term.args[0]);
    exponent.scaled |= tuned || std::abs(power) != 1;
    exponent.scale *= power;
    product.exponents.push_back(std::move(exponent));
  } else {
    return false;
  }
  return true;
}

void Algebra::gather(Term term, double power, bool tuned, Product& product) const {
  Term& outside = product.outside;
  const bool whole = !tuned && is_whole(power);
  if (term.op == Op::Constant) {
    outside.scale *= std::pow(term.shift, power), outside.scaled = true;
    return;
  }
  if (is_scalable(term)) {
    double scale = take_scale(term);
    if (scale < 0 && !whole) rescale(term, -1), scale = -scale;
    outside.scale *= std::pow(scale, power), outside.scaled = true;
  } else if (term.scale < 0 && !term.shifted && whole) {
    term.scale = 1, outside.scale *= std::pow(-1, power);
  }
  if (spread(term, power, tuned, product)) return;
  for (auto& factor : product.factors) {
    if (factor.base != term) continue;
    factor.power += power, factor.tuned |= tuned;
    return;
  }
  product.factors.push_back({std::move(term), power, tuned});
}

// Repeated products stand in for a whole power that has no allowed operator.
Term Algebra::power_of(Term base, double power) const {
  Term plain = raised(base, power);
  if (power == 1 || allows(plain.op) || !is_whole(power) || power > 12 || has_constants(base)) {
    return plain;
  }
  if (std::fmod(power, 2) == 0) return applied(Op::Square, power_of(std::move(base), power / 2));
  return applied(Op::Mul, power_of(base, power - 1), base);
}

Term Algebra::tidy_product(Term term, Random* shuffle) const {
  Term outside = take_outside(term);
  Product product;
  if (term.op == Op::Pow && term.power == 0) return under(outside, constant_term(1));
  gather(std::move(term), 1, false, product);
  outside.scale *= product.outside.scale, outside.scaled |= product.outside.scaled;
  mix(product.factors, shuffle);
  std::vector<Term> above, below;
  // Factors of one exponent share it, as in (a / b)^2.
  for (auto first = product.factors.begin(); first != product.factors.end(); ++first) {
    const double power = std::abs(first->power);
    if (first->tuned) above.push_back(raised(std::move(first->base), first->power, true));
    if (first->tuned || power < 1e-9) continue;
    std::vector<Term> up, down;
    for (auto other = first; other != product.factors.end(); ++other) {
      if (other->tuned || std::abs(other->power) != power) continue;
      auto& side = other->power > 0 ? (power == 1 ? above : up) : (power == 1 ? below : down);
      side.push_back(std::move(other->base));
      other->power = 0;
    }
    if (!up.empty()) {
      above.push_back(power_of(quotient(std::move(up), std::move(down)), power));
    } else if (!down.empty()) {
      below.push_back(power_of(joined(Op::Mul, std::move(down)), power));
    }
  }
  if (!product.exponents.empty()) {
    above.push_back(applied(Op::Exp, tidy(joined(Op::Add, std::move(product.exponents)), nullptr)));
  }
  return under(outside, quotient(std::move(above), std::move(below)));
}

Term Algebra::tidy_function(Term term) const {
  Term& arg = term.args[0];
  const bool is_log = term.op == Op::Log || term.op == Op::LogAbs;
  if (term.op == Op::Abs && nonnegative(arg)) return under(term, std::move(arg));
  if (term.op == Op::Abs && is_scalable(arg)) {
    term.scale *= std::abs(take_scale(arg)), term.scaled = true;
  }
  if (term.op == Op::Exp && arg.shifted) {
    term.scale *= std::exp(arg.shift), term.scaled = true;
    arg.shift = 0, arg.shifted = false;
  }
  if (arg.is_plain() &&
      ((term.op == Op::Exp && arg.op == Op::Log) || (is_log && arg.op == Op::Exp))) {
    return under(term, std::move(arg.args[0]));
  }
  if (is_log && is_scalable(arg)) {
    Term bare = arg;
    const double scale = take_scale(bare);
    if (scale < 0) rescale(bare, -1);
    if (unit_of(bare) == UnitTag{0}) {
      arg = std::move(bare);
      term.shift += term.scale * std::log(std::abs(scale)), term.shifted = true;
    }
  }
  if (info(term.op).unit_rule == UnitRule::None && unit_of(arg).value_or(0) != 0) {
    arg.scaled = true;
    arg = tidy(std::move(arg), nullptr);
  }
  // The scale that carries the unit into a logarithm does all that a shift outside it would.
  if (is_log && is_scalable(arg) && term.shifted && std::abs(term.shift / term.scale) < 20) {
    rescale(arg, std::exp(term.shift / term.scale));
    term.shift = 0, term.shifted = false;
  }
  return term;
}

}  // namespace hisisso
