#pragma once

#include <kiln/options.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "engine/log.hpp"

namespace kiln::detail {

inline constexpr int max_copy_threads = 16;

struct DeviceChoice {
  enum class Kind : std::uint8_t { automatic, cuda, cpu };

  Kind kind = Kind::automatic;
  int ordinal = 0;
};

/// EngineOptions with the environment and the defaults applied.
struct Settings {
  DeviceChoice device;
  std::filesystem::path cache_dir;  ///< Absolute; empty if the user has no home to hold it.
  std::uint64_t cache_max_size = 0;
  std::vector<std::filesystem::path> bundles;
  std::vector<std::string_view> embedded_bundles;
  bool may_compile = true;
  std::filesystem::path record;  ///< Absolute; empty to record nothing.
  std::string nvrtc;             ///< Empty to search for it.
  std::string cxx;               ///< Empty to search for it.
  Log log;
  bool general_only = false;
  std::uint64_t memory_limit = 0;  ///< 0 for none.
  int copy_threads = 1;
  bool check_bounds = false;
  std::uintptr_t context = 0;
  std::optional<Allocator> allocator;
  std::function<void(const std::function<void()>& step)> run_blocking;  ///< Never empty.
};

/// Throws a value error that names the setting, if one makes no sense.
Settings resolve(EngineOptions options);

}  // namespace kiln::detail
