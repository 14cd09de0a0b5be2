#include "engine/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "core/fail.hpp"

namespace kiln::detail {
namespace {

spdlog::level::level_enum parse_level(std::string_view name) {
  // spdlog reads an unknown name as "off", which would let a typing mistake hide every warning.
  const auto level = spdlog::level::from_str(std::string(name));
  if (level == spdlog::level::off && name != "off") {
    fail(ErrorKind::value,
         "KILN_LOG: '{}' is no log level; use trace, debug, info, warn, error or off", name);
  }
  return level;
}

}  // namespace

Log::Log(std::string_view level)
    : logger_(std::make_shared<spdlog::logger>("kiln",
                                               std::make_shared<spdlog::sinks::stderr_sink_mt>())) {
  logger_->set_pattern("%n: %l: %v");
  logger_->set_level(parse_level(level));
}

void Log::warn(std::string_view message) const { logger_->log(spdlog::level::warn, message); }
void Log::info(std::string_view message) const { logger_->log(spdlog::level::info, message); }
void Log::debug(std::string_view message) const { logger_->log(spdlog::level::debug, message); }

}  // namespace kiln::detail
