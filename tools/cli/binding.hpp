// Matches the operands of a command line to a kernel's parameters.
#pragma once

#include <kiln/function.hpp>
#include <kiln/kernel_file.hpp>

#include "tools/cli/commands.hpp"
#include "tools/cli/operand.hpp"

namespace kiln::cli {

enum class Purpose : std::uint8_t {
  run,
  bench,    ///< Inputs that were left out are invented.
  inspect,  ///< The same, and a raw kernel needs no operands at all.
};

/// One operand for each parameter. Outputs that were left out are new arrays.
std::vector<Operand> bind_operands(const Kernel& kernel, const KernelEntry& entry,
                                   const CallRequest& request, Purpose purpose);

/// One operand for each input.
std::vector<Operand> bind_operands(const Function& function, const KernelEntry& entry,
                                   const CallRequest& request, Purpose purpose);

/// Where the code does not declare the parameters plainly, the order given is taken as theirs.
std::vector<Operand> bind_operands(const RawModule& module, const CallRequest& request);

}  // namespace kiln::cli
