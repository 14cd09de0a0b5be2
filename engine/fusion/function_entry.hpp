#pragma once

#include <kiln/function.hpp>
#include <kiln/kernel_file.hpp>

namespace kiln::detail {

/// The kernels that calls of a ufunc or a fused function launch, for the types that its entry
/// lists. Throws a value error if the entry's keys do not fit it, or its expression does not trace.
std::vector<KernelEntry> kernels_of_function(const KernelEntry& entry, const Engine& engine,
                                             const std::string& arch);

}  // namespace kiln::detail
