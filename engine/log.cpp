#include "engine/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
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

class HostSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit HostSink(Log::Sink take) : sink_(std::move(take)) {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {  // NOLINT(*-identifier-naming)
    LogLevel level = LogLevel::debug;
    if (message.level == spdlog::level::info) level = LogLevel::info;
    if (message.level >= spdlog::level::warn) level = LogLevel::warn;
    sink_(level, {message.payload.data(), message.payload.size()});
  }
  void flush_() override {}  // NOLINT(*-identifier-naming)

  Log::Sink sink_;
};

spdlog::sink_ptr make_sink(Log::Sink sink) {
  if (sink) return std::make_shared<HostSink>(std::move(sink));
  return std::make_shared<spdlog::sinks::stderr_sink_mt>();
}

}  // namespace

Log::Log(std::string_view level, Sink sink)
    : logger_(std::make_shared<spdlog::logger>("kiln", make_sink(std::move(sink)))) {
  logger_->set_pattern("%n: %l: %v");
  logger_->set_level(parse_level(level));
}

void Log::warn(std::string_view message) const { logger_->log(spdlog::level::warn, message); }
void Log::info(std::string_view message) const { logger_->log(spdlog::level::info, message); }
void Log::debug(std::string_view message) const { logger_->log(spdlog::level::debug, message); }

}  // namespace kiln::detail
