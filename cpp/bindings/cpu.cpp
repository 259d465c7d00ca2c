// Tells which builds of the engine this machine can run, and on how many threads.
#include <pybind11/pybind11.h>

#include "support/parallel.hpp"

#if defined(_MSC_VER) && defined(_M_X64)
#include <intrin.h>
#endif

namespace {

struct Support {
  bool avx2 = false, avx512 = false;
};

Support detect() {
#if defined(_MSC_VER) && defined(_M_X64)
  const auto has = [](auto bits, unsigned wanted) { return (bits & wanted) == wanted; };
  int basic[4], extended[4];
  __cpuid(basic, 1);
  if (!has(basic[2], 1u << 12 | 1u << 27 | 1u << 28)) return {};  // FMA, XGETBV, AVX
  __cpuidex(extended, 7, 0);
  const auto saved_registers = _xgetbv(0);
  const bool avx2 = has(saved_registers, 0x6) && has(extended[1], 1u << 5);
  return {avx2, avx2 && has(saved_registers, 0xe6) &&
                    has(extended[1], 1u << 16 | 1u << 17 | 1u << 30 | 1u << 31)};  // F, DQ, BW, VL
#elif defined(__x86_64__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  return {avx2, avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")};
#else
  return {};
#endif
}

}  // namespace

PYBIND11_MODULE(_cpu, module) {
  module.def("levels", [] {
    const Support support = detect();
    pybind11::list levels;
    levels.append("baseline");
    if (support.avx2) levels.append("avx2");
    if (support.avx512) levels.append("avx512");
    return levels;
  });
  module.def("default_threads", &hisisso::default_threads);
}
