#include "screening/kernels.hpp"

namespace hisisso {

Kernel kernel_for(Form form, int probes, bool moments) {
  static constexpr auto kKernels = []<int... I>(std::integer_sequence<int, I...>) {
    return std::array{std::array<Kernel, 4>{
        accumulate<Form::Product, I + 1, false>, accumulate<Form::Product, I + 1, true>,
        accumulate<Form::Gap, I + 1, false>, accumulate<Form::Gap, I + 1, true>}...};
  }(std::make_integer_sequence<int, kMaxProbes>{});
  return kKernels[probes - 1][2 * (form == Form::Gap) + moments];
}

}  // namespace hisisso
