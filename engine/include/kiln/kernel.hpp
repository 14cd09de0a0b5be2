#pragma once

#include <kiln/call.hpp>
#include <kiln/definition.hpp>
#include <kiln/plan.hpp>

#include <array>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace kiln {

namespace detail {
class KernelState;
}

struct ParameterInfo {
  std::string name;
  std::string type;  ///< A one-letter placeholder or a dtype's name.
  bool is_output = false;
  bool is_written = false;  ///< An output, or a C pointer that is not const.
  bool is_raw = false;      ///< Indexed by the kernel's own code: `raw`, or a C pointer.
  bool is_scalar = false;   ///< Can only be a scalar.
};

/// An elementwise kernel or a reduction, made by an Engine. It compiles each variant on first use.
/// Copies share what was compiled, and any number of threads may call it at once.
class KILN_API Kernel {
 public:
  /// Takes the inputs, then every output or none, with settings anywhere. Returns the first output.
  template <typename... Args>
  Array operator()(const Args&... args) const {
    return call<1>(args...)[0];
  }

  /// The same, for the first `count` outputs: `auto [lo, hi] = min_max.call<2>(x)`.
  template <std::size_t count, typename... Args>
  std::array<Array, count> call(const Args&... args) const {
    std::array<Argument, sizeof...(Args)> arguments;
    std::size_t argument_count = 0;
    CallOptions options;
    [[maybe_unused]] const auto take = [&](const auto& arg) {
      if constexpr (requires { arg.apply(options); }) {
        arg.apply(options);
      } else {
        arguments[argument_count++] = arg;
      }
    };
    (take(args), ...);
    std::array<Array, count> outputs;
    launch_for(outputs, {arguments.data(), argument_count}, options);
    return outputs;
  }

  /// Queues the kernel, and returns the outputs that it created because none were passed. If every
  /// array is in host memory, the call goes through the device and the results come back.
  std::vector<Array> launch(std::span<const Argument> arguments, const CallOptions& options) const;

  const std::string& name() const;
  const Definition& definition() const;
  /// The inputs, then the outputs.
  const std::vector<ParameterInfo>& parameters() const;

  /// What a call would launch on `arch` ("sm_90", "cpu"), or on the engine's device if it is empty.
  Plan plan(std::span<const ArgumentSpec> arguments, const CallOptions& options,
            std::string_view arch = {}) const;
  /// The generated source of a Plan's variant.
  std::string source(std::string_view variant) const;
  /// Compiles a Plan's variant, or finds it in the cache. With `arch` given it needs no GPU.
  CompiledVariant compile(std::string_view variant, std::string_view arch = {}) const;

 private:
  friend detail::Access;
  explicit Kernel(std::shared_ptr<detail::KernelState> state) : state_(std::move(state)) {}

  void launch_for(std::span<Array> outputs, std::span<const Argument> arguments,
                  const CallOptions& options) const;

  std::shared_ptr<detail::KernelState> state_;
};

}  // namespace kiln
