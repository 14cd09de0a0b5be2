#pragma once

#include "engine/fusion/function_state.hpp"

namespace kiln::detail {

/// How a ufunc's inputs are treated before a loop is chosen.
enum class Promotion : std::uint8_t {
  usual,
  arithmetic,  ///< Weak inputs alone give a weak result, as Python's own operators do.
  comparison,  ///< A weak integer need not fit an integer array's dtype.
  logical,     ///< Only the truth of each input counts.
  selection,   ///< Only the truth of the first input counts.
};

/// `types` is as "ff->f".
Loop parse_loop(const std::string& name, std::string_view types);

std::shared_ptr<FunctionState> make_ufunc(std::vector<Loop> loops, Promotion promotion);

}  // namespace kiln::detail
