#include "growth/library.hpp"

#include <algorithm>
#include <numeric>

#include "fitting/samples.hpp"
#include "screening/kernels.hpp"

namespace hisisso {
namespace {

constexpr Index kMostFeatures = 2048, kStepsPerColumn = 4, kMostPairs = 150;
// So many features beyond the columns get their exact score.
constexpr Index kShortlist = 48;

Term log_of(Term term, const Algebra& algebra) {
  if (!algebra.nonnegative(term)) term = applied(Op::Abs, std::move(term));
  return applied(Op::Log, std::move(term));
}

// Calls visit(k) for every k below `count`, or for `most` of them at random.
template <class Visit>
void some_of(Index count, Index most, Random& random, Visit visit) {
  for (Index k = 0; k < count && most > 0; ++k) {
    if (random.below(count - k) < most) visit(k), --most;
  }
}

}  // namespace

Library::Library(const Table& table, const Algebra& algebra, Fitter& fitter, const Claim* claim,
                 bool waves, Random& random)
    : table_(table), algebra_(algebra), panels_(kMostFeatures / kLanes, table.length * kLanes) {
  const Index p = table.columns.rows();
  const Claim defined{claim ? claim->ranges : std::vector<Bounds>(), {-HUGE_VAL, HUGE_VAL}};
  const auto add = [&](Term term) {
    std::vector<Step> steps;
    append_steps(term, steps);
    if (!claim || proves(steps, defined, 1)) offer(std::move(term), fitter);
  };
  const auto x = [&](Index k) { return column_term(static_cast<int>(k % p)); };
  const auto any = [&] { return x(random.below(p)); };
  const auto with_log = [&](Term term) { add(log_of(term, algebra)), add(std::move(term)); };
  const auto pairs = [&](Index most, auto make) {
    some_of(p * p, 2 * most, random, [&](Index k) {
      if (k / p < k % p) make(x(k / p), x(k));
    });
  };
  for (Index c = 0; c < p; ++c) add(x(c));
  columns_ = std::ssize(features_);
  for (Index k = 0; k < columns_; ++k) {
    const auto [column, size, mean, deviation] = features_[k];
    const double* values = table.columns[column.column];
    for (Op op : {Op::Square, Op::Sqrt, Op::Inv}) add(applied(op, column));
    add(log_of(column, algebra));
    for (double rate : {-1.5, 0.7})
      add(applied(Op::Exp, times(rate / deviation, plus(column, -mean))));
    for (int step = 0; step < kStepsPerColumn; ++step) {
      const double rate = std::exp(0.7 + 0.7 * random.normal()) / deviation;
      add(applied(Op::Tanh, times(rate, plus(column, -values[random.below(table.rows)]))));
    }
    add(applied(Op::Abs, plus(column, -values[random.below(table.rows)])));
  }
  pairs(kMostPairs, [&](Term a, Term b) { add(applied(Op::Mul, a, b)); });
  pairs(kMostPairs,
        [&](Term a, Term b) { add(applied(Op::Div, a, b)), add(applied(Op::Div, b, a)); });
  pairs(kMostPairs / 8, [&](Term a, Term b) {
    with_log(applied(Op::Sub, a, b)), with_log(applied(Op::Add, a, b));
    add(applied(Op::Square, applied(Op::Sub, a, b)));
  });
  for (Index k = 0; k < std::min(kMostPairs / 2, p * p * p); ++k) {
    const auto op = [&] { return random.chance(0.5) ? Op::Mul : Op::Div; };
    const Op inner = op(), outer = op();
    Term a = any(), b = any(), c = any();
    const Term pair = applied(inner, std::move(a), std::move(b));
    add(algebra.normal(random.chance(0.2) ? applied(Op::Square, pair) : applied(outer, pair, c)));
  }
  if (!waves) return;
  const auto both = [&](const Term& angle) {
    with_log(applied(Op::Sin, angle)), with_log(applied(Op::Cos, angle));
  };
  // Angles in radians, and then any frequency that the rows could resolve.
  const auto ripple = [&](Term angle, std::initializer_list<double> multiples) {
    const double* values = fitter.values_of(angle);
    const double size = std::sqrt(dot(values, values, table.length) / table.length);
    for (double k : multiples) {
      if (size > 0.1 && size < 100) both(k == 1 ? angle : times(k, angle));
    }
    both(times(std::exp(3 * random.uniform()) / size, angle));
  };
  some_of(p, 10, random, [&](Index c) { ripple(x(c), {1, 2, 0.5}); });
  pairs(10, [&](Term a, Term b) {
    ripple(applied(Op::Sub, a, b), {1}), ripple(applied(Op::Mul, a, b), {1, 0.5});
  });
}

void Library::offer(Term term, Fitter& fitter) {
  // A logarithm that is not allowed still shows which power of its argument would help.
  const bool allowed = term.op == Op::Log || algebra_.allows(term);
  if (!allowed || std::ssize(features_) == kMostFeatures) return;
  const double* values = fitter.values_of(term);
  const auto mean_of = [&](auto each) {
    return sum_over<double>(table_.length, [&](Index i) {
      const Doubles root = Doubles::load(&table_.root[i]);
      return root * root * each(Doubles::load(values + i));
    });
  };
  const double mean = mean_of([](Doubles f) { return f; });
  const double deviation = std::sqrt(mean_of([=](Doubles f) { return (f - mean) * (f - mean); }));
  if (!std::isfinite(deviation) || deviation <= kConstantRange * std::abs(mean)) return;
  const Index place = std::ssize(features_);
  float* out = panels_[place / kLanes] + place % kLanes;
  for (Index i = 0; i < table_.length; ++i) {
    out[i * kLanes] = static_cast<float>((values[i] - mean) * (1 / deviation));
  }
  fitter.work += 8;
  const int size = size_of(term);
  features_.push_back({std::move(term), size, mean, deviation});
}

// First every feature at every site, with only the site's own direction taken out of g. Then the
// most promising features, with all of Q.
class Library::Screening {
 public:
  Screening(const Library& library, Fitter& fitter, double price)
      : library_(library), fitter_(fitter), length_(library.table_.length), price_(price) {
    list_sites();
    pack_streams();
  }

  std::vector<Index> shortlist(Random& random) {
    const Index count = std::ssize(library_.features_), sites = std::ssize(sites_);
    std::vector<std::pair<float, Index>> worths(count);
    along_.resize(ceil_div(count, kLanes) * sites);
    Buffer<Floats> sums(3 * padded_);
    Buffer<float> squares(length_ * kLanes);
    for (Index panel = 0; panel * kLanes < count; ++panel) {
      const float* lanes = library_.panels_[panel];
      fill(squares.data(), std::ssize(squares),
           [=](Index i) { return Floats::load(lanes + i) * Floats::load(lanes + i); });
      std::ranges::fill(sums, Floats(0.f));
      for (int part = 0; part < 3; ++part) {
        const Grid<float>& stream = part == 0 ? with_misses_ : squared_;
        const KernelInput input{stream[0],
                                stream.stride(),
                                every_site_.data(),
                                sites,
                                part < 2 ? lanes : squares.data(),
                                nullptr,
                                length_,
                                nullptr};
        accumulate<Form::Sum, 0, false>(input, &sums[part * padded_], 1);
      }
      Floats best = 0.f;
      for (Index s = 0; s < sites; ++s) {
        const Floats own = along_[panel * sites + s] = sums[padded_ + s],
                     size = sums[2 * padded_ + s];
        const Floats pull = sub_mul(own, sites_[s].pull, sums[s]);
        best = max(best, pull * pull / max(sub_mul(own, own, size), mul_add(size, kFloor, 1e-30f)));
      }
      float scores[kLanes];
      best.store(scores);
      for (Index f = panel * kLanes; f < std::min(count, (panel + 1) * kLanes); ++f) {
        // These scores are too low where a feature overlaps the formula, by an unknown factor.
        const double lifted = scores[f % kLanes] * std::exp(0.3 * random.normal());
        worths[f] = {f < library_.columns_
                         ? -9
                         : static_cast<float>(-lifted / (2 + library_.features_[f].size)),
                     f};
      }
    }
    fitter_.work += 0.12 * 3 * count * sites;
    const Index kept = std::min(count, library_.columns_ + kShortlist);
    std::ranges::partial_sort(worths, worths.begin() + kept);
    std::vector<Index> chosen;
    for (Index k = 0; k < kept; ++k) chosen.push_back(worths[k].second);
    return chosen;
  }

  // Appends the insertions of one register of features.
  void score(std::span<const Index> features, std::vector<Insertion>& out) {
    const Index sites = std::ssize(sites_), probes = std::ssize(probes_), width = 2 + probes;
    Buffer<float> lanes(length_ * kLanes);
    for (Index k = 0; k < std::ssize(features); ++k) {
      const float* from = library_.panels_[features[k] / kLanes] + features[k] % kLanes;
      for (Index i = 0; i < length_; ++i) lanes[i * kLanes + k] = from[i * kLanes];
    }
    Buffer<Floats> sums(padded_ * width, Floats(0.f));
    for (Index first = 0; first < probes; first += kMaxProbes) {
      const KernelInput input{weights_[0],
                              weights_.stride(),
                              every_site_.data(),
                              sites,
                              lanes.data(),
                              &packed_[first * length_],
                              length_,
                              nullptr};
      const int count = static_cast<int>(std::min<Index>(kMaxProbes, probes - first));
      kernel_for(Form::Product, count, first == 0)(input, &sums[first ? 2 + first : 0], width);
    }
    fitter_.work += 0.15 * std::ssize(features) * sites * (width + 2);
    for (Index s = 0; s < sites; ++s) score_site(s, &sums[s * width], features, out);
  }

 private:
  // float32 cannot tell a smaller share of |g|^2 from none.
  static constexpr float kFloor = 2e-5f;

  struct Site {
    int node;
    bool multiplies;
    double norm = 0;                   // of w, which is kept at unit length
    float pull = 0;                    // w . r
    std::vector<float> overlaps = {};  // w . each probe
  };

  // Along a sum every node has the same slope, and along a product the same slope times value.
  void list_sites() {
    for (int i = 0; i < fitter_.nodes(); ++i) {
      const int above = fitter_.parent(i);
      const Op op = above < 0 ? Op::Column : fitter_.node(above).op;
      const bool factor =
          op == Op::Mul || op == Op::Div || (above >= 0 && exponent_of(fitter_.node(above)) != 0);
      if (op != Op::Add) sites_.push_back({i, false});
      if (!factor || fitter_.node(above).shifted) sites_.push_back({i, true});
    }
  }

  void pack_streams() {
    padded_ = std::ssize(sites_) + kLargestBlock;
    every_site_.resize(padded_);
    std::iota(every_site_.begin(), every_site_.end(), 0);
    weights_ = with_misses_ = squared_ = Grid<float>(padded_, length_ + kPadding<float>);
    misses_ = std::sqrt(dot(fitter_.misses(), fitter_.misses(), length_));
    // The residual is made orthogonal to Q, as it would be after full tuning.
    Buffer<double> misses(fitter_.misses(), fitter_.misses() + length_), w(length_);
    for (const double* q : fitter_.basis())
      add_scaled(misses.data(), -dot(q, misses.data(), length_), q, length_);
    scale(misses.data(), 1 / misses_, length_);
    probes_ = {misses.data()};
    probes_.insert(probes_.end(), fitter_.basis().begin(), fitter_.basis().end());
    packed_.resize(probes_.size() * length_);
    for (Index k = 0; k < std::ssize(probes_); ++k) {
      const Index first = k / kMaxProbes * kMaxProbes;
      const Index count = std::min<Index>(kMaxProbes, std::ssize(probes_) - first);
      float* to = &packed_[first * length_ + k - first];
      for (Index i = 0; i < length_; ++i) to[i * count] = static_cast<float>(probes_[k][i]);
    }
    for (Index s = 0; s < std::ssize(sites_); ++s) {
      Site& site = sites_[s];
      const double *slope = fitter_.slope(site.node), *value = fitter_.value(site.node);
      for (Index i = 0; i < length_; ++i) w[i] = site.multiplies ? slope[i] * value[i] : slope[i];
      site.norm = std::sqrt(dot(w.data(), w.data(), length_));
      if (!(site.norm > 0 && std::isfinite(site.norm))) std::ranges::fill(w, 0.0), site.norm = 1;
      scale(w.data(), 1 / site.norm, length_);
      for (const double* probe : probes_)
        site.overlaps.push_back(static_cast<float>(dot(w.data(), probe, length_)));
      site.pull = site.overlaps[0];
      for (Index i = 0; i < length_; ++i) {
        weights_[s][i] = static_cast<float>(w[i]);
        with_misses_[s][i] = static_cast<float>(w[i] * misses[i]);
        squared_[s][i] = static_cast<float>(w[i] * w[i]);
      }
    }
    fitter_.work += 0.5 * sites_.size() * (12.0 + probes_.size());
  }

  // The insertion brings a constant along, so w itself is taken out of g too.
  void score_site(Index s, const Floats* sums, std::span<const Index> features,
                  std::vector<Insertion>& out) const {
    const Site& site = sites_[s];
    float own[kLanes] = {}, lanes[kLanes], pulls[kLanes], rooms[kLanes];
    for (Index k = 0; k < std::ssize(features); ++k) {
      along_[features[k] / kLanes * std::ssize(sites_) + s].store(lanes);
      own[k] = lanes[features[k] % kLanes];
    }
    Floats room = sums[1], pull = sums[2], along = Floats::load(own);
    float free = 1;
    for (Index j = 1; j < std::ssize(probes_); ++j) {
      room = sub_mul(sums[2 + j], sums[2 + j], room);
      along = sub_mul(sums[2 + j], site.overlaps[j], along);
      free -= site.overlaps[j] * site.overlaps[j];
    }
    if (free > 1e-3f) {
      room = sub_mul(along * (1 / free), along, room);
      pull = sub_mul(along, site.pull / free, pull);
    }
    pull.store(pulls);
    max(room, mul_add(sums[1], kFloor, 1e-30f)).store(rooms);
    for (Index k = 0; k < std::ssize(features); ++k) {
      const Feature& feature = library_.features_[features[k]];
      const double slope = pulls[k] / rooms[k], share = std::min(slope * pulls[k], 1.0);
      if (!(share > 0)) continue;
      out.push_back({site.node, site.multiplies, &feature.term,
                     slope * misses_ / (site.norm * feature.deviation),
                     feature.mean + feature.deviation * own[k], share - price_ * feature.size});
    }
  }

  const Library& library_;
  Fitter& fitter_;
  Index length_, padded_ = 0;
  double price_, misses_ = 0;
  std::vector<Site> sites_;
  std::vector<int> every_site_;
  std::vector<const double*> probes_;  // r, then Q
  Grid<float> weights_, with_misses_, squared_;
  Buffer<float> packed_;
  Buffer<Floats> along_;  // g . w, by panel and site
};

std::vector<Insertion> Library::screen(Fitter& fitter, double price, Index count,
                                       Random& random) const {
  [[maybe_unused]] const FlushSubnormals flush;
  Screening screening(*this, fitter, price);
  const std::vector<Index> features = screening.shortlist(random);
  std::vector<Insertion> found, best;
  for (Index first = 0; first < std::ssize(features); first += kLanes) {
    screening.score(
        std::span(features).subspan(first, std::min(kLanes, std::ssize(features) - first)), found);
  }
  std::ranges::stable_sort(found, std::greater(), &Insertion::worth);
  // Near twins would fill the list, so no site or feature may have more than a few places.
  for (const Insertion& each : found) {
    const auto same_site = [&](const Insertion& o) {
      return o.node == each.node && o.multiplies == each.multiplies;
    };
    const Index most = std::max<Index>(3, count / fitter.nodes());
    if (std::ranges::count_if(best, same_site) < most &&
        std::ranges::count(best, each.feature, &Insertion::feature) < 3) {
      best.push_back(each);
    }
    if (std::ssize(best) == count) break;
  }
  return best;
}

}  // namespace hisisso
