#include "classes/cholesky.hpp"

#include <algorithm>
#include <cmath>

#include "support/simd.hpp"

namespace hisisso {
namespace {

constexpr Index kWidth = Doubles::kWidth;
// The block that is held in registers.
constexpr int kColumns = 4, kPacks = 3;

Index register_of(Index row) { return row - row % kWidth; }

}  // namespace

void Cholesky::resize(Index size) {
  if (size == size_) return;
  size_ = size;
  matrix_ = Grid<double>(round_up(size, kColumns), size + kPacks * kWidth);
  solution_.resize(matrix_.stride());
}

// Takes the finished columns' products out of the kColumns from `first`.
HISISSO_FLATTEN void Cholesky::subtract_earlier(Index first) {
  const Index stride = matrix_.stride();
  for (Index row = register_of(first); row <= size_; row += kPacks * kWidth) {
    Doubles block[kColumns][kPacks];
    const auto each = [&](auto action) {
      unroll<kColumns>([&](int j) { unroll<kPacks>([&](int i) { action(j, i); }); });
    };
    double* own = matrix_[first] + row;
    each([&](int j, int i) { block[j][i] = Doubles::load(own + j * stride + i * kWidth); });
    for (const double* done = matrix_[0]; done < matrix_[first]; done += stride) {
      each([&](int j, int i) {
        block[j][i] = sub_mul(Doubles::load(done + row + i * kWidth), done[first + j], block[j][i]);
      });
    }
    each([&](int j, int i) { block[j][i].store(own + j * stride + i * kWidth); });
  }
}

double Cholesky::solve() {
  const Index end = round_up(size_ + 1, kWidth);
  double product = 0;
  for (Index j = 0; j < size_; ++j) {
    const Index first = j - j % kColumns, top = register_of(j);
    if (j == first && j > 0) subtract_earlier(first);
    double *own = matrix_[j], pivot = own[j];
    for (Index k = first; k < j; ++k) pivot -= matrix_[k][j] * matrix_[k][j];
    const double inverse = 1 / std::sqrt(pivot);
    for (Index i = top; i < end; i += kWidth) {
      Doubles rest = Doubles::load(own + i);
      for (Index k = first; k < j; ++k) {
        rest = sub_mul(Doubles::load(matrix_[k] + i), matrix_[k][j], rest);
      }
      const Doubles rows = Doubles::ramp() + static_cast<double>(i);
      const Doubles inside =
          (static_cast<double>(j) <= rows) & (rows <= static_cast<double>(size_));
      (inside & (rest * inverse)).store(own + i);
    }
    product += own[size_] * own[size_];
  }
  std::ranges::fill(solution_, 0.0);
  for (Index j = size_ - 1; j >= 0; --j) {
    const Index top = register_of(j);
    const double* own = matrix_[j];
    solution_[j] = (own[size_] - dot(own + top, &solution_[top], end - top)) / own[j];
  }
  return product;
}

}  // namespace hisisso
