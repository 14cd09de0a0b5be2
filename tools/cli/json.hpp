#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace kiln::cli {

using Json = nlohmann::ordered_json;

/// Paths and users' code need not be UTF-8, so stray bytes are replaced.
inline void print_json(const Json& json) {
  fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace kiln::cli
