#include "subsets/pair_sieve.hpp"

#include <algorithm>
#include <cmath>

#include "support/simd.hpp"

namespace hisisso {
namespace {

// Sums restart after this many rows, which bounds their rounding and the memory on tall tables.
constexpr Index kChunk = 512;

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

auto corner(Grid<float>& grid, Index rows, Index length) {
  return Eigen::Map<Matrix, 0, Eigen::OuterStride<>>(grid[0], rows, length,
                                                     Eigen::OuterStride<>(grid.stride()));
}

}  // namespace

PairSieve::PairSieve(std::span<const double> target, double margin, Index most)
    : target_(target),
      margin_(margin),
      rows_{{most, std::min<Index>(kChunk, std::ssize(target))},
            Buffer<float>(round_up(most, kPadding<float>)),
            Buffer<float>(round_up(most, kPadding<float>))},
      columns_(rows_),
      products_(most, most),
      part_(most, most) {}

double PairSieve::inverse_rest(double correlation) const {
  return 1 / std::sqrt(std::max(1 - correlation * correlation, 0.0) + 4 * margin_);
}

void PairSieve::round_rests(const Band& band, Index from, Index length, Side& side) const {
  const double* target = &target_[from];
  for (Index k = 0; k < band.count; ++k) {
    const double r = band.correlations[band.first + k], factor = inverse_rest(r);
    const double* column = band.columns[band.first + k] + from;
    float* out = side.rests[k];
    for (Index i = 0; i < length; ++i) {
      out[i] = static_cast<float>((column[i] - r * target[i]) * factor);
    }
  }
}

void PairSieve::multiply(const Band& rows, const Band& columns) {
  [[maybe_unused]] const FlushSubnormals flush;
  for (Index from = 0; from < std::ssize(target_); from += kChunk) {
    const Index length = std::min(kChunk, std::ssize(target_) - from);
    round_rests(rows, from, length, rows_);
    const auto a = corner(rows_.rests, rows.count, length);
    auto out = corner(from ? part_ : products_, rows.count, columns.count);
    if (rows.first == columns.first) {
      out.triangularView<Eigen::Lower>() = a * a.transpose();
    } else {
      round_rests(columns, from, length, columns_);
      out.noalias() = a * corner(columns_.rests, columns.count, length).transpose();
    }
    if (from) corner(products_, rows.count, columns.count) += out;
  }
}

// A column that may suffice alone gets an s of zero, and is ruled out with no other.
void PairSieve::aim(const Band& band, double need, Side& side) const {
  const double gain = need > 0 ? std::sqrt(std::max(1 / need - 1, 0.0)) : 0;
  for (Index k = 0; k < band.count; ++k) {
    const double r = band.correlations[band.first + k], factor = inverse_rest(r);
    const double room = need > 0 ? 1 - 12 * margin_ - r * r / need : 0;
    side.l[k] = room > 0 ? static_cast<float>(r * gain * factor) : 0;
    side.s[k] = room > 0 ? static_cast<float>(std::sqrt(room) * factor) : 0;
  }
}

void PairSieve::sift(const Band& rows, const Band& columns, const std::function<double()>& need,
                     const std::function<void(Index i, Index j)>& survivor) {
  multiply(rows, columns);
  const Index length = std::ssize(target_);
  // Roundings: within a chunk, across chunks, and in the operands and the test.
  const float error = (std::min(length, kChunk) + ceil_div(length, kChunk) + 16) * 0x1p-24f;
  double aimed = -HUGE_VAL;
  for (Index i = 0; i < rows.count; ++i) {
    if (const double wanted = need(); wanted != aimed) {
      aim(rows, aimed = wanted, rows_);
      aim(columns, wanted, columns_);
    }
    const Index end = rows.first == columns.first ? i : columns.count;
    const Floats l = rows_.l[i], s = rows_.s[i];
    for (Index j = 0; j < end; j += Floats::kWidth) {
      const Floats shared =
          sub_mul(l, Floats::load(&columns_.l[j]), Floats::load(products_[i] + j));
      const Floats open = mul_sub(s, Floats::load(&columns_.s[j]), error) <= abs(shared);
      if (!any(open)) continue;
      float lanes[Floats::kWidth];
      (open & 1.f).store(lanes);
      for (Index k = j; k < std::min(end, j + Floats::kWidth); ++k) {
        if (lanes[k - j] > 0) survivor(rows.first + i, columns.first + k);
      }
    }
  }
}

}  // namespace hisisso
