// The engines that the suite runs on: the GPU if there is one, unless KILN_DEVICE says otherwise.
#pragma once

#include <kiln/kiln.hpp>

#include <numeric>
#include <vector>

#include "tests/support/catch.hpp"
#include "tests/support/engine_options.hpp"

namespace kiln::test {

/// Never destroyed, since the driver may be gone by the time statics are.
inline const Engine& engine() {
  static const auto* const shared = new Engine(shared_test_options());
  return *shared;
}

inline const Engine& general_engine() {
  static const auto* const shared = [] {
    EngineOptions options = shared_test_options();
    options.general_only = true;
    return new Engine(options);
  }();
  return *shared;
}

/// first, first + 1, ... in C order.
template <typename T>
Array counting(const Dims& shape, T first = 0) {
  std::vector<T> values(element_count(shape));
  std::iota(values.begin(), values.end(), first);
  return engine().upload(values, shape);
}

inline Kernel map_kernel(std::string in, std::string out, std::string operation,
                         std::string preamble = "") {
  return engine().elementwise({.name = "map",
                               .in_params = std::move(in),
                               .out_params = std::move(out),
                               .operation = std::move(operation),
                               .preamble = std::move(preamble)});
}

inline ReductionDefinition sum_definition() {
  return {.name = "sum",
          .in_params = "T x",
          .out_params = "T y",
          .map_expr = "x",
          .reduce_expr = "a + b",
          .post_map_expr = "y = a",
          .identity = "0"};
}

}  // namespace kiln::test
