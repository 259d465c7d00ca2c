#include "bindings/common.hpp"

// The extra macro expands the module's name, which differs by instruction set.
#define DEFINE_MODULE(name, variable) PYBIND11_MODULE(name, variable)

DEFINE_MODULE(HISISSO_MODULE, module) {
  using namespace hisisso::bindings;
  bind_expressions(module);
  bind_expansion(module);
  bind_search(module);
  bind_classes(module);
  bind_genetic(module);
  bind_growth(module);
}
