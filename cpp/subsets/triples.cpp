#include "subsets/triples.hpp"

#include <algorithm>
#include <cmath>

#include "support/simd.hpp"

namespace hisisso {
namespace {

constexpr Index kLanes = Floats::kWidth;
constexpr int kRows = kRegisters / 4;  // values of c that are tried at once
constexpr Index kRun = 32;             // values of b between two looks for survivors
// Nine roundings of float32 reach the test, each in proportion to the diagonal.
constexpr double kLowering = 1 - 12 * 0x1p-24;
// The diagonal of a column that is dependent, or is not there: it is ruled out with any other.
constexpr double kAbsent = 1e30;

// Whether the sign bit is clear in any lane.
bool any_unsigned(Floats x) { return any(Floats(0.f) < ((x & -0.f) | 1.f)); }

// Columns are counted from -kRows, so that the lowest block of rows may stick out.
Index place_of(Index column) { return (column + kRows) * 2 * kLanes; }

// Reports the triples of c, b and an a in [begin, end) that are independent and reach `need`.
void try_exactly(const Remainder& columns, Index c, Index b, Index begin, Index end, double need,
                 const TripleSieve::Found& found) {
  const double *variances = columns.variances, *correlations = columns.correlations;
  const double *with_c = columns.gram[c], *with_b = columns.gram[b];
  const double w_c = 1 / variances[c], slope = with_c[b] * w_c;
  const double left = variances[b] - slope * with_c[b], w_b = 1 / left;
  if (!(variances[c] >= kGramFloor && left >= kGramFloor)) return;
  const double r_b = correlations[b] - slope * correlations[c];
  const double t_c = correlations[c] * w_c, t_b = r_b * w_b;
  const double drop = t_c * correlations[c] + t_b * r_b;
  for (Index a = begin; a < end; a += Doubles::kWidth) {
    const Doubles l = Doubles::load(with_c + a), m = sub_mul(l, slope, Doubles::load(with_b + a));
    const Doubles pivot = sub_mul(m * w_b, m, sub_mul(l * w_c, l, Doubles::load(variances + a)));
    const Doubles rest = sub_mul(m, t_b, sub_mul(l, t_c, Doubles::load(correlations + a)));
    const Doubles reaches = (Doubles(kGramFloor) <= pivot) & (pivot * (need - drop) <= rest * rest);
    if (!any(reaches)) continue;
    double gains[Doubles::kWidth];
    select(reaches, rest * rest / pivot, -1.0).store(gains);
    for (Index k = 0; k < std::min(Doubles::kWidth, end - a); ++k) {
      if (gains[k] >= 0) found(c, b, a + k, drop + gains[k]);
    }
  }
}

}  // namespace

TripleSieve::TripleSieve(Index size)
    : t_(size + kSpan),
      diagonal_(size + kSpan),
      rows_(kRows, kRows + size + kPadding<float>),
      factors_(kSpan / kLanes, place_of(size)) {}

void TripleSieve::aim(const Remainder& columns, Index first, double need) {
  const double factor = need > 0 ? 1 / std::sqrt(need) : 0;
  for (Index j = first; j < columns.size; ++j) {
    const bool usable = columns.variances[j] >= kGramFloor;
    t_[j] = usable ? columns.correlations[j] * factor : 0;
    const double room = need > 0 ? columns.variances[j] - t_[j] * t_[j] : 0;
    diagonal_[j] = usable ? std::max(room, 0.0) : kAbsent;
  }
  for (Index lanes = first; lanes < std::min(columns.size, first + kSpan); lanes += kLanes) {
    // A first member that suffices alone is closed: its s are zero, and nothing is ruled out.
    double inverses[kLanes], ts[kLanes];
    for (Index k = 0; k < kLanes; ++k) {
      ts[k] = t_[lanes + k];
      inverses[k] = diagonal_[lanes + k] > 1 / kAbsent ? 1 / std::sqrt(diagonal_[lanes + k]) : 0;
    }
    float open[kLanes], l[kLanes];
    for (Index k = 0; k < kLanes; ++k) open[k] = inverses[k] > 0;
    float* out = factors_[(lanes - first) / kLanes];
    for (Index b = lanes - kRows; b < columns.size; ++b) {
      const Index row = std::max(b, lanes);
      const double *gram = columns.gram[row] + lanes, t = t_[row];
      for (Index k = 0; k < kLanes; ++k) {
        l[k] = static_cast<float>((gram[k] - t * ts[k]) * inverses[k]);
      }
      const Floats before = Floats::ramp() < static_cast<float>(b - lanes), own = Floats::load(l);
      const Floats room = sub_mul(own, own, static_cast<float>(diagonal_[row] * kLowering));
      (before & own).store(out + place_of(b));
      select(before, sqrt(max(room, 0.f)) * Floats::load(open),
             static_cast<float>(std::sqrt(kAbsent)))
          .store(out + place_of(b) + kLanes);
    }
  }
}

void TripleSieve::round_rows(const Remainder& columns, Index first, Index top) {
  for (Index c = std::max(top, first); c < top + kRows; ++c) {
    const double *gram = columns.gram[c], *ts = t_.data(), t = ts[c];
    float* out = rows_[c - top] + kRows;
    for (Index j = first; j < c; j += kPadding<double>) {
      for (Index b = j; b < j + kPadding<double>; ++b) {
        out[b] = static_cast<float>(gram[b] - t * ts[b]);
      }
    }
  }
}

// One register of a from `lanes`, with kRows of c from `top`, and every b between them.
HISISSO_FLATTEN void TripleSieve::try_rows(const Remainder& columns, Index first, Index lanes,
                                           Index top, double need, const Found& found) const {
  const float* factors = factors_[(lanes - first) / kLanes];
  const float* rows[kRows];
  Floats l[kRows], s[kRows];
  unroll<kRows>([&](int k) {
    rows[k] = rows_[k] + kRows;
    l[k] = Floats::load(factors + place_of(top + k));
    s[k] = Floats::load(factors + place_of(top + k) + kLanes);
  });
  // Negative where the three fall short.
  const auto excess = [&](Index b, int k) {
    const float* own = factors + place_of(b);
    const Floats shared = sub_mul(l[k], Floats::load(own), rows[k][b]);
    return sub_mul(s[k], Floats::load(own + kLanes), abs(shared));
  };
  for (Index begin = lanes + 1, end = 0; end < top + kRows; begin = end) {
    Floats signs[2] = {-0.f, -0.f};
    end = std::min(top, begin + kRun);
    for (Index b = begin; b < end; ++b) {
      unroll<kRows>([&](int k) { signs[k % 2] = signs[k % 2] & excess(b, k); });
    }
    if (end == top) {
      unroll<kRows>([&](auto k) {
        unroll<k>([&](int j) { signs[j % 2] = signs[j % 2] & excess(top + j, k); });
      });
      end += kRows;
    }
    if (!any_unsigned(signs[0] & signs[1])) continue;
    for (Index b = begin; b < std::min(end, top + kRows - 1); ++b) {
      Floats each[kRows], all = -0.f;
      unroll<kRows>([&](int k) { all = all & (each[k] = excess(b, k)); });
      if (!any_unsigned(all)) continue;
      for (Index c = std::max(top, b + 1); c < top + kRows; ++c) {
        if (!any_unsigned(each[c - top])) continue;
        try_exactly(columns, c, b, lanes, std::min(b, lanes + kLanes), need, found);
      }
    }
  }
}

void TripleSieve::sift(const Remainder& columns, Index first, Index least,
                       const std::function<double()>& need, const Found& found) {
  double aimed = -HUGE_VAL;
  const Index lowest = columns.size - round_up(columns.size - std::max(first + 2, least), kRows);
  for (Index top = lowest; top < columns.size; top += kRows) {
    if (const double wanted = need(); wanted != aimed) aim(columns, first, aimed = wanted);
    round_rows(columns, first, top);
    for (Index lanes = first; lanes < std::min(top + kRows - 2, first + kSpan); lanes += kLanes) {
      try_rows(columns, first, lanes, top, aimed, found);
    }
  }
}

}  // namespace hisisso
