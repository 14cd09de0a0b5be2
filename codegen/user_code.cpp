#include "codegen/user_code.hpp"

#include "codegen/code_fields.hpp"
#include "codegen/conditionals.hpp"
#include "codegen/dialect.hpp"

namespace kiln::codegen {

UserCode::UserCode(const Program& program, const Variant& variant) : code(program.code) {
  std::string macros;
  for (const std::string& macro : program.macros) macros += "#define " + macro + '\n';
  std::vector<std::string_view> texts = {macros};
  for (const auto& [name, text] : code_fields) texts.emplace_back(code.*text);
  std::vector<DType> dtypes;
  dtypes.reserve(variant.bindings.size());
  for (const Binding& binding : variant.bindings) dtypes.push_back(binding.dtype);

  prelude = dialect_prelude(texts, dtypes);
  if (!uses_half_types(texts, dtypes)) return;
  for (const auto& [name, text] : code_fields) code.*text = widen_conditionals(code.*text);
}

}  // namespace kiln::codegen
