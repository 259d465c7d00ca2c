#include "subsets/pairs.hpp"

#include <algorithm>
#include <cmath>

#include "support/simd.hpp"

namespace hisisso {
namespace {

constexpr Index kWidth = Doubles::kWidth;
constexpr double kHuge = 1e150;

// Zero in the first `count` lanes and hugely negative in the rest, for count in [-8, 16].
Doubles penalty_from(Index count) {
  static constexpr auto kTable = [] {
    std::array<double, 32> table{};
    std::fill(table.begin() + 16, table.end(), -kHuge);
    return table;
  }();
  return Doubles::load(&kTable[16 - count]);
}

Index columns_of(const PairRange& range, Index row) { return range.triangle ? row : range.columns; }

// A bit for each of the kPairRows rows from `first` that has a pair whose excess is not negative.
// excesses(j, out) gives those of each row with one register of columns.
template <class Excesses>
unsigned rows_reaching(const PairRange& range, Index first, Excesses excesses) {
  Doubles lead[kPairRows], excess[kPairRows];
  unroll<kPairRows>([&](auto k) { lead[k] = -1.0; });
  Index j = 0;
  for (const Index whole = columns_of(range, first); j + kWidth <= whole; j += kWidth) {
    excesses(j, excess);
    unroll<kPairRows>([&](auto k) { lead[k] = max(lead[k], excess[k]); });
  }
  for (; j < columns_of(range, first + kPairRows - 1); j += kWidth) {
    excesses(j, excess);
    unroll<kPairRows>([&](auto k) {
      lead[k] = max(lead[k], excess[k] + penalty_from(columns_of(range, first + k) - j));
    });
  }
  const Doubles zero = 0.0;
  static_assert(kPairRows == 4);
  if (!any(zero <= max(max(lead[0], lead[1]), max(lead[2], lead[3])))) return 0;
  unsigned rows = 0;
  unroll<kPairRows>([&](auto k) { rows |= unsigned{any(zero <= lead[k])} << k; });
  return rows;
}

// The tasks' drops must be added up. Holding each pivot at the floor overrates them, and
// keeping the sum as one fraction avoids division.
unsigned promising_rows(std::span<const GramView> grams, std::span<const Reduced> rows,
                        std::span<const Reduced> columns, const PairRange& range, Index first,
                        double need) {
  double start[kPairRows];
  unroll<kPairRows>([&](auto k) {
    start[k] = 1e-12 - need;
    for (const Reduced& row : rows) start[k] += row.t[first + k] * row.correlation[first + k];
  });
  return rows_reaching(range, first, [&](Index j, Doubles* excess) {
    Doubles above[kPairRows], below[kPairRows];
    unroll<kPairRows>([&](auto k) { above[k] = start[k], below[k] = 1.0; });
    for (std::size_t task = 0; task < grams.size(); ++task) {
      const Reduced &row = rows[task], &column = columns[task];
      const Doubles l = Doubles::load(&column.l[j]), v = Doubles::load(&column.variance[j]);
      const Doubles r = Doubles::load(&column.correlation[j]);
      const double* entries = grams[task][first] + j;
      unroll<kPairRows>([&](auto k) {
        const Doubles c =
            sub_mul(l, row.l[first + k], Doubles::load(entries + k * grams[task].stride));
        const Doubles pivot = max(sub_mul(c * row.w[first + k], c, v), Doubles(kGramFloor));
        const Doubles rest = sub_mul(c, row.t[first + k], r);
        above[k] = mul_add(above[k], pivot, rest * rest * below[k]);
        below[k] = below[k] * pivot;
      });
      // Before the product of pivots can underflow.
      if (task % 8 == 7)
        unroll<kPairRows>([&](auto k) { above[k] = above[k] / below[k], below[k] = 1.0; });
    }
    std::copy_n(above, kPairRows, excess);
  });
}

// The drop in squared error for each pair of row i, by elimination, summed over the tasks.
// A column that is dependent in a task adds nothing there.
void scan_row(std::span<const GramView> grams, std::span<const Reduced> rows,
              std::span<const Reduced> columns, Index i, Index end, double need,
              const PairFound& found) {
  constexpr Index kRun = 256;
  double drops[kRun], pivots[kRun];
  for (Index first = 0; first < end; first += kRun) {
    const Index length = std::min(kRun, end - first);
    for (std::size_t task = 0; task < grams.size(); ++task) {
      const Reduced &row = rows[task], &column = columns[task];
      const double inverse = row.variance[i] >= kGramFloor ? 1 / row.variance[i] : 0;
      const Doubles l = row.l[i], r = row.correlation[i], own = r * r * inverse;
      const double *gram = grams[task][i] + first, *ls = &column.l[first];
      const double *variances = &column.variance[first], *correlations = &column.correlation[first];
      for (Index j = 0; j < length; j += kWidth) {
        const Doubles c = sub_mul(l, Doubles::load(ls + j), Doubles::load(gram + j));
        const Doubles slope = c * inverse;
        const Doubles pivot = sub_mul(slope, c, Doubles::load(variances + j));
        const Doubles rest = sub_mul(slope, r, Doubles::load(correlations + j));
        const Doubles drop = own + ((Doubles(kGramFloor) <= pivot) & (rest * rest / pivot));
        (task == 0 ? drop : drop + Doubles::load(drops + j)).store(drops + j);
        (task == 0 ? pivot : max(pivot, Doubles::load(pivots + j))).store(pivots + j);
      }
    }
    for (Index j = 0; j < length; j += kWidth) {
      if (!any(Doubles(need) <= Doubles::load(drops + j))) continue;
      for (Index k = j; k < std::min(length, j + kWidth); ++k) {
        if (drops[k] >= need && pivots[k] >= kGramFloor) found(i, first + k, drops[k]);
      }
    }
  }
}

}  // namespace

Reduced::Reduced(Index size) {
  for (auto* array : {&l, &variance, &correlation, &t, &w}) {
    array->resize(round_up(size + kPairRows, kPadding<double>));
  }
}

void invert(std::span<Reduced> tasks, Index count) {
  for (Reduced& task : tasks) {
    for (Index j = 0; j < count; j += kWidth) {
      const Doubles v = Doubles::load(&task.variance[j]);
      const Doubles inverse = (Doubles(kGramFloor) <= v) & (1.0 / v);
      inverse.store(&task.w[j]);
      (inverse * Doubles::load(&task.correlation[j])).store(&task.t[j]);
    }
  }
}

void find_pairs(std::span<const GramView> grams, std::span<const Reduced> rows,
                std::span<const Reduced> columns, const PairRange& range, double need,
                const PairFound& found) {
  for (Index first = range.first_row; first < range.end_row; first += kPairRows) {
    const unsigned promising = promising_rows(grams, rows, columns, range, first, need);
    if (promising == 0) continue;
    for (Index i = first; i < std::min(range.end_row, first + kPairRows); ++i) {
      if ((promising >> (i - first) & 1) == 0) continue;
      scan_row(grams, rows, columns, i, columns_of(range, i), need, found);
    }
  }
}

}  // namespace hisisso
