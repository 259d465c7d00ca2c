#include "screening/sieve.hpp"

#include <cmath>

namespace hisisso {
namespace {

// Residuals are truncated where the remainder is this share of the lowest correlation still of use.
constexpr double kRemainderShare = 0.25;
// An absolute error per row that covers underflow, and the clamping of ratios.
constexpr float kTiny = 1e-13f;
constexpr double kWidestRatio = 1e12;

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

Sieve::Sieve(const Space& space, const Projection& projection, Floor floor)
    : space_(space),
      samples_(space.screened()),
      projection_(projection),
      floor_(std::move(floor)),
      scratch_(space.scratch()),
      column_(samples_.length()),
      spreads_(samples_.tasks().size()),
      // The extra line keeps rows from sharing cache sets.
      stream_(kGroup, samples_.length() + kPadding<float>),
      ratios_(kGroup, Floats(1.f)),
      totals_(kGroup * projection.questions()),
      floors_(projection.questions()) {}

// The higher the floor, the fewer directions are needed to rule most pairs out.
void Sieve::choose_rank() {
  const double tolerance = kRemainderShare * std::sqrt(std::max(floor_(0), 0.0));
  const Index rank = projection_.rank_within(tolerance);
  if (bounds_ && bounds_->rank() == rank) return;
  bounds_.emplace(samples_, projection_, rank);
  sums_.resize(kGroup * bounds_->sums());
  const Index facts = std::ssize(spreads_) * bounds_->sums();
  streamed_ = {std::vector<double>(kGroup), {facts, kGroup}};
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
    Index fact = t * bounds_->sums();
    operands.facts[fact][slot] = usable ? static_cast<float>(spreads_[t].norm / norm) : 0;
    for (const double* probe : bounds_->probes()) {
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
  const double factor = 1 / magnitude, *root = samples_.root();
  if (weighted) {
    for (Index i = 0; i < length; ++i) out[i] = static_cast<float>(values[i] * factor * root[i]);
  } else {
    for (Index i = 0; i < length; ++i) out[i] = static_cast<float>(values[i] * factor);
  }
  operands.scales[slot] = magnitude;
  for (Index t = 0; form_ == Form::Gap && t < std::ssize(spreads_); ++t) {
    const auto [start, count, padded] = samples_.tasks()[t];
    const double norm = std::sqrt(dot(values + start, values + start, padded));
    operands.facts[t * bounds_->sums()][slot] = static_cast<float>(norm * factor);
  }
}

// A panel holds kLanes operands row by row. Spare lanes keep old numbers, which nobody reads.
void Sieve::pack_lanes(const Tile& tile) {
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

void Sieve::take_sums(Index task, Index panel, Index count) {
  const Segment& rows = samples_.tasks()[task];
  const Index sums = bounds_->sums(), end = rows.start + rows.count;
  std::fill_n(sums_.data(), kGroup * sums, Floats(0.f));
  for (Index row = rows.start; row < end; row += kRowChunk) {
    KernelInput input{stream_[0] + row,
                      stream_.stride(),
                      count,
                      panels_[panel] + row * kLanes,
                      nullptr,
                      std::min(kRowChunk, end - row),
                      ratios_.data()};
    if (form_ == Form::Sum) {
      accumulate<Form::Sum, 0, false>(input, sums_.data(), sums);
      continue;
    }
    for (const Pass& pass : bounds_->passes()) {
      const bool moments = pass.first == 0;
      input.probes = &pass.probes[row * pass.count];
      kernel_for(form_, pass.count, moments)(input, &sums_[moments ? 0 : 2 + pass.first], sums);
    }
  }
}

void Sieve::bound_task(Index task, Index panel, Index count) {
  const Index width = bounds_->sums(), fact = task * width;
  const float relative = bounds_->relative_error(task);
  const float tiny = kTiny * std::sqrt(static_cast<float>(samples_.tasks()[task].count));
  const auto of_b = [&](Index k) { return Floats::load(laned_.facts[fact + k] + panel * kLanes); };
  for (Index i = 0; i < count; ++i) {
    Floats* sums = &sums_[i * width];
    Floats size, error;
    if (form_ == Form::Product) {
      size = sqrt(sums[1]);
      error = mul_add(size, relative, tiny);
    } else {
      const auto of_a = [&](Index k) { return ratios_[i] * streamed_.facts[fact + k][i]; };
      const Floats a = of_a(0), b = of_b(0);
      if (form_ == Form::Sum) {
        sums[1] = mul_add(2 * sign_ * ratios_[i], sums[0], mul_add(a, a, b * b));
        sums[0] = 0.f;
        for (Index k = 2; k < width; ++k) sums[k] = mul_add(of_b(k - 1), sign_, of_a(k - 1));
      }
      size = form_ == Form::Sum ? a + b : sqrt(sums[1]);
      // The operands' own rounding does not shrink when they cancel.
      error =
          mul_add(size, relative, mul_add(a + b, 4 * kEpsilon, (ratios_[i] + 1.f) * (20 * tiny)));
    }
    bounds_->add(task, sums, size, error, &totals_[i * projection_.questions()]);
  }
}

void Sieve::report(const Tile& tile, Index first, Index panel, Index count,
                   const Survivor& survivor) {
  const Index questions = projection_.questions();
  const auto read_floors = [&] {
    for (Index list = 0; list < projection_.lists(); ++list) {
      floors_[list] = static_cast<float>(floor_(list) * (1 - 1e-5));
    }
  };
  read_floors();
  for (Index i = 0; i < count; ++i) {
    Floats lead = -1.f;
    for (Index q = 0; q < questions; ++q) {
      lead = max(lead, totals_[i * questions + q] - floors_[projection_.list_of(q)]);
    }
    if (!any(Floats(0.f) <= lead)) continue;
    float leads[kLanes];
    lead.store(leads);
    for (Index lane = 0; lane < std::min(kLanes, tile.lanes.size() - panel * kLanes); ++lane) {
      if (leads[lane] >= 0) tile.visit(first + i, panel * kLanes + lane, survivor);
    }
    read_floors();
  }
}

void Sieve::sift(const Tile& tile, const Survivor& survivor) {
  const Op op = tile.block->op;
  form_ = *form_of(op, samples_.log_link());
  const Pairing pairing = info(op).pairing;
  sign_ = pairing == Pairing::Difference || pairing == Pairing::Quotient ? -1.f : 1.f;
  choose_rank();
  pack_lanes(tile);
  for (Index first = 0; first < tile.stream.size(); first += kGroup) {
    const Index count = std::min(kGroup, tile.stream.size() - first);
    pack_stream(tile, first, count);
    for (Index panel = 0; panel < ceil_div(tile.lanes.size(), kLanes); ++panel) {
      const Index useful = std::min(count, tile.stream_end((panel + 1) * kLanes) - first);
      if (useful <= 0) continue;
      {
        [[maybe_unused]] const FlushSubnormals flush;
        if (form_ != Form::Product) set_ratios(panel, useful);
        std::fill_n(totals_.data(), useful * projection_.questions(), Floats(0.f));
        for (Index task = 0; task < std::ssize(spreads_); ++task) {
          take_sums(task, panel, useful);
          bound_task(task, panel, useful);
        }
      }
      report(tile, first, panel, useful, survivor);
    }
  }
}

}  // namespace hisisso
