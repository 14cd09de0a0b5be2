#pragma once

#include <kiln/options.hpp>

#include <memory>
#include <string_view>

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming): spdlog's name.
}

namespace kiln::detail {

/// Messages to stderr, or to the host's sink. Copies share one logger, which is Kiln's own: a host
/// that uses spdlog keeps its registry and its settings to itself.
class Log {
 public:
  using Sink = std::function<void(LogLevel, std::string_view)>;

  /// `level` is one of spdlog's names. Throws a value error for any other.
  explicit Log(std::string_view level = "warn", Sink sink = {});

  void warn(std::string_view message) const;
  void info(std::string_view message) const;
  void debug(std::string_view message) const;

 private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace kiln::detail
