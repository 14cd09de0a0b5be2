#pragma once

#include "engine/fusion/function_state.hpp"

namespace kiln::detail {

using FunctionStates = std::vector<std::shared_ptr<FunctionState>>;

FunctionStates builtin_ufuncs();
FunctionStates builtin_reductions();

}  // namespace kiln::detail
