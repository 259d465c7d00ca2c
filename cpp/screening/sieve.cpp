#include "screening/sieve.hpp"

#include <cmath>
#include <numeric>

namespace hisisso {
namespace {

// An absolute error per row that covers underflow, and the clamping of ratios.
constexpr float kTiny = 1e-13f;
constexpr double kWidestRatio = 1e12;
// A product's operands are zero or lie between these, so that its square neither overflows nor
// vanishes. Sparse columns make many products that are zero, and are so known to explain nothing.
constexpr double kLeastFactor = 0x1p-31, kLargestFactor = 0x1p24;

}  // namespace

std::optional<Form> form_of(Op op, bool log_link) {
  switch (info(op).pairing) {
    case Pairing::Product:
    case Pairing::Quotient:
      return log_link ? Form::Sum : Form::Product;
    case Pairing::Sum:
    case Pairing::Difference:
      return log_link ? std::nullopt : std::optional(Form::Sum);
    case Pairing::Gap:
      return log_link ? std::nullopt : std::optional(Form::Gap);
    case Pairing::Other:
      break;
  }
  return std::nullopt;
}

Sieve::Sieve(const Space& space, Gate& gate)
    : space_(space),
      samples_(space.screened()),
      gate_(gate),
      scratch_(space.scratch()),
      column_(samples_.length()),
      spreads_(samples_.tasks().size()),
      // The extra line keeps rows from sharing cache sets.
      stream_(kGroup + 1, samples_.length() + kPadding<float>),
      ratios_(kGroup + 1, Floats(1.f)),
      hopes_(kGroup + 1) {}

void Sieve::follow_rank() {
  gate_.choose_rank();
  if (width_ == gate_.bounds().sums()) return;
  width_ = gate_.bounds().sums();
  sums_.assign(spreads_.size(), Buffer<Floats>((kGroup + 1) * width_, 0.f));
  packed_ = {};
  const Index facts = std::ssize(spreads_) * width_;
  streamed_ = {std::vector<double>(kGroup), {facts, kGroup + 1}};
  laned_ = {std::vector<double>(kTileWidth, 1.0), {facts, kTileWidth}};
}

void Sieve::convert_for_sum(const double* values, float* out, Operands& operands, Index slot) {
  if (samples_.log_link()) {
    apply(Op::LogAbs, values, values, column_.data(), samples_.length());
    values = column_.data();
  }
  samples_.centre(values, column_.data(), spreads_.data());
  double norm = 0;
  for (const Spread& spread : spreads_) norm = std::hypot(norm, spread.norm);
  // The logarithm of an operand with a zero is undefined; such pairs are refused when examined.
  const bool usable = norm > 0 && std::isfinite(norm);
  if (!usable) std::ranges::fill(column_, 0.0);
  operands.scales[slot] = usable ? norm : 1e-300;
  scale(column_.data(), usable ? 1 / norm : 0.0, samples_.length());
  std::ranges::transform(column_, out, [](double x) { return static_cast<float>(x); });
  for (Index t = 0; t < std::ssize(spreads_); ++t) {
    const auto [start, count, length] = samples_.tasks()[t];
    Index fact = t * width_;
    operands.facts[fact][slot] = usable ? static_cast<float>(spreads_[t].norm / norm) : 0;
    for (const double* probe : gate_.bounds().probes()) {
      operands.facts[++fact][slot] =
          static_cast<float>(dot(&column_[start], probe + start, length));
    }
  }
}

void Sieve::convert(int id, bool inverted, bool weighted, float* out, Operands& operands,
                    Index slot) {
  const double* values = space_.values(id, scratch_);
  if (form_ == Form::Sum) return convert_for_sum(values, out, operands, slot);
  const Index length = samples_.length();
  double magnitude = space_.nodes()[id].magnitude;
  if (inverted) {
    Doubles most = 0.0;
    fill(column_.data(), length, [&](Index i) {
      const Doubles inverse = 1.0 / Doubles::load(values + i);
      most = max(most, abs(inverse));
      return inverse;
    });
    values = column_.data();
    magnitude = largest(most);
  }
  const double factor = (form_ == Form::Product ? kLargestFactor : 1) / magnitude;
  for (Index t = 0; form_ == Form::Gap && t < std::ssize(spreads_); ++t) {
    const auto [start, count, padded] = samples_.tasks()[t];
    const double norm = std::sqrt(dot(values + start, values + start, padded));
    operands.facts[t * width_][slot] = static_cast<float>(norm * factor);
  }
  const double *root = samples_.root(), least = form_ == Form::Product ? kLeastFactor : 0;
  double* scaled = column_.data();
  fill(scaled, length, [&](Index i) {
    const Doubles x = Doubles::load(values + i), lift = (Doubles(0.0) < abs(x)) & least;
    return mul_add(x * factor, weighted ? Doubles::load(root + i) : 1.0, lift | (x & -0.0));
  });
  gate_.stages().gather(scaled, out);
  operands.scales[slot] = magnitude;
}

// A panel holds kLanes operands row by row. Spare lanes keep old numbers, which nobody reads.
void Sieve::pack_lanes(const Tile& tile) {
  if (tile.block == packed_.block && tile.lanes.begin == packed_.lanes.begin) return;
  packed_ = tile;
  const Index count = tile.lanes.size(), length = round_up(samples_.length(), kLanes);
  const Index panels = ceil_div(count, kLanes);
  if (panels_.rows() < panels) panels_ = Grid<float>(panels, length * kLanes);
  const bool inverted = info(tile.block->op).pairing == Pairing::Quotient && !tile.transposed;
  const bool weighted = samples_.weighted() && form_ == Form::Gap;
  for (Index first = 0; first < count; first += kLanes) {
    for (Index i = first; i < std::min(count, first + kLanes); ++i) {
      convert(tile.lane_operand(i), inverted, weighted, stream_[i - first], laned_, i);
    }
    for (Index row = 0; row < length; row += kLanes) {
      packet::PacketBlock<Floats::Raw, kLanes> square;
      unroll<kLanes>([&](auto i) { square.packet[i] = Floats::load(stream_[i] + row).raw; });
      packet::ptranspose(square);
      float* to = panels_[first / kLanes] + row * kLanes;
      unroll<kLanes>([&](auto i) { Floats(square.packet[i]).store(to + i * kLanes); });
    }
  }
}

void Sieve::pack_stream(const Tile& tile, Index first, Index count) {
  const bool inverted = info(tile.block->op).pairing == Pairing::Quotient && tile.transposed;
  for (Index i = 0; i < count; ++i) {
    convert(tile.stream_operand(first + i), inverted, samples_.weighted(), stream_[i], streamed_,
            i);
  }
}

// The scale of a over that of b, for sums and gaps.
void Sieve::set_ratios(Index panel, Index count) {
  double inverses[kLanes];
  float ratios[kLanes];
  for (Index lane = 0; lane < kLanes; ++lane)
    inverses[lane] = 1 / laned_.scales[panel * kLanes + lane];
  for (Index i = 0; i < count; ++i) {
    for (Index lane = 0; lane < kLanes; ++lane) {
      const double ratio = streamed_.scales[i] * inverses[lane];
      ratios[lane] = static_cast<float>(std::min(std::max(ratio, 1 / kWidestRatio), kWidestRatio));
    }
    ratios_[i] = Floats::load(ratios);
  }
}

void Sieve::take_sums(Index task, Index panel, Index from, Index to) {
  const Index start = samples_.tasks()[task].start;
  for (Index row = start + from; row < start + to; row += kRowChunk) {
    KernelInput input{stream_[0] + row,
                      stream_.stride(),
                      live_.data(),
                      lives_,
                      panels_[panel] + row * kLanes,
                      nullptr,
                      std::min(kRowChunk, start + to - row),
                      ratios_.data()};
    if (form_ == Form::Sum) {
      accumulate<Form::Sum, 0, false>(input, sums_[task].data(), width_);
      continue;
    }
    for (const Pass& pass : gate_.bounds().passes()) {
      const bool moments = pass.first == 0;
      input.probes = &pass.probes[row * pass.count];
      Floats* out = &sums_[task][moments ? 0 : 2 + pass.first];
      kernel_for(form_, pass.count, moments)(input, out, width_);
    }
  }
}

template <class Sizes>
EIGEN_ALWAYS_INLINE std::pair<Batch, Batch> Sieve::measure(const Sizes& shape, Index stage,
                                                           Index task, Index panel,
                                                           const int* operands, Batch* sums) const {
  const Index width = 2 + shape.skipped + shape.rank, fact = task * width;
  const Floats* taken = sums_[task].data();
  const float relative = gate_.bounds().relative_error(stage, task);
  const float tiny = kTiny * std::sqrt(static_cast<float>(samples_.tasks()[task].count));
  for (Index k = 0; k < width; ++k) {
    sums[k] = Batch::of([&](int i) { return taken[operands[i] * width + k]; });
  }
  Batch size, error;
  if (form_ == Form::Product) {
    size = sqrt(sums[1]);
    const float least = tiny * static_cast<float>(kLargestFactor * kLargestFactor);
    error = (Batch(0.f) < size) & mul_add(size, relative, least);
  } else {
    const Batch ratio = Batch::of([&](int i) { return ratios_[operands[i]]; });
    const auto of_a = [&](Index k) {
      return ratio * Batch::of([&](int i) { return streamed_.facts[fact + k][operands[i]]; });
    };
    const auto of_b = [&](Index k) {
      return Floats::load(laned_.facts[fact + k] + panel * kLanes);
    };
    const Batch a = of_a(0), b = of_b(0);
    if (form_ == Form::Sum) {
      sums[1] = mul_add(ratio * (2 * sign_), sums[0], mul_add(a, a, b * b));
      sums[0] = 0.f;
      for (Index k = 2; k < width; ++k) sums[k] = mul_add(of_b(k - 1), sign_, of_a(k - 1));
    }
    size = form_ == Form::Sum ? a + b : sqrt(sums[1]);
    // The operands' own rounding does not shrink when they cancel.
    error = mul_add(size, relative, mul_add(a + b, 4 * kEpsilon, (ratio + 1.f) * (20 * tiny)));
  }
  return {size, error};
}

// Keeps the streamed operands that have a pair whose bound reaches a floor.
template <class Sizes>
HISISSO_FLATTEN void Sieve::rule_out(const Sizes& shape, Index stage, Index panel, Floats in_use) {
  for (Index first = 0; first < lives_; first += kBatch) {
    const Batch lead = gate_.leads(shape, stage, [&](Index task, Batch* sums) {
      return measure(shape, stage, task, panel, &live_[first], sums);
    });
    unroll<kBatch>(
        [&](int i) { hopes_[live_[first + i]].raw = (in_use & (Floats(0.f) <= lead[i])).raw; });
  }
  Index kept = 0;
  for (const int operand : std::span(live_).first(lives_)) {
    live_[kept] = operand;
    kept += any(hopes_[operand]);
  }
  std::fill_n(&live_[lives_ = kept], kLargestBlock, kGroup);
}

// Leaves the survivors among `count` streamed operands and the first `lanes` of a panel.
void Sieve::sift_panel(Index panel, Index count, Index lanes) {
  [[maybe_unused]] const FlushSubnormals flush;
  if (form_ != Form::Product) set_ratios(panel, count);
  std::iota(live_.begin(), live_.begin() + (lives_ = count), 0);
  std::fill_n(&live_[count], kLargestBlock, kGroup);
  for (auto& sums : sums_) std::fill_n(sums.data(), count * width_, Floats(0.f));
  const Shape shape = gate_.bounds().shape();
  const Floats in_use = Floats::ramp() < static_cast<float>(lanes);
  // A sum's products with the probes come from those of its operands, which are over all rows.
  gate_.by_stages(
      form_ == Form::Sum,
      [&](Index task, Index from, Index to) { take_sums(task, panel, from, to); },
      [&](Index stage) {
        shape == FirstTerm::kShape ? rule_out(FirstTerm{}, stage, panel, in_use)
                                   : rule_out(shape, stage, panel, in_use);
        return lives_ > 0;
      });
}

void Sieve::sift(const Tile& tile, const Survivor& survivor) {
  const Op op = tile.block->op;
  form_ = *form_of(op, samples_.log_link());
  const Pairing pairing = info(op).pairing;
  sign_ = pairing == Pairing::Difference || pairing == Pairing::Quotient ? -1.f : 1.f;
  follow_rank();
  pack_lanes(tile);
  for (Index first = 0; first < tile.stream.size(); first += kGroup) {
    const Index count = std::min<Index>(kGroup, tile.stream.size() - first);
    pack_stream(tile, first, count);
    for (Index panel = 0; panel < ceil_div(tile.lanes.size(), kLanes); ++panel) {
      const Index useful = std::min(count, tile.stream_end((panel + 1) * kLanes) - first);
      if (useful <= 0) continue;
      const Index lanes = std::min(kLanes, tile.lanes.size() - panel * kLanes);
      gate_.read_floors();
      sift_panel(panel, useful, lanes);
      for (const int operand : std::span(live_).first(lives_)) {
        float hopes[kLanes];
        (hopes_[operand] & 1.f).store(hopes);
        for (Index lane = 0; lane < lanes; ++lane) {
          if (hopes[lane] > 0) tile.visit(first + operand, panel * kLanes + lane, survivor);
        }
      }
    }
  }
}

}  // namespace hisisso
