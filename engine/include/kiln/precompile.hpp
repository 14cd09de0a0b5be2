// Compiling ahead of time, with no GPU.
#pragma once

#include <kiln/kernel_file.hpp>
#include <kiln/options.hpp>

#include <cstddef>
#include <functional>
#include <span>

namespace kiln {

struct PrecompileOptions {
  /// As "sm_90" or "cpu"; by default, that of the engine's device.
  std::vector<std::string> archs{};
  /// A file to write, unless something fails. The disk cache is filled either way.
  std::optional<std::filesystem::path> bundle{};
  unsigned jobs = 0;  ///< Compiles at once; by default, one for each core.
  /// Compiles in forked processes, which a caller with no other threads can allow. NVRTC runs a
  /// part of each compile under one lock, so threads alone gain little beyond four cores.
  bool may_fork = false;
  /// Called as variants are finished, by one thread at a time.
  std::function<void(std::size_t done, std::size_t total)> on_progress{};
};

struct PrecompileReport {
  std::size_t variants = 0;  ///< Counted once for each architecture.
  std::size_t compiled = 0;  ///< Those that the cache did not hold yet.
  /// One message for each kernel that failed, in the order of the kernels.
  std::vector<std::string> failures;
};

/// Builds the general and the common tuned variants of each listed signature, the variants listed
/// by name, and Kiln's own copy and fill kernels. Bundles among the engine's options lend the
/// headers that they carry.
KILN_API PrecompileReport precompile(std::span<const KernelEntry> kernels,
                                     const PrecompileOptions& options, EngineOptions engine = {});

}  // namespace kiln
