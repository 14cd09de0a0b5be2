#pragma once

#include "codegen/program.hpp"

namespace kiln::codegen {

struct CodeField {
  std::string_view name;  ///< As in a definition, and in the compiler's messages.
  std::string Code::* text;
};

inline constexpr CodeField code_fields[] = {
    {"preamble", &Code::preamble},           {"loop_prep", &Code::loop_prep},
    {"operation", &Code::operation},         {"after_loop", &Code::after_loop},
    {"map_expr", &Code::map_expr},           {"reduce_expr", &Code::reduce_expr},
    {"post_map_expr", &Code::post_map_expr}, {"identity", &Code::identity},
    {"reduce_type", &Code::reduce_type}};

}  // namespace kiln::codegen
