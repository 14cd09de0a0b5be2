#include "engine/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <limits>

#include "core/fail.hpp"
#include "engine/usable_cores.hpp"
#include "runtime/toolchain.hpp"

namespace kiln::detail {
namespace {

namespace fs = std::filesystem;

/// A variable set to nothing counts as unset, as shell scripts expect.
std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

std::string choose(const std::optional<std::string>& option, const char* name,
                   const char* fallback) {
  return option ? *option : variable(name).value_or(fallback);
}

std::optional<std::uint64_t> parse_count(std::string_view digits) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), count);
  return error == std::errc{} && end == digits.end() ? std::optional(count) : std::nullopt;
}

DeviceChoice parse_device(std::string_view text) {
  using enum DeviceChoice::Kind;
  if (text == "auto") return {automatic};
  if (text == "cpu") return {cpu};
  if (text == "cuda") return {cuda};
  if (constexpr std::string_view prefix = "cuda:"; text.starts_with(prefix)) {
    const auto ordinal = parse_count(text.substr(prefix.size()));
    if (ordinal && *ordinal <= std::numeric_limits<int>::max()) {
      return {cuda, static_cast<int>(*ordinal)};
    }
  }
  fail(ErrorKind::value, "KILN_DEVICE: '{}' is no device; use auto, cuda, cuda:N or cpu", text);
}

std::uint64_t choose_size(std::optional<std::uint64_t> option, const char* name,
                          const char* fallback) {
  if (option) return *option;
  const std::string text = variable(name).value_or(fallback);
  const std::size_t unit = std::string_view("KkMmGg").find(text.back());
  const bool has_unit = unit != std::string_view::npos;
  const std::size_t shift = has_unit ? 10 * (unit / 2 + 1) : 0;
  const auto count = parse_count(text.substr(0, text.size() - (has_unit ? 1 : 0)));
  if (!count || *count > std::numeric_limits<std::uint64_t>::max() >> shift) {
    fail(ErrorKind::value,
         "{}: '{}' is no size; give whole bytes, or a whole number with K, M or G", name, text);
  }
  return *count << shift;
}

int choose_copy_threads(std::optional<int> option) {
  const auto text = option ? std::to_string(*option) : variable("KILN_COPY_THREADS");
  // With two, one copies while the other waits for the bus.
  if (!text) return std::clamp(static_cast<int>(usable_cores()), 2, max_copy_threads);
  const std::uint64_t count = parse_count(*text).value_or(0);
  if (count < 1 || count > max_copy_threads) {
    fail(ErrorKind::value, "KILN_COPY_THREADS: '{}' is not a number from 1 to {}", *text,
         max_copy_threads);
  }
  return static_cast<int>(count);
}

fs::path default_cache_dir() {
  if (const auto folder = variable("KILN_CACHE_DIR")) return *folder;
  // The XDG specification has a relative path ignored.
  if (const auto xdg = variable("XDG_CACHE_HOME"); xdg && xdg->starts_with('/')) {
    return fs::path(*xdg) / "kiln";
  }
  if (const auto home = variable("HOME")) return fs::path(*home) / ".cache/kiln";
  return {};
}

/// Keeps a path's meaning if the host changes its working directory later.
fs::path anchored(const fs::path& path) {
  std::error_code ignored;
  return fs::absolute(path, ignored);
}

/// Whether the variable has the value `unusual`, of the two that it may have.
bool is_switched(const char* name, const char* usual, std::string_view unusual) {
  const std::string value = variable(name).value_or(usual);
  if (value != usual && value != unusual) {
    fail(ErrorKind::value, "{}: '{}' is neither {} nor {}", name, value, usual, unusual);
  }
  return value == unusual;
}

}  // namespace

Settings resolve(EngineOptions options) {
  if (!options.run_blocking) options.run_blocking = [](const auto& step) { step(); };
  if (options.allocator && !(options.allocator->allocate && options.allocator->free)) {
    fail(ErrorKind::value, "an allocator needs both of its functions");
  }
  return {
      .device = parse_device(choose(options.device, "KILN_DEVICE", "auto")),
      .cache_dir = anchored(options.cache_dir ? *options.cache_dir : default_cache_dir()),
      .cache_max_size = choose_size(options.cache_max_size, "KILN_CACHE_MAX_SIZE", "1G"),
      .bundles = options.bundles ? *options.bundles : runtime::folders_in("KILN_BUNDLES"),
      .embedded_bundles = std::move(options.embedded_bundles),
      .may_compile = options.may_compile ? *options.may_compile
                                         : !is_switched("KILN_COMPILE", "auto", "never"),
      .record = anchored(options.record.value_or(variable("KILN_RECORD").value_or(""))),
      .nvrtc = choose(options.nvrtc, "KILN_NVRTC", ""),
      .cxx = choose(options.cxx, "KILN_CXX", ""),
      .log = Log(choose(options.log_level, "KILN_LOG", "warn"), std::move(options.log_sink)),
      .general_only = options.general_only ? *options.general_only
                                           : is_switched("KILN_SCHEDULES", "auto", "general"),
      .memory_limit = choose_size(options.memory_limit, "KILN_MEMORY_LIMIT", "0"),
      .copy_threads = choose_copy_threads(options.copy_threads),
      .check_bounds =
          options.check_bounds ? *options.check_bounds : is_switched("KILN_CHECK_BOUNDS", "0", "1"),
      .context = options.context,
      .allocator = std::move(options.allocator),
      .run_blocking = std::move(options.run_blocking),
  };
}

}  // namespace kiln::detail
