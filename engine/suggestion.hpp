#pragma once

#include <span>
#include <string>
#include <string_view>

namespace kiln::detail {

/// What to say after refusing `word`: the choice that it most likely meant, or else all of them.
std::string suggest(std::string_view word, std::span<const std::string> choices);

}  // namespace kiln::detail
