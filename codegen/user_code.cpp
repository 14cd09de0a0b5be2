#include "codegen/user_code.hpp"

#include "codegen/conditionals.hpp"
#include "codegen/dialect.hpp"

namespace kiln::codegen {

UserCode::UserCode(const Program& program, const Variant& variant) : code(program.code) {
  const std::initializer_list<std::string*> strings = {
      &code.preamble,    &code.loop_prep,     &code.operation, &code.after_loop, &code.map_expr,
      &code.reduce_expr, &code.post_map_expr, &code.identity,  &code.reduce_type};
  std::string macros;
  for (const std::string& macro : program.macros) macros += "#define " + macro + '\n';
  std::vector<std::string_view> texts = {macros};
  for (const std::string* text : strings) texts.emplace_back(*text);
  std::vector<DType> dtypes;
  dtypes.reserve(variant.bindings.size());
  for (const Binding& binding : variant.bindings) dtypes.push_back(binding.dtype);

  prelude = dialect_prelude(texts, dtypes);
  if (!uses_half_types(texts, dtypes)) return;
  for (std::string* text : strings) *text = widen_conditionals(*text);
}

}  // namespace kiln::codegen
