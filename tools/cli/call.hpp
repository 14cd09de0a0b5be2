#pragma once

#include <kiln/kernel_file.hpp>
#include <kiln/raw.hpp>

#include "tools/cli/binding.hpp"

namespace kiln::cli {

/// A kernel of a kernel file, with an operand for each parameter. Making one needs no device.
struct Call {
  Call(const CallRequest& request, Purpose purpose);

  std::string name;
  KernelFile file;
  Engine engine;
  std::vector<Operand> operands;  ///< In the order of the parameters.

  // An elementwise kernel or a reduction,
  std::optional<Kernel> kernel;
  CallOptions options;
  // a ufunc or a fused function, whose results follow its inputs among the operands,
  std::optional<Function> function;
  // or else a raw kernel.
  std::optional<RawModule> module;
  RawLaunch raw_launch;

  std::vector<FunctionStep> steps;  ///< The kernels of any call but a raw one.
};

/// A call whose arrays are on the device. It refers to the call.
class LoadedCall {
 public:
  /// New outputs hold zeros, and new inputs what `make_input` gives.
  LoadedCall(const Call& call, const ArrayMaker& make_input);
  LoadedCall(const LoadedCall&) = delete;

  void launch();
  /// One for each operand. That of a scalar refers to nothing.
  const std::vector<Array>& arrays() const { return arrays_; }

 private:
  const Call& call_;
  std::optional<RawKernel> raw_kernel_;
  std::vector<Array> arrays_;
  std::vector<Argument> arguments_;
  std::vector<Term> terms_;
  std::vector<RawArgument> raw_arguments_;
};

}  // namespace kiln::cli
