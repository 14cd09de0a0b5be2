#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

enum class LogLevel : std::uint8_t { debug, info, warn };

/// The host's source of device memory. Both calls are in the order of the CUstream `stream`, as
/// cudaMallocAsync and cudaFreeAsync are, and may come from any thread.
struct Allocator {
  /// Returns memory aligned to 16 bytes or more, or null if there is none left.
  std::function<void*(std::size_t bytes, std::uintptr_t stream)> allocate{};
  std::function<void(void* memory, std::size_t bytes, std::uintptr_t stream)> free{};
};

/// A field left unset takes the environment variable named beside it, and then its default.
struct EngineOptions {
  /// KILN_DEVICE: "cuda", "cuda:N", "cpu", or "auto" (default) for the first GPU if there is one.
  std::optional<std::string> device{};
  /// KILN_CACHE_DIR: by default $XDG_CACHE_HOME/kiln, else ~/.cache/kiln.
  std::optional<std::filesystem::path> cache_dir{};
  /// KILN_CACHE_MAX_SIZE: bytes (the variable also takes K, M and G); by default 1G.
  std::optional<std::uint64_t> cache_max_size{};
  /// KILN_BUNDLES: bundle files, which the variable separates by colons.
  std::optional<std::vector<std::filesystem::path>> bundles{};
  /// More bundles, whose bytes must outlive the engine, as those of kiln_add_bundle() in CMake do.
  std::vector<std::string_view> embedded_bundles{};
  /// KILN_COMPILE=never makes this false: code that no bundle or cache holds is then an error.
  std::optional<bool> may_compile{};
  /// KILN_RECORD: a kernel file, to which each variant that runs is added.
  std::optional<std::filesystem::path> record{};
  /// KILN_NVRTC: the path of NVRTC's library.
  std::optional<std::string> nvrtc{};
  /// KILN_CXX: the C++ compiler of the CPU device.
  std::optional<std::string> cxx{};
  /// KILN_LOG: "trace", "debug", "info", "warn" (default), "error" or "off".
  std::optional<std::string> log_level{};
  /// KILN_SCHEDULES=general: runs only the general variants, to rule out the tuned ones.
  std::optional<bool> general_only{};
  /// KILN_MEMORY_LIMIT: the most device memory that arrays and staging may hold at once, in bytes
  /// (the variable also takes K, M and G); by default 0, for no limit.
  std::optional<std::uint64_t> memory_limit{};
  /// KILN_COPY_THREADS: the most threads that move a large host array; by default one for each core
  /// that the process may use, up to 16.
  std::optional<int> copy_threads{};
  /// KILN_CHECK_BOUNDS=1: a call waits for its kernel, and throws if it indexed outside a `raw`
  /// array.
  std::optional<bool> check_bounds{};

  /// The host's CUcontext, which must outlive the engine and its arrays, and which decides the
  /// device. By default Kiln shares the primary context with the CUDA runtime.
  std::uintptr_t context = 0;
  /// Replaces Kiln's own pool.
  std::optional<Allocator> allocator{};
  /// Takes the messages that `log_level` lets through, one at a time, in place of stderr.
  std::function<void(LogLevel level, std::string_view message)> log_sink{};

  /// Runs each step that may block for long: compiling, and waiting for the device. A language
  /// binding releases its interpreter's lock here.
  std::function<void(const std::function<void()>& step)> run_blocking{};
};

}  // namespace kiln
