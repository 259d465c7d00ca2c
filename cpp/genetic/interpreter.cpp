#include "genetic/interpreter.hpp"

#include <algorithm>

#include "support/simd.hpp"

namespace hisisso {
namespace {

int first_operand(const Genes& genes, int i) {
  return info(genes[i].op).arity == 2 ? i - 1 - genes[i - 1].size : i - 1;
}

}  // namespace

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
    if (op.arity == 0) continue;
    const T* last = results_[i - 1];
    if (gene.value != 1) {
      T* scaled = scaled_[keep ? i : 0];
      fill(scaled, length, [=](Index k) { return value * Pack<T>::load(last + k); });
      last = scaled;
    }
    apply(gene.op, op.arity == 2 ? results_[first_operand(genes, i)] : last, last, out, length);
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
