// Kernels written as whole CUDA source, and launched with a grid and a block of the caller's.
#pragma once

#include <kiln/call.hpp>
#include <kiln/definition.hpp>
#include <kiln/kernel.hpp>

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace kiln {

namespace detail {
class RawKernelState;
class RawModuleState;
}  // namespace detail

/// One argument of a raw kernel. It refers to an array or to bytes, and so lives no longer than the
/// call.
class RawArgument {
 public:
  using Bytes = std::span<const std::byte>;
  using Value = std::variant<const void*, const Array*, Scalar, Bytes>;

  /// A null pointer.
  RawArgument() = default;
  RawArgument(std::nullptr_t) {}
  /// An address on the device.
  RawArgument(const void* address) : value_(address) {}
  /// A device array, for a pointer or a `CArray`. A host array of one element is that value.
  RawArgument(const Array& array) : value_(&array) {}
  /// Converted to the parameter's type. For a pointer, a 64-bit integer is an address.
  RawArgument(const Scalar& scalar) : value_(scalar) {}
  template <Element T>
  RawArgument(T value) : value_(Scalar(value)) {}
  /// Copied as they are, into a parameter of exactly that size.
  explicit RawArgument(Bytes bytes) : value_(bytes) {}

  const Value& value() const { return value_; }

 private:
  Value value_;
};

/// Passes a struct, laid out as the kernel declares it.
template <typename T>
  requires std::is_trivially_copyable_v<T>
RawArgument by_value(const T& value) {
  return RawArgument(std::as_bytes(std::span<const T>(&value, 1)));
}

/// A zero in the grid or the block counts as one.
struct RawLaunch {
  Dim3 grid{};
  Dim3 block{};
  unsigned shared_bytes = 0;       ///< Dynamic shared memory, which may pass 48 KB.
  const Stream* stream = nullptr;  ///< The legacy default stream if null.
};

/// Dynamic shared memory, among the arguments of a call to a raw kernel.
inline Setting<&RawLaunch::shared_bytes, unsigned> shared_bytes(unsigned bytes) { return {bytes}; }

class RawModule;

/// One `__global__` function. Its arguments are checked against the compiled signature. Copies
/// share what was compiled, and any number of threads may call it at once.
class KILN_API RawKernel {
 public:
  /// Takes the kernel's arguments, with `kiln::shared_bytes(n)` and `kiln::on(stream)` anywhere.
  template <typename... Args>
  void operator()(Dim3 grid, Dim3 block, const Args&... args) const {
    std::array<RawArgument, sizeof...(Args)> arguments;
    std::size_t argument_count = 0;
    RawLaunch settings{grid, block};
    [[maybe_unused]] const auto take = [&]<typename Arg>(const Arg& arg) {
      if constexpr (std::same_as<Arg, decltype(shared_bytes(0))>) {
        settings.shared_bytes = arg.value;
      } else if constexpr (std::same_as<Arg, Setting<&CallOptions::stream, const Stream*>>) {
        settings.stream = arg.value;
      } else {
        arguments[argument_count++] = arg;
      }
    };
    (take(args), ...);
    launch(settings, {arguments.data(), argument_count});
  }

  /// Queues the kernel. The first launch compiles and loads it.
  void launch(const RawLaunch& settings, std::span<const RawArgument> arguments) const;

  const std::string& name() const;
  RawModule module() const;

 private:
  friend detail::Access;
  explicit RawKernel(std::shared_ptr<detail::RawKernelState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::RawKernelState> state_;
};

/// Source or a binary, made by an Engine, whose kernels share its `__device__` variables. It is
/// compiled and loaded on first use. Copies refer to the same module.
class KILN_API RawModule {
 public:
  /// An `extern "C"` kernel, or one of the name expressions. Throws a device error if there is
  /// none.
  RawKernel function(std::string_view name) const;

  /// A `__device__` or `__constant__` variable, as an array of one axis that keeps the module
  /// loaded.
  Array global(std::string_view name, DType dtype = DType::uint8) const;

  /// Compiles for `arch` ("sm_90", "cpu"), which needs no GPU, or else for the engine's device.
  CompiledVariant compile(std::string_view arch = {}) const;
  /// What `compile` gives the compiler: the code, then a table of its kernels' parameters.
  std::string source(std::string_view arch = {}) const;

  /// The `name` and `is_written` of a kernel's parameters, read from the code with no compiler.
  /// Empty unless they are declared plainly.
  std::vector<ParameterInfo> declared_parameters(std::string_view function) const;

  /// Empty for a module loaded from a binary.
  const RawDefinition& definition() const;

 private:
  friend detail::Access;
  explicit RawModule(std::shared_ptr<detail::RawModuleState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::RawModuleState> state_;
};

}  // namespace kiln
