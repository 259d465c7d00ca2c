#include "subsets/regression.hpp"

#include "support/simd.hpp"

namespace hisisso {
namespace {

constexpr Index kTile = 384;     // the side of a Gram tile
constexpr Index kSingles = 256;  // columns per item, at one term
constexpr Index kPivots = 8;     // pivots that share each trip through the Gram matrix
constexpr double kLargestItem = 2e8;

// The position of a tile in the lower triangle, row by row.
std::pair<Index, Index> tile_at(Index number) {
  Index corner[2];
  unrank(number, 2, corner);
  return {(corner[0] - 1) * kTile, corner[1] * kTile};
}

Index tiles_above(Index tile_rows) { return tile_rows * (tile_rows + 1) / 2; }

}  // namespace

struct RegressionSearch::Worker {
  explicit Worker(const RegressionSearch& search)
      : solver(search.samples_, search.options_.dimension),
        views(search.tasks_),
        triples(search.options_.dimension > 2 ? search.size() : 0) {
    const int dimension = search.options_.dimension;
    if (dimension == 1) {
      scratch = search.space_.scratch();
      single.resize(search.samples_.length());
      spreads.resize(search.tasks_);
    }
    if (dimension == 2 && search.tasks_ == 1) {
      pairs.emplace(search.target_.values, search.margin_, std::min(kTile, search.size()));
    } else if (dimension == 2) {
      tiles.assign(search.tasks_, Grid<double>(kTile + kPairRows, kTile));
    }
    if (dimension > 1) {
      reduced.assign(kPivots * search.tasks_, Reduced(dimension == 2 ? kTile : search.size()));
    }
    for (int depth = 0; depth < dimension - 3; ++depth) levels.push_back(search.make_level(true));
  }
  std::span<Reduced> slot(Index k) {
    return std::span(reduced).subspan(k * views.size(), views.size());
  }

  LeastSquares solver;
  Members members{};
  std::vector<GramView> views;
  std::optional<PairSieve> pairs;
  TripleSieve triples;
  Grid<double> scratch;
  Buffer<double> single;
  std::vector<Spread> spreads;
  std::vector<Grid<double>> tiles;
  std::vector<Reduced> reduced;
  std::vector<Level> levels;  // after 1, 2... members
};

RegressionSearch::RegressionSearch(const Space& space, std::span<const Recipe> recipes,
                                   Target target, const SubsetOptions& options, const Team& team)
    : SubsetJob(space, recipes, options),
      target_(std::move(target)),
      tasks_(std::ssize(samples_.tasks())),
      margin_(4e-16 * (options.dimension + 1) * (8 + std::sqrt(samples_.count()))),
      root_(make_level(options.dimension > 2)) {
  number_items();
  if (options.dimension == 1) return;  // Each column is then needed once, and is not stored.
  store_columns(team);
  for (Index j = 0; j < size(); ++j) correlate(j, columns_[j]);
  if (options.dimension > 2) form_grams(team);
}

void RegressionSearch::correlate(Index j, const double* column) {
  for (Index t = 0; t < tasks_; ++t) {
    const auto [start, count, length] = samples_.tasks()[t];
    root_.correlations[t][j] = dot(column + start, &target_.values[start], length);
  }
}

RegressionSearch::~RegressionSearch() = default;

RegressionSearch::Level RegressionSearch::make_level(bool with_grams) const {
  Level level{{}, Grid<double>(tasks_, size()), Grid<double>(tasks_, size())};
  for (Index t = 0; with_grams && t < tasks_; ++t) {
    level.grams.emplace_back(size() + kPairRows, size() + kPadding<float>);
  }
  return level;
}

// One tile of a task's Gram matrix, up to the diagonal.
void RegressionSearch::multiply(Index task, Index rows_from, Index columns_from, double* out,
                                Index stride) const {
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Stride = Eigen::OuterStride<>;
  const Segment& rows = samples_.tasks()[task];
  const auto part = [&](Index from) {
    return Eigen::Map<const Matrix, 0, Stride>(columns_[from] + rows.start,
                                               std::min(kTile, size() - from), rows.padded,
                                               Stride(columns_.stride()));
  };
  const auto a = part(rows_from), b = part(columns_from);
  Eigen::Map<Matrix, 0, Stride> tile(out, a.rows(), b.rows(), Stride(stride));
  if (rows_from == columns_from) {
    tile.triangularView<Eigen::Lower>() = a * b.transpose();
  } else {
    tile.noalias() = a * b.transpose();
  }
}

void RegressionSearch::form_grams(const Team& team) {
  const Index tiles = tiles_above(ceil_div(size(), kTile));
  parallel_for(0, tiles * tasks_, team, [&](Index item, int) {
    const auto [row, column] = tile_at(item % tiles);
    Grid<double>& gram = root_.grams[item / tiles];
    multiply(item / tiles, row, column, gram[row] + column, gram.stride());
  });
  for (Index t = 0; t < tasks_; ++t) {
    for (Index j = 0; j < size(); ++j) root_.variances[t][j] = root_.grams[t][j][j] - margin_;
  }
}

// How many columns one pass over the last three members is given.
Index RegressionSearch::span() const { return tasks_ == 1 ? TripleSieve::kSpan : kPivots; }

void RegressionSearch::number_items() {
  const int dimension = options_.dimension;
  if (dimension <= 3) {
    items_ = dimension == 2 ? tiles_above(ceil_div(size(), kTile))
                            : ceil_div(size(), dimension == 1 ? kSingles : span());
    return;
  }
  prefix_ = 1;
  while (prefix_ < dimension - 3 &&
         tasks_ * choose(size() - prefix_, dimension - prefix_) > kLargestItem) {
    ++prefix_;
  }
  const double prefixes = choose(size() - (dimension - prefix_), prefix_);
  if (prefixes > 1e14) throw std::invalid_argument("too many subsets");
  items_ = static_cast<Index>(prefixes);
}

// The further drop in squared error that could still reach the list.
double RegressionSearch::need(double drop) const {
  const double bar = std::min(best_.loss_bar(), 2.0);
  return 1 - margin_ - bar * bar - drop;
}

// `drop` is what the Gram matrix promises. It is the smaller only if it found a column dependent
// that the QR does not, and must then stand, or the answer would depend on the bar at the time.
void RegressionSearch::refit(double drop, Worker& worker) {
  if (need(drop) > 0) return;
  const double* columns[kMaxDimension];
  for (int k = 0; k < options_.dimension; ++k) {
    columns[k] = options_.dimension == 1 ? worker.single.data() : columns_[worker.members[k]];
  }
  if (worker.solver.fit(columns, target_.values.data())) {
    offer(worker.members, std::sqrt(std::max(worker.solver.squared_error(), 1 - margin_ - drop)));
  }
}

void RegressionSearch::run(Index begin, Index end, const Team& team) {
  check_range(begin, end);
  if (std::ssize(workers_) < team.threads) workers_.resize(team.threads);
  const int dimension = options_.dimension;
  const double work = choose(size(), dimension) * (dimension > 2 ? tasks_ : samples_.length());
  parallel_for(begin, end, team.sized_for(work), [&](Index item, int thread) {
    if (!workers_[thread]) workers_[thread] = std::make_unique<Worker>(*this);
    Worker& worker = *workers_[thread];
    if (dimension == 1) return try_singles(item, worker);
    if (dimension == 2) return try_pairs(item, worker);
    if (dimension > 3) return try_prefix(item, worker);
    finish(0, item * span(), size(), worker);
  });
}

void RegressionSearch::try_singles(Index item, Worker& worker) {
  const Index first = item * kSingles;
  for (Index j = first; j < std::min(size(), first + kSingles); ++j) {
    samples_.standardise(space_.values(recipes_[j], worker.scratch), worker.single.data(),
                         worker.spreads.data());
    correlate(j, worker.single.data());
    double drop = 0;
    for (Index t = 0; t < tasks_; ++t) drop += root_.correlations[t][j] * root_.correlations[t][j];
    worker.members[0] = j;
    refit(drop + margin_, worker);
  }
}

// Two terms need each Gram entry once, so the matrix is streamed in tiles and never stored.
void RegressionSearch::try_pairs(Index item, Worker& worker) {
  const auto [top, side] = tile_at(item);
  const Index height = std::min(kTile, size() - top), width = std::min(kTile, size() - side);
  if (top + height <= options_.searched) return;
  if (worker.pairs) return sift_pairs(top, side, worker);
  const auto rows = worker.slot(0), columns = worker.slot(1);
  for (Index t = 0; t < tasks_; ++t) {
    multiply(t, top, side, worker.tiles[t][0], kTile);
    worker.views[t] = {worker.tiles[t][0], kTile};
    std::copy_n(root_.correlations[t] + top, height, rows[t].correlation.data());
    std::copy_n(root_.correlations[t] + side, width, columns[t].correlation.data());
    // A column that is zero in a task has no correlation there, whatever its variance is taken as.
    std::ranges::fill(rows[t].variance, 1 - margin_);
    std::ranges::fill(columns[t].variance, 1 - margin_);
  }
  const PairFound found = [&, top = top, side = side](Index i, Index j, double drop) {
    worker.members = {top + i, side + j};
    refit(drop, worker);
  };
  invert(rows, height);
  for (Index first = 0; first < height; first += 32) {
    find_pairs(worker.views, rows, columns,
               {first, std::min(height, first + 32), width, top == side}, need(0), found);
  }
}

void RegressionSearch::sift_pairs(Index top, Index side, Worker& worker) {
  const double *correlations = root_.correlations[0], variance = 1 - margin_;
  const auto band = [&](Index first) {
    return Band{columns_, correlations, first, std::min(kTile, size() - first)};
  };
  worker.pairs->sift(
      band(top), band(side), [&] { return need(0); },
      [&](Index i, Index j) {
        const double shared = dot(columns_[i], columns_[j], samples_.length());
        const double slope = shared / variance, pivot = variance - slope * shared;
        const double own = correlations[i], rest = correlations[j] - slope * own;
        worker.members = {i, j};
        if (pivot >= kGramFloor) refit(own * own / variance + rest * rest / pivot, worker);
      });
}

void RegressionSearch::try_prefix(Index item, Worker& worker) {
  Members prefix;
  unrank(item, prefix_, prefix.data());
  const Index rest = options_.dimension - prefix_;
  if (prefix[0] + rest < options_.searched) return;
  for (int depth = 0; depth < prefix_; ++depth) {
    if (!eliminate(depth, prefix[depth] + rest, worker)) return;
  }
  walk(prefix_, worker.members[prefix_ - 1], worker);
}

// Tries every completion from the columns before `end`.
void RegressionSearch::walk(int depth, Index end, Worker& worker) {
  const int remaining = options_.dimension - depth;
  if (remaining == 3) {
    for (Index first = 0; first < end; first += span()) finish(depth, first, end, worker);
    return;
  }
  for (Index pivot = remaining - 1; pivot < end; ++pivot) {
    if (eliminate(depth, pivot, worker)) walk(depth + 1, pivot, worker);
  }
}

// One Cholesky step on the columns before `pivot`, but for the entries off the diagonal. False if
// it is dependent.
bool RegressionSearch::reduce(const Level& level, Index pivot, std::span<Reduced> out,
                              double& drop) const {
  bool independent = false;
  drop = level.drop;
  for (Index t = 0; t < tasks_; ++t) {
    const double *row = level.grams[t][pivot], *correlations = level.correlations[t];
    const double* diagonal = level.variances[t];
    const double factor = diagonal[pivot] >= kGramFloor ? 1 / std::sqrt(diagonal[pivot]) : 0;
    const double along = correlations[pivot] * factor;
    independent |= factor > 0;
    drop += along * along;
    for (Index j = 0; j < pivot; j += Doubles::kWidth) {
      const Doubles l = Doubles::load(row + j) * factor;
      l.store(&out[t].l[j]);
      sub_mul(l, l, Doubles::load(diagonal + j)).store(&out[t].variance[j]);
      sub_mul(l, along, Doubles::load(correlations + j)).store(&out[t].correlation[j]);
    }
  }
  return independent;
}

// Makes `pivot` member number `depth`, and stores the reduced matrices of the columns before it.
bool RegressionSearch::eliminate(int depth, Index pivot, Worker& worker) {
  const Level& level = depth == 0 ? root_ : worker.levels[depth - 1];
  Level& next = worker.levels[depth];
  const auto reduced = worker.slot(0);
  worker.members[depth] = pivot;
  if (!reduce(level, pivot, reduced, next.drop)) return false;
  for (Index t = 0; t < tasks_; ++t) {
    const double* l = reduced[t].l.data();
    std::copy_n(reduced[t].correlation.data(), pivot, next.correlations[t]);
    std::copy_n(reduced[t].variance.data(), pivot, next.variances[t]);
    for (Index i = 0; i < pivot; ++i) {
      const double* from = level.grams[t][i];
      const Doubles own = l[i];
      fill(next.grams[t][i], i,
           [=](Index j) { return sub_mul(own, Doubles::load(l + j), Doubles::load(from + j)); });
    }
  }
  return true;
}

// One pass over the last three members, among the columns before `end`.
void RegressionSearch::finish(int depth, Index first, Index end, Worker& worker) {
  const Level& level = depth == 0 ? root_ : worker.levels[depth - 1];
  for (Index t = 0; t < tasks_; ++t) worker.views[t] = {level.grams[t][0], level.grams[t].stride()};
  if (tasks_ == 1) return sift_triples(level, depth, first, end, worker);
  const Index begin = std::max<Index>({first, 2, depth == 0 ? options_.searched : 0});
  if (begin < first + kPivots)
    try_pivots(level, depth, begin, std::min(end, first + kPivots), worker);
}

// Those whose lowest member is in the span from `first`.
void RegressionSearch::sift_triples(const Level& level, int depth, Index first, Index end,
                                    Worker& worker) {
  worker.triples.sift(
      {worker.views[0], level.variances[0], level.correlations[0], end}, first,
      depth == 0 ? options_.searched : 0, [&] { return need(level.drop); },
      [&](Index c, Index b, Index a, double drop) {
        std::ranges::copy(std::array{c, b, a}, &worker.members[depth]);
        refit(level.drop + drop, worker);
      });
}

// Each pivot of [begin, end) with every pair before it. The pivots take turns on a band of Gram
// rows that stays in cache.
void RegressionSearch::try_pivots(const Level& level, int depth, Index begin, Index end,
                                  Worker& worker) {
  double drops[kPivots];
  bool independent[kPivots];
  for (Index k = 0; k < end - begin; ++k) {
    independent[k] = reduce(level, begin + k, worker.slot(k), drops[k]);
    invert(worker.slot(k), begin + k);
  }
  Index k = 0;
  const PairFound found = [&](Index i, Index j, double drop) {
    std::ranges::copy(std::array{begin + k, i, j}, &worker.members[depth]);
    refit(drops[k] + drop, worker);
  };
  const Index band = round_up(std::max<Index>(8, 24000 / (end * tasks_)), kPairRows);
  for (Index first = 0; first < end; first += band) {
    for (k = 0; k < end - begin; ++k) {
      if (!independent[k]) continue;
      const auto reduced = worker.slot(k);
      find_pairs(worker.views, reduced, reduced,
                 {first, std::min(begin + k, first + band), 0, true}, need(drops[k]), found);
    }
  }
}

}  // namespace hisisso
