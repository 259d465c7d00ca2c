// Which pairs of columns, added to a partial subset, beat the bar in several tasks. It works in
// float64.
#pragma once

#include <functional>

#include "fitting/least_squares.hpp"

namespace hisisso {

// Below the QR's floor, so that the QR has the last word.
constexpr double kGramFloor = kPivotFloor / 2;

// Part of a Gram matrix: entry (i, j) is at data[i * stride + j]. Rows are readable in whole
// registers, and `kPairRows` of them can be read past the last.
struct GramView {
  const double* data;
  Index stride;
  const double* operator[](Index i) const { return data + i * stride; }
};
constexpr Index kPairRows = 4;

// Columns of one task after a partial subset has been eliminated. With l the last pivot's scaled
// row, the reduced Gram matrix is G_ij - l_i l_j, which is never stored.
struct Reduced {
  explicit Reduced(Index size);
  Buffer<double> l, variance, correlation;
  Buffer<double> t, w;  // correlation / variance, and 1 / variance
};

// Sets t and w of the first `count` columns, in each task.
void invert(std::span<Reduced> tasks, Index count);

// A rectangle of pairs. In a triangle, rows and columns are the same set, and only j < i counts.
struct PairRange {
  Index first_row, end_row, columns;
  bool triangle;
};

// Receives a pair and the drop in squared error that the Gram matrix promises for it.
using PairFound = std::function<void(Index i, Index j, double drop)>;

// Reports every pair of the range whose drop reaches `need`. The spans have one entry per task, and
// the rows must have been inverted.
void find_pairs(std::span<const GramView> grams, std::span<const Reduced> rows,
                std::span<const Reduced> columns, const PairRange& range, double need,
                const PairFound& found);

}  // namespace hisisso
