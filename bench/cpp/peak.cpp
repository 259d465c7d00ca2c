// The machine's own limits in float32: bare multiply-adds, and Eigen's matrix product.
// Usage: peak [THREADS]
#include "common.hpp"
#include "support/simd.hpp"

using namespace hisisso;

namespace {

constexpr int kChains = 12;
constexpr Index kSteps = 1 << 24, kSide = 256, kRows = 504, kProducts = 200;
volatile float sink;

void multiply_add(Index, int) {
  Floats chains[kChains];
  const Floats factor = 0.999f, term = sink;
  unroll<kChains>([&](auto k) { chains[k] = static_cast<float>(k); });
  for (Index step = 0; step < kSteps; ++step) {
    unroll<kChains>([&](auto k) { chains[k] = mul_add(chains[k], factor, term); });
  }
  unroll<kChains>([&](auto k) { sink = 1 + 0 * sum(chains[k]); });
}

void multiply_matrices(Index, int) {
  const Eigen::MatrixXf a = Eigen::MatrixXf::Ones(kSide, kRows), b = a.transpose();
  Eigen::MatrixXf product(kSide, kSide);
  for (Index i = 0; i < kProducts; ++i) {
    product.noalias() = a * b;
    sink = product(0, 0);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const Team team{bench::argument(argc, argv, 1, 2), {}};
  const auto gigaflops = [&](double multiplications, auto work) {
    sink = 1;
    return 2e-9 * multiplications * team.threads /
           bench::fastest([&] { parallel_for(0, team.threads, team, work); });
  };
  std::printf("multiply-add    %.0f GFLOP/s\n",
              gigaflops(1.0 * kSteps * kChains * Floats::kWidth, multiply_add));
  std::printf("matrix product  %.0f GFLOP/s\n",
              gigaflops(1.0 * kProducts * kSide * kSide * kRows, multiply_matrices));
}
