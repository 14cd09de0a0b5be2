// Writing kernel files. Reading them is public: see <kiln/kernel_file.hpp>.
#pragma once

#include <kiln/kernel_file.hpp>

#include <span>

namespace kiln::detail {

/// A kernel file that reads back as these kernels.
std::string to_json(std::span<const KernelEntry> kernels);

/// The kernel file `json`, which may be empty, with `variant` listed for the kernel. An empty
/// variant only makes sure that the kernel is there. Throws a file error, which names `file`,
/// rather than lose anything that the file holds.
std::string with_variant(std::string_view json, const std::string& file, const KernelEntry& kernel,
                         std::string_view variant);

}  // namespace kiln::detail
