#pragma once

#include <kiln/call.hpp>
#include <kiln/definition.hpp>
#include <kiln/plan.hpp>

#include <array>
#include <future>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace kiln {

namespace detail {
class KernelState;

template <typename Values>
concept HostValues =
    std::ranges::contiguous_range<Values> && Element<std::ranges::range_value_t<Values>>;
}  // namespace detail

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
  /// A `std::span` or another contiguous range stands for a host array of one axis.
  template <typename... Args>
  Array operator()(Args&&... args) const {
    return std::move(call<1>(args...)[0]);
  }

  /// The same, for the first `count` outputs: `auto [lo, hi] = min_max.call<2>(x)`.
  template <std::size_t count, typename... Args>
  std::array<Array, count> call(Args&&... args) const {
    std::array<Argument, sizeof...(Args)> arguments;
    std::size_t argument_count = 0;
    std::array<Array, (detail::HostValues<Args&> + ... + 0)> views;
    [[maybe_unused]] auto view = views.begin();
    CallOptions options;
    [[maybe_unused]] const auto take = [&]<typename Arg>(Arg& arg) {
      if constexpr (requires { arg.apply(options); }) {
        arg.apply(options);
      } else if constexpr (detail::HostValues<Arg&>) {
        arguments[argument_count++] = *view++ = Array::on_host(arg);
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

  /// Compiles and loads, on another thread, what a call with such arguments needs. The future holds
  /// any error, and waits for that thread when it is destroyed.
  [[nodiscard]] std::future<void> warm_up(std::vector<ArgumentSpec> arguments,
                                          const CallOptions& options = {}) const;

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
