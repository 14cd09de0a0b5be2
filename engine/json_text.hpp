// Between JSON and the text of a kernel file. Failures say what is wrong, but not in which file.
#pragma once

#include <nlohmann/json.hpp>

#include "core/fail.hpp"

namespace kiln::detail {

using Json = nlohmann::ordered_json;

/// Takes comments, and refuses a key that is given twice.
Json parse_json(std::string_view text);

std::string dump(const Json& root);

/// Runs `step`, and says in its failure where it was.
template <typename Step>
auto within(std::string_view place, Step step) {
  try {
    return step();
  } catch (const Error& error) {
    fail(ErrorKind::file, "{}: {}", place, error.what());
  }
}

}  // namespace kiln::detail
