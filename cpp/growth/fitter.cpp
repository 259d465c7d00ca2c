#include "growth/fitter.hpp"

#include <algorithm>

#include "fitting/least_squares.hpp"
#include "support/simd.hpp"

namespace hisisso {
namespace {

enum Row { kRaw, kValue, kSlope, kInnerSlope, kByScale, kByPower };

bool multiplies(const Term& term) {
  return term.op == Op::Mul || term.op == Op::Div || exponent_of(term) != 0;
}

// In passes of plain arithmetic.
double cost_of(Op op) {
  if (op == Op::Sin || op == Op::Cos || op == Op::Tan) return 40;
  return op == Op::Pow ? 16 : info(op).unit_rule == UnitRule::None ? 7 : 1.5;
}

// out(a, b) = rows[a] . rows[b] for b <= a, in blocks that fill the registers.
template <class Out>
void multiply_rows(std::span<const double* const> rows, Index length, Out out) {
  constexpr int kTall = 3, kWide = 4;
  const Index count = std::ssize(rows);
  for (Index a = 0; a < count; a += kTall) {
    for (Index b = 0; b < std::min(count, a + kTall); b += kWide) {
      const double *left[kTall], *right[kWide];
      Doubles sums[kTall][kWide];
      unroll<kTall>([&](auto j) { left[j] = rows[std::min<Index>(a + j, count - 1)]; });
      unroll<kWide>([&](auto k) { right[k] = rows[std::min<Index>(b + k, count - 1)]; });
      unroll<kTall>([&](auto j) { unroll<kWide>([&](auto k) { sums[j][k] = 0.0; }); });
      for (Index i = 0; i < length; i += Doubles::kWidth) {
        Doubles x[kTall];
        unroll<kTall>([&](auto j) { x[j] = Doubles::load(left[j] + i); });
        unroll<kWide>([&](auto k) {
          const Doubles y = Doubles::load(right[k] + i);
          unroll<kTall>([&](auto j) { sums[j][k] = mul_add(x[j], y, sums[j][k]); });
        });
      }
      unroll<kTall>([&](auto j) {
        unroll<kWide>([&](auto k) {
          if (a + j < count && b + k <= a + j) out(a + j, b + k, sum(sums[j][k]));
        });
      });
    }
  }
}

}  // namespace

Fitter::Fitter(const Table& table)
    : table_(table),
      length_(table.length),
      misses_(length_),
      link_slopes_(length_),
      spare_(length_),
      exponent_(length_) {}

int Fitter::add_slots(Term& term) {
  const int left = term.args.empty() ? -1 : add_slots(term.args[0]);
  const int right = term.args.size() == 2 ? add_slots(term.args[1]) : left, own = nodes();
  bool tuned = term.scaled || term.shifted || term.powered;
  for (int operand : {left, right}) {
    if (operand >= 0) nodes_[operand].parent = own, tuned |= nodes_[operand].tuned_below;
  }
  nodes_.push_back({&term, left, right, -1, tuned, nullptr, nullptr, nullptr});
  return own;
}

const double* Fitter::values_of(Term& term) {
  nodes_.clear();
  add_slots(term);
  // The extra line keeps the rows from sharing cache sets.
  if (rows_.rows() < kRowsPerNode * nodes()) {
    rows_ = Grid<double>(2 * kRowsPerNode * nodes(), length_ + kPadding<double>);
  }
  forward();
  return nodes_.back().value;
}

double Fitter::take(Term& term) {
  table_.compare(values_of(term), misses_.data(), link_slopes_.data());
  error_ = measure();
  list_constants();
  return std::max(error_, table_.floor);
}

double Fitter::measure() {
  current_ = true;
  work += table_.link == Link::Identity ? 2 : 12;
  const double error = dot(misses_.data(), misses_.data(), length_);
  return std::isfinite(error) ? error : HUGE_VAL;
}

// Whether the node's size depends exponentially on a constant. Its scale must then follow by
// factors, or steps would leave the curved valley of the error.
bool Fitter::bends(int node) const {
  const Slot& slot = nodes_[node];
  if (slot.term->op == Op::Exp || slot.term->powered) return true;
  const auto through = [&](int operand) {
    return !nodes_[operand].term->shifted && bends(operand);
  };
  return multiplies(*slot.term) && (through(slot.left) || through(slot.right));
}

// In s (u + t) with a large t, the valley is curved too. In s (c u + t), with t held, it is not.
bool Fitter::prefers_scale(int node) const {
  const Slot& slot = nodes_[node];
  if (slot.term->scaled || slot.term->op == Op::Constant) return false;
  for (int above = slot.parent; above >= 0 && multiplies(*nodes_[above].term);) {
    const Term& term = *nodes_[above].term;
    if (term.scaled) {
      return std::pow(slot.term->shift, 2) * length_ > 2 * dot(slot.raw, slot.raw, length_);
    }
    above = term.shifted ? -1 : nodes_[above].parent;
  }
  return false;
}

void Fitter::list_constants() {
  constants_.clear();
  for (int i = 0; i < nodes(); ++i) {
    Term& term = *nodes_[i].term;
    if (term.scaled) constants_.push_back({&term.scale, i, bends(i)});
    if (term.shifted)
      constants_.push_back({prefers_scale(i) ? &term.scale : &term.shift, i, false});
    if (term.powered) constants_.push_back({&term.power, i, false});
  }
}

void Fitter::forward() {
  for (int i = 0; i < nodes(); ++i) {
    Slot& slot = nodes_[i];
    const Term& term = *slot.term;
    double* out = row(i, kRaw);
    slot.raw = term.op == Op::Column ? table_.columns[term.column] : out;
    if (term.op == Op::Constant) std::fill_n(out, length_, 0.0);
    if (term.op == Op::Pow) std::ranges::fill(exponent_, term.power);
    if (slot.left >= 0) {
      const double* second = term.op == Op::Pow ? exponent_.data() : nodes_[slot.right].value;
      apply(term.op, nodes_[slot.left].value, second, out, length_);
      work += cost_of(term.op);
    }
    slot.value = slot.raw;
    if (term.scale == 1 && term.shift == 0) continue;
    const Doubles scale = term.scale, shift = term.shift;
    const double* raw = slot.raw;
    fill(row(i, kValue), length_,
         [=](Index k) { return mul_add(Doubles::load(raw + k), scale, shift); });
    slot.value = row(i, kValue);
    ++work;
  }
}

void Fitter::backward(bool everywhere) {
  nodes_.back().slope = link_slopes_.data();
  const auto wanted = [&](int i) { return everywhere || nodes_[i].tuned_below; };
  for (int i = nodes() - 1; i >= 0; --i) {
    const Slot& slot = nodes_[i];
    const Term& term = *slot.term;
    if (slot.left < 0 || !(wanted(slot.left) || wanted(slot.right) || term.powered)) continue;
    const double* inner = slot.slope;
    if (const Doubles scale = term.scale; term.scale != 1) {
      fill(row(i, kInnerSlope), length_, [=](Index k) { return Doubles::load(inner + k) * scale; });
      inner = row(i, kInnerSlope);
    }
    Slot &left = nodes_[slot.left], &right = nodes_[slot.right];
    left.slope = right.slope = inner;
    if (term.op == Op::Add) continue;
    const bool is_power = term.op == Op::Pow;
    double *d_left = row(slot.left, kSlope),
           *d_right = is_power ? row(i, kByPower) : row(slot.right, kSlope);
    std::fill_n(d_left, length_, 0.0);
    if (d_right != d_left) std::fill_n(d_right, length_, 0.0);
    if (is_power) std::ranges::fill(exponent_, term.power);
    pull_back(term.op, left.value, is_power ? exponent_.data() : right.value, slot.raw, inner,
              d_left, d_right, length_);
    right.slope = d_right, left.slope = d_left;
    work += 3 + cost_of(term.op) / 2;
  }
}

void Fitter::linearise(bool everywhere) {
  if (!current_) {
    forward();
    table_.compare(nodes_.back().value, misses_.data(), link_slopes_.data());
    current_ = true;
  }
  backward(everywhere);
  jacobian_.clear();
  for (const auto& [value, node, geometric] : constants_) {
    const Slot& slot = nodes_[node];
    if (value == &slot.term->scale) {
      const double *slope = slot.slope, *raw = slot.raw;
      fill(row(node, kByScale), length_,
           [=](Index k) { return Doubles::load(slope + k) * Doubles::load(raw + k); });
    }
    jacobian_.push_back(value == &slot.term->shift
                            ? slot.slope
                            : row(node, value == &slot.term->scale ? kByScale : kByPower));
  }
  const Index count = std::ssize(jacobian_);
  tuner_.normal.resize(count, count);
  tuner_.gradient.resize(count);
  jacobian_.push_back(misses_.data());
  multiply_rows(jacobian_, length_, [&](Index a, Index b, double product) {
    // A constant with no derivative on some row, as in sqrt(x + c) at its edge, stays as it is.
    if (b < count)
      (a < count ? tuner_.normal(a, b) : tuner_.gradient[b]) = std::isfinite(product) ? product : 0;
  });
  work += count + count * count / 6.0;
}

bool Fitter::attempt(const Eigen::VectorXd& step) {
  before_.clear();
  for (const auto& [value, node, geometric] : constants_) {
    const double change = step[std::ssize(before_)];
    before_.push_back(*value);
    *value = geometric && *value != 0 ? *value * std::exp(change / *value) : *value + change;
  }
  forward();
  table_.compare(nodes_.back().value, misses_.data(), link_slopes_.data());
  if (const double error = measure(); error < error_) return error_ = error, true;
  for (std::size_t k = 0; k < constants_.size(); ++k) *constants_[k].value = before_[k];
  return current_ = false;
}

double Fitter::tune(int steps) {
  if (!constants_.empty()) {
    tuner_.minimise(
        error_, table_.floor * 1e-10, steps, 1e-6, [&] { linearise(false); },
        [&](const Eigen::VectorXd& step) { return attempt(step); });
  }
  // A scale that stood in for a shift is one to tune from now on, until the algebra moves it out.
  for (const Slot& slot : nodes_) slot.term->scaled |= std::abs(slot.term->scale) != 1;
  return std::max(error_, table_.floor);
}

double Fitter::promised_error() {
  if (!std::isfinite(error_)) return error_;
  linearise(false);
  return std::max({error_ - tuner_.promise(1e-9), 1e-8 * error_, table_.floor});
}

// Cholesky's method on the normal equations, which passes over dependent constants.
void Fitter::orthonormalise() {
  const Index count = std::ssize(constants_);
  if (orthonormal_.rows() < count)
    orthonormal_ = Grid<double>(2 * count, length_ + kPadding<double>);
  Eigen::MatrixXd lower(count, count);
  std::vector<Index> kept;
  basis_.clear();
  for (Index a = 0; a < count; ++a) {
    const Index rank = std::ssize(kept);
    double rest = tuner_.normal(a, a);
    for (Index k = 0; k < rank; ++k) {
      const double known = lower.row(rank).head(k).dot(lower.row(k).head(k));
      lower(rank, k) = (tuner_.normal(a, kept[k]) - known) / lower(k, k);
      rest -= lower(rank, k) * lower(rank, k);
    }
    if (!(rest > kPivotFloor * tuner_.normal(a, a))) continue;
    lower(rank, rank) = std::sqrt(rest);
    double* out = orthonormal_[rank];
    constexpr int kAtOnce = 4;
    for (Index i = 0; i < length_; i += kAtOnce * Doubles::kWidth) {
      // The last block may overlap the one before it.
      const Index at = std::max<Index>(0, std::min(i, length_ - kAtOnce * Doubles::kWidth));
      const auto place = [&](Index j) {
        return std::min(at + j * Doubles::kWidth, length_ - Doubles::kWidth);
      };
      Doubles x[kAtOnce];
      unroll<kAtOnce>([&](auto j) { x[j] = Doubles::load(jacobian_[a] + place(j)); });
      for (Index k = 0; k < rank; ++k) {
        unroll<kAtOnce>([&](auto j) {
          x[j] = sub_mul(Doubles::load(basis_[k] + place(j)), lower(rank, k), x[j]);
        });
      }
      unroll<kAtOnce>([&](auto j) { (x[j] * (1 / lower(rank, rank))).store(out + place(j)); });
    }
    kept.push_back(a);
    basis_.push_back(out);
  }
  work += count * count / 3.0;
}

Fitter::HeldOut Fitter::held_out_errors() {
  if (!std::isfinite(error_)) return {error_, error_};
  linearise(true);
  orthonormalise();
  const double error = sum_over<double>(length_, [&](Index i) {
    Doubles room = 1.0;
    for (const double* q : basis_) room = sub_mul(Doubles::load(q + i), Doubles::load(q + i), room);
    room = max(room, Doubles(1e-3));
    const Doubles miss = Doubles::load(&misses_[i]) / room;
    (miss / room).store(&spare_[i]);
    return miss * miss;
  });
  // No formula is exact on no more rows than it has constants.
  if (std::ssize(basis_) >= table_.rows || !std::isfinite(error)) return {HUGE_VAL, HUGE_VAL};
  if (error_ <= table_.floor || error <= table_.floor) return {table_.floor, table_.floor};
  return {error, dot(spare_.data(), spare_.data(), length_)};
}

void Fitter::round_constants(double allowed) {
  for (auto& [value, node, geometric] : constants_) {
    Term& term = *nodes_[node].term;
    if (value == &term.scale && !term.scaled) value = &term.shift;
  }
  for (std::size_t k = 0; k < constants_.size();) {
    const std::vector<Constant> all = constants_;
    std::vector<double> values;
    for (const Constant& each : all) values.push_back(*each.value);
    const double error = error_, own = values[k];
    constants_.erase(constants_.begin() + k);
    const auto fits = [&](double parts) {
      const double round = parts == 0 ? std::copysign(1.0, own) : std::round(own * parts) / parts;
      if (round == 0 || (parts > 0 && std::abs(round - own) > 0.1 * std::abs(own))) return false;
      for (std::size_t j = 0; j < all.size(); ++j) *all[j].value = j == k ? round : values[j];
      forward();
      table_.compare(nodes_.back().value, misses_.data(), link_slopes_.data());
      error_ = measure();
      return tune(12) <= allowed;
    };
    // The scale within a logarithm may be there only for its unit, and can then be anything.
    const int above = nodes_[all[k].node].parent;
    const bool in_log = above >= 0 && node(above).op == Op::Log;
    if (std::abs(own) < 1e4 && ((in_log && fits(0)) || fits(1) || fits(2) || fits(4))) continue;
    for (std::size_t j = 0; j < all.size(); ++j) *all[j].value = values[j];
    constants_ = all, error_ = error, current_ = false;
    ++k;
  }
}

}  // namespace hisisso
