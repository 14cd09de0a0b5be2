// Many checks of device code for the price of one compile.
#pragma once

#include "tests/support/engine.hpp"

namespace kiln::test {

struct Claims {
  Scalar x;  ///< The code sees it as `x`, of type `T`.
  std::string preamble;
  std::string setup;
  /// C++ expressions that must be true. They may use `IS(value, Type)` and `NEAR(value, other)`.
  std::vector<std::string> claims;
  std::vector<std::string> options;
};

/// Runs them on the engine's device, and has NVRTC compile them even if that is the CPU.
inline void check_claims(const Claims& given) {
  std::string operation = given.setup;
  for (std::size_t at = 0; at < given.claims.size(); ++at) {
    operation += "\nholds[" + std::to_string(at) + "] = " + given.claims[at] + ";";
  }
  const Kernel kernel = engine().elementwise({.name = "claims",
                                              .in_params = "T x",
                                              .out_params = "raw bool holds",
                                              .operation = operation,
                                              .preamble = given.preamble + R"(
    template <typename Left, typename Right> constexpr bool same = false;
    template <typename Value> const Value* address_for(const Value&);
    template <typename Value> constexpr bool same<const Value*, const Value*> = true;
    #define NEAR(value, ...) (abs((value) - (__VA_ARGS__)) < 1e-6 * abs(value))
    #define IS(value, ...) same<decltype(address_for(value)), const __VA_ARGS__*>)",
                                              .options = given.options});

  const Array holds = engine().zeros({std::ssize(given.claims)}, DType::boolean);
  kernel(given.x, holds, size(1));
  const std::vector<bool> results = holds.to_vector<bool>();
  for (std::size_t at = 0; at < results.size(); ++at) {
    INFO(given.claims[at]);
    CHECK(results[at]);
  }

  if (engine().device().is_gpu) return;
  const ArgumentSpec arguments[] = {{given.x.dtype()}, {DType::boolean, holds.shape()}};
  CallOptions options;
  options.size = 1;
  CHECK_NOTHROW(kernel.compile(kernel.plan(arguments, options, "sm_90").variant, "sm_90"));
}

}  // namespace kiln::test
