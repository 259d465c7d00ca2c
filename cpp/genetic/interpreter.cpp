#include "genetic/interpreter.hpp"

#include <algorithm>

#include "support/simd.hpp"

namespace hisisso {
namespace {

constexpr int kWatched = 1, kNegative = 2, kPositive = 4;
// A sum that is this small beside its terms could well vanish on a new row.
constexpr double kNearZero = 0.15;

int first_operand(const Genes& genes, int i) {
  return info(genes[i].op).arity == 2 ? i - 1 - genes[i - 1].size : i - 1;
}

}  // namespace

template <class T>
void Interpreter<T>::watch_poles(const Genes& genes, bool watch) {
  saw_pole_ = false;
  watched_.assign(genes.size(), 0);
  // From the root down: a zero of a factor or a base is a zero of the whole.
  for (int i = static_cast<int>(genes.size()) - 1; watch && i > 0; --i) {
    const Operator& op = info(genes[i].op);
    if (op.arity == 0) continue;
    const bool passes_zeros = op.unit_rule != UnitRule::Same && op.unit_rule != UnitRule::None;
    if (passes_zeros) watched_[first_operand(genes, i)] = watched_[i - 1] = watched_[i];
    if (op.domain == Domain::NonZero || op.domain == Domain::Positive) watched_[i - 1] = kWatched;
  }
}

// `operand` is the last one, with its factor, or null for a leaf.
template <class T>
void Interpreter<T>::watch(const Gene& gene, int& seen, const T* values, const T* operand,
                           Index length) {
  using P = Pack<T>;
  const bool is_sum = info(gene.op).unit_rule == UnitRule::Same;
  const bool has_roots =
      gene.op == Op::Log || gene.op == Op::LogAbs || info(gene.op).domain == Domain::Angle;
  if (!is_sum && !has_roots && gene.op != Op::Column) return;
  P low = values[0], high = low, clearance = T(1);
  for (Index i = 0; i < length; i += P::kWidth) {
    const P x = P::load(values + i);
    low = min(low, x);
    high = max(high, x);
    const P size = is_sum ? abs(P::load(operand + i)) : P(T(has_roots));
    clearance = min(clearance, sub_mul(size, T(kNearZero), abs(x)));
  }
  seen |= any(low < T(0)) * kNegative | any(T(0) < high) * kPositive;
  saw_pole_ |= seen == (kWatched | kNegative | kPositive) || any(clearance < T(0));
}

template <class T>
const T* Interpreter<T>::forward(const Genes& genes, Index first, Index length, bool keep) {
  const int size = static_cast<int>(genes.size());
  if (values_.rows() < size) {
    // The extra line keeps the rows from sharing cache sets.
    const Index stride = std::min(kBlockRows, columns_.stride()) + kPadding<T>;
    values_ = scaled_ = slopes_ = Grid<T>(2 * size, stride);
    results_.resize(2 * size);
  }
  for (int i = 0, height = 0; i < size; ++i) {
    const Gene& gene = genes[i];
    const Operator& op = info(gene.op);
    height += 1 - op.arity;
    T* out = values_[keep ? i : height - 1];
    results_[i] = gene.op == Op::Column ? columns_[gene.column] + first : out;
    const Pack<T> value = static_cast<T>(gene.value);
    if (gene.op == Op::Constant) fill(out, length, [=](Index) { return value; });
    if (op.arity == 0) {
      if (watched_[i]) watch(gene, watched_[i], results_[i], nullptr, length);
      continue;
    }
    const T* last = results_[i - 1];
    if (gene.value != 1) {
      T* scaled = scaled_[keep ? i : 0];
      fill(scaled, length, [=](Index k) { return value * Pack<T>::load(last + k); });
      last = scaled;
    }
    apply(gene.op, op.arity == 2 ? results_[first_operand(genes, i)] : last, last, out, length);
    if (watched_[i]) watch(gene, watched_[i], out, last, length);
  }
  return results_[size - 1];
}

template <class T>
void Interpreter<T>::backward(const Genes& genes, std::span<const int> tuned, const T* seed,
                              Index length, Grid<T>& out) {
  using P = Pack<T>;
  std::copy_n(seed, length, slopes_[std::ssize(genes) - 1]);
  Index next = std::ssize(tuned) - 1;
  for (int i = static_cast<int>(genes.size()) - 1; next >= 0; --i) {
    const Gene& gene = genes[i];
    if (tuned[next] <= i - gene.size) {  // nothing is tuned in this subtree
      i -= gene.size - 1;
      continue;
    }
    if (gene.op == Op::Constant) {
      std::copy_n(slopes_[i], length, out[next--]);
      continue;
    }
    const int first = first_operand(genes, i);
    const T *operand = results_[i - 1], *last = gene.value != 1 ? scaled_[i] : operand;
    T* d_last = slopes_[i - 1];
    std::fill_n(slopes_[first], length, T(0));
    std::fill_n(d_last, length, T(0));
    pull_back(gene.op, first == i - 1 ? last : results_[first], last, results_[i], slopes_[i],
              slopes_[first], d_last, length);
    if (tuned[next] == i) {
      fill(out[next--], length,
           [=](Index k) { return P::load(d_last + k) * P::load(operand + k); });
    }
    if (gene.value != 1) scale(d_last, static_cast<T>(gene.value), length);
  }
}

template class Interpreter<float>;
template class Interpreter<double>;

}  // namespace hisisso
