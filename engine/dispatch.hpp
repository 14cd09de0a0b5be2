#pragma once

#include <kiln/kernel.hpp>

#include "codegen/program.hpp"

namespace kiln::detail {

/// As Scalar::to, with errors that name the kernel and the argument.
Scalar convert_argument(const codegen::Program& program, int parameter, const Scalar& value,
                        DType dtype);

/// Runs one call of a kernel, as Kernel::launch describes it.
std::vector<Array> dispatch(KernelState& kernel, std::span<const Argument> arguments,
                            const CallOptions& options);

}  // namespace kiln::detail
