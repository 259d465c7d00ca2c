cmake_minimum_required(VERSION 3.20...4.4)
project(hisisso LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  set(all_levels baseline avx2 avx512)
else()
  set(all_levels baseline)
endif()
set(HISISSO_LEVELS "${all_levels}" CACHE STRING "Instruction sets to build the engine for")
option(HISISSO_PYTHON "Build the Python modules" ON)
option(HISISSO_BENCH "Build the benchmark executables" OFF)
option(HISISSO_WERROR "Treat warnings in our code as errors" OFF)
option(HISISSO_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

if(MSVC)
  add_compile_options(/W3 /bigobj /utf-8 $<$<BOOL:${HISISSO_WERROR}>:/WX>)
  set(flags_avx2 /arch:AVX2)
  set(flags_avx512 /arch:AVX512)
else()
  # Without contraction a formula has the same value wherever it is evaluated.
  # Vector types as template arguments lose an alignment attribute that we do not rely on.
  # A switch names every case, so that a new operator cannot fall into another's rule.
  add_compile_options(-Wall -Wextra -Wshadow -Wswitch-enum -Wno-ignored-attributes
                      -ffp-contract=off -fno-math-errno
                      $<$<BOOL:${HISISSO_WERROR}>:-Werror>)
  set(flags_avx2 -mavx2 -mfma)
  set(flags_avx512 ${flags_avx2} -mavx512f -mavx512dq -mavx512vl -mavx512bw)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 reports the deliberately undefined registers in its own AVX-512 header (bug 105593).
    list(APPEND flags_avx512 -Wno-uninitialized -Wno-maybe-uninitialized)
  endif()
endif()
if(HISISSO_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=address,undefined)
endif()

# OpenMP_ROOT may point to a runtime outside the system's paths, as on macOS.
find_package(OpenMP REQUIRED COMPONENTS CXX)

# Only this file is compiled with OpenMP, under which Clang refuses some of C++20's lambdas.
add_library(parallel STATIC cpp/support/parallel.cpp)
target_include_directories(parallel PUBLIC cpp)
target_link_libraries(parallel PRIVATE OpenMP::OpenMP_CXX)

# One library per level, never linked together: Eigen's inline functions would be merged.
file(GLOB engine_sources CONFIGURE_DEPENDS cpp/*/*.cpp)
list(FILTER engine_sources EXCLUDE REGEX "/cpp/(bindings|support)/")
foreach(level IN LISTS HISISSO_LEVELS)
  add_library(engine_${level} STATIC ${engine_sources})
  target_include_directories(engine_${level} PUBLIC cpp)
  target_include_directories(engine_${level} SYSTEM PUBLIC third_party/eigen)
  target_compile_definitions(engine_${level} PUBLIC EIGEN_DONT_PARALLELIZE EIGEN_FAST_MATH=0
                                                    EIGEN_USE_AVX512_GEMM_KERNELS=0)
  target_compile_options(engine_${level} PRIVATE ${flags_${level}})
  target_link_libraries(engine_${level} PUBLIC parallel)
endforeach()

if(HISISSO_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)

  # The bindings see no Eigen header, so one build of them serves every level.
  file(GLOB binding_sources CONFIGURE_DEPENDS cpp/bindings/bind_*.cpp)
  add_library(bindings OBJECT ${binding_sources})
  target_include_directories(bindings PUBLIC cpp)
  target_link_libraries(bindings PUBLIC pybind11::module pybind11::opt_size)

  pybind11_add_module(_cpu NO_EXTRAS cpp/bindings/cpu.cpp)
  target_link_libraries(_cpu PRIVATE parallel)
  install(TARGETS _cpu DESTINATION hisisso)
  foreach(level IN LISTS HISISSO_LEVELS)
    pybind11_add_module(_core_${level} NO_EXTRAS cpp/bindings/module.cpp)
    target_compile_definitions(_core_${level} PRIVATE HISISSO_MODULE=_core_${level})
    target_link_libraries(_core_${level} PRIVATE bindings engine_${level})
    install(TARGETS _core_${level} DESTINATION hisisso)
  endforeach()
endif()

if(HISISSO_BENCH)
  add_subdirectory(bench)
endif()
