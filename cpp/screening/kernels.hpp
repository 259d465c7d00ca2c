// The hot loop of screening: sums over rows of f = a o b, for a few a and one register of b.
// The values of f are never stored.
#pragma once

#include <algorithm>
#include <array>

#include "support/simd.hpp"

namespace hisisso {

enum class Form {
  Product,  // f = a b
  Gap,      // f = |ratio a - b|
  Sum,      // f = alpha a + beta b, whose sums follow from that of a b
};

constexpr Index kLanes = Floats::kWidth;
// Streamed operands are handled in groups of this many, and by a kernel in smaller blocks.
constexpr int kGroup = 96, kLargestBlock = 8;
constexpr int kMaxProbes = kRegisters == 32 ? 11 : 4;

struct KernelInput {
  const float* stream;  // operands a, one after the other
  Index stride;
  const int* live;  // the operands to take, and then spare ones to fill a block
  Index operands;
  const float* lanes;   // rows x kLanes, operands b
  const float* probes;  // rows x probes of this pass
  Index rows;
  const Floats* ratios;  // per streamed operand
};

// Adds to out[operand * sums ...]: the sum of f and that of f^2 if `Moments`, then f . probe for
// each probe. For Form::Sum, only the sum of a b.
template <Form F, int Probes, bool Moments>
HISISSO_FLATTEN void accumulate(const KernelInput& in, Floats* out, Index sums) {
  constexpr int kFirst = Moments ? 2 : 0, kSums = F == Form::Sum ? 1 : kFirst + Probes;
  constexpr int kEach = kSums + (F == Form::Gap);
  constexpr int kFit = std::max((kRegisters - 2 - Probes) / kEach, (kRegisters - 2) / (kEach + 1));
  constexpr int kBlock = kFit >= kLargestBlock ? kLargestBlock
                         : kFit >= 6           ? 6
                                               : std::clamp(kFit, 1, 4);
  for (Index first = 0; first < in.operands; first += kBlock) {
    const int* live = in.live + first;
    const float* stream[kBlock];
    Floats totals[kBlock][kSums], ratios[kBlock];
    unroll<kBlock>([&](auto i) {
      stream[i] = in.stream + live[i] * in.stride;
      if constexpr (F == Form::Gap) ratios[i] = in.ratios[live[i]];
      unroll<kSums>([&](auto k) { totals[i][k] = 0.f; });
    });
    for (Index row = 0; row < in.rows; ++row) {
      const Floats b = Floats::load(in.lanes + row * kLanes);
      const float* probes = in.probes + row * Probes;
      Floats f[kBlock];
      const auto project = [&](auto i, auto k) {
        totals[i][kFirst + k] = mul_add(f[i], Floats(probes[k]), totals[i][kFirst + k]);
      };
      // Either the values or the probes stay in registers: those that are fewer.
      constexpr bool kHoldProbes = Probes < kBlock;
      unroll<kBlock>([&](auto i) {
        const Floats a = stream[i][row];
        if constexpr (F == Form::Sum) {
          totals[i][0] = mul_add(a, b, totals[i][0]);
        } else {
          f[i] = F == Form::Product ? a * b : abs(mul_sub(a, ratios[i], b));
          if constexpr (Moments) {
            totals[i][0] = totals[i][0] + f[i];
            totals[i][1] = mul_add(f[i], f[i], totals[i][1]);
          }
          if constexpr (kHoldProbes) unroll<Probes>([&](auto k) { project(i, k); });
        }
      });
      if constexpr (!kHoldProbes) {
        unroll<Probes>([&](auto k) { unroll<kBlock>([&](auto i) { project(i, k); }); });
      }
    }
    unroll<kBlock>([&](auto i) {
      Floats* to = out + live[i] * sums;
      unroll<kSums>([&](auto k) { to[k] = to[k] + totals[i][k]; });
    });
  }
}

using Kernel = void (*)(const KernelInput&, Floats*, Index);

// The kernel for a Product or Gap pass over 1 to kMaxProbes probes.
Kernel kernel_for(Form form, int probes, bool moments);

}  // namespace hisisso
