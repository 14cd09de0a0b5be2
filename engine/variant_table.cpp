#include "engine/variant_table.hpp"

#include "codegen/emit.hpp"
#include "core/fail.hpp"

namespace kiln::detail {
namespace {

/// Everything that the program's source depends on, besides the variant.
std::vector<std::string> strings_of(const codegen::Program& program) {
  std::string parameters = program.is_pointer_form ? "pointers:" : "arrays:";
  for (const codegen::Parameter& parameter : program.parameters) {
    parameters += static_cast<char>('0' + static_cast<int>(parameter.passing));
    parameters += parameter.is_output ? " out " : " in ";
    parameters +=
        (parameter.is_written ? "" : "const ") + parameter.type + ' ' + parameter.name + ',';
  }
  const codegen::Code& code = program.code;
  std::vector<std::string> strings{program.name,   parameters,       code.preamble,
                                   code.loop_prep, code.operation,   code.after_loop,
                                   code.map_expr,  code.reduce_expr, code.post_map_expr,
                                   code.identity,  code.reduce_type};
  strings.insert(strings.end(), program.macros.begin(), program.macros.end());
  return strings;
}

}  // namespace

runtime::FunctionHandle VariantTable::function(const codegen::Variant& variant) {
  std::string name = codegen::to_string(variant);
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = loaded_.find(name); found != loaded_.end())
      return found->second.function;
  }
  const runtime::Target target = engine_.device().properties().target;
  std::shared_ptr<runtime::Module> module;
  engine_.settings().run_blocking([&] { module = engine_.modules().load(build(variant, target)); });
  const std::optional<runtime::FunctionHandle> entry =
      module->function(codegen::entry_name(program_));
  if (!entry) fail(ErrorKind::compile, "{}: the compiled code has no kernel", program_.name);

  const std::scoped_lock lock(mutex_);
  return loaded_.try_emplace(std::move(name), std::move(module), *entry).first->second.function;
}

std::shared_ptr<const runtime::Binary> VariantTable::build(const codegen::Variant& variant,
                                                           runtime::Target target) const {
  const auto emit = [&] {
    return runtime::Source{.name = program_.name + ".cu",
                           .text = codegen::emit(program_, variant),
                           .options = program_.options,
                           .kernels = {codegen::entry_name(program_)}};
  };
  return engine_.builder().build({.kernel_name = program_.name,
                                  .definition = strings_of(program_),
                                  .options = program_.options,
                                  .variant = codegen::to_string(variant),
                                  .emit = emit},
                                 target);
}

}  // namespace kiln::detail
