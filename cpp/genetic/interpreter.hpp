// Values and derivatives of a tree on a block of rows.
#pragma once

#include "genetic/tree.hpp"

namespace hisisso {

// Rows per block: the values of a whole tree then stay in cache.
constexpr Index kBlockRows = 512;

template <class T>
class Interpreter {
 public:
  explicit Interpreter(const Grid<T>& columns) : columns_(columns) {}

  // The values on `length` rows from `first`, a padded count; NaN where the tree is undefined.
  // `backward` can follow only if every node's values are kept.
  const T* forward(const Genes& genes, Index first, Index length, bool keep);
  // Writes seed times the derivative by the `value` of each gene in `tuned`, as rows of `out`.
  void backward(const Genes& genes, std::span<const int> tuned, const T* seed, Index length,
                Grid<T>& out);

 private:
  const Grid<T>& columns_;
  Grid<T> values_, scaled_, slopes_;
  std::vector<const T*> results_;
};

}  // namespace hisisso
