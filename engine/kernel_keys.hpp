// The keys of each kind of kernel in a kernel file, for reading and for writing.
#pragma once

#include <cstdint>
#include <variant>

namespace kiln::detail {

enum Need : std::uint8_t { optional, required };

/// Visits the members that the kind has. Those that several kinds share have one name in all.
template <typename D, typename Visit>
  requires requires(D d) { d.options; }
void visit_keys(D& d, Visit visit) {
  if constexpr (requires { d.in_params; }) {
    visit("in_params", d.in_params, required);
    visit("out_params", d.out_params, required);
  }
  if constexpr (requires { d.arguments; }) {
    visit("arguments", d.arguments, requires { d.dtype_out; } ? optional : required);
  }
  if constexpr (requires { d.operation; }) {
    visit("operation", d.operation, required);
    visit("loop_prep", d.loop_prep, optional);
    visit("after_loop", d.after_loop, optional);
  } else if constexpr (requires { d.identity; }) {
    visit("map_expr", d.map_expr, required);
    visit("reduce_expr", d.reduce_expr, required);
    visit("post_map_expr", d.post_map_expr, required);
    visit("identity", d.identity, optional);
    visit("reduce_type", d.reduce_type, optional);
  } else if constexpr (requires { d.neutral; }) {
    visit("dtype_out", d.dtype_out, required);
    visit("neutral", d.neutral, required);
    visit("reduce_expr", d.reduce_expr, required);
    visit("map_expr", d.map_expr, optional);
  } else {
    visit("code", d.code, required);
    visit("name_expressions", d.name_expressions, optional);
  }
  if constexpr (requires { d.preamble; }) visit("preamble", d.preamble, optional);
  visit("options", d.options, optional);
}

template <typename D, typename Visit>
void visit_keys(D& d, Visit visit) {
  if constexpr (requires { d.loops; }) {
    visit("loops", d.loops, required);
    visit("operation", d.operation, optional);
    visit("preamble", d.preamble, optional);
  } else {
    visit("in_params", d.in_params, required);
    visit("expression", d.expression, required);
  }
}

template <typename Any, typename Visit>
void visit_definition(Any& definition, Visit visit) {
  std::visit(
      [&](auto& form) {
        if constexpr (requires { form.index(); }) {
          std::visit(visit, form);
        } else {
          visit(form);
        }
      },
      definition);
}

}  // namespace kiln::detail
