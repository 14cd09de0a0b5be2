#include "engine/variant_table.hpp"

#include <algorithm>

#include "codegen/code_fields.hpp"
#include "codegen/emit.hpp"
#include "codegen/schedule.hpp"
#include "codegen/usage.hpp"
#include "core/fail.hpp"
#include "engine/bounds_check.hpp"
#include "engine/signatures.hpp"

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
  std::vector<std::string> strings{program.name, parameters};
  for (const auto& [name, text] : codegen::code_fields) strings.push_back(program.code.*text);
  strings.insert(strings.end(), program.macros.begin(), program.macros.end());
  return strings;
}

}  // namespace

codegen::Program lower_with_headers(EngineState& engine, const Definition& definition) {
  codegen::Program program = codegen::lower(definition);
  if (program.options.empty() &&
      !std::ranges::binary_search(program.usage.identifiers, "include")) {
    return program;
  }
  const UserHeaders headers = engine.builder().headers_of(
      {.kernel_name = program.name, .definition = strings_of(program), .options = program.options});
  std::string text;
  for (const auto& [path, file] : headers.files()) text += file + '\n';
  if (!text.empty() || !headers.is_complete()) {
    codegen::heed_headers(program, text, headers.is_complete());
  }
  return program;
}

std::optional<LoadedLaunch> VariantTable::load(const codegen::BoundCall& call,
                                               const LoopOptions& loop,
                                               codegen::PlanOptions options) {
  std::optional<codegen::Launch> launch = codegen::plan_launch(program_, call, loop, options);
  if (!launch) return std::nullopt;
  try {
    const LoadedFunction tuned = function(launch->variant);
    record(launch->variant);
    if (tuned.resident_blocks && *tuned.resident_blocks != options.resident_blocks) {
      options.resident_blocks = *tuned.resident_blocks;
      launch = codegen::plan_launch(program_, call, loop, options);
    }
    return LoadedLaunch{*std::move(launch), tuned};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unavailable) throw;
    std::optional<LoadedLaunch> general = load_general(call, loop, options);
    if (!general) throw;
    engine_.settings().log.info(fmt::format("running the general variant. {}", error.what()));
    record(launch->variant);
    return general;
  }
}

/// Tries the scalars as they were passed, and then as arrays, the form that every bundle holds.
std::optional<LoadedLaunch> VariantTable::load_general(codegen::BoundCall call,
                                                       const LoopOptions& loop,
                                                       codegen::PlanOptions options) {
  options.general = true;
  std::vector<int> in_memory;
  const auto attempt = [&]() -> std::optional<LoadedLaunch> {
    try {
      codegen::Launch launch = *codegen::plan_launch(program_, call, loop, options);
      const LoadedFunction general = function(launch.variant);
      return LoadedLaunch{std::move(launch), general, in_memory};
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unavailable) throw;
      return std::nullopt;
    }
  };
  if (auto loaded = attempt()) return loaded;
  for (int at = 0; at < program_.input_count; ++at) {
    if (!call.operands[at].is_scalar || !takes_either_form(program_, at)) continue;
    call.operands[at] = {.dtype = call.operands[at].dtype};
    in_memory.push_back(at);
  }
  return in_memory.empty() ? std::nullopt : attempt();
}

void VariantTable::record(const codegen::Variant& variant) {
  if (!engine_.recorder().is_on()) return;
  const std::string name = codegen::to_string(variant);
  if (const std::scoped_lock lock(mutex_); !recorded_.insert(name).second) return;
  engine_.settings().run_blocking(
      [&] { engine_.recorder().record({program_.name, definition_}, name); });
}

LoadedFunction VariantTable::function(const codegen::Variant& variant) {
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
  const auto fault =
      engine_.settings().check_bounds ? module->global(bounds_fault_variable) : std::nullopt;
  LoadedFunction loaded{*entry, fault ? fault->address : nullptr};
  if (variant.blocking.may_split()) {
    loaded.resident_blocks = module->resident_blocks(*entry, codegen::block_threads);
  }

  const std::scoped_lock lock(mutex_);
  return loaded_.try_emplace(std::move(name), std::move(module), loaded).first->second.function;
}

std::shared_ptr<const runtime::Binary> VariantTable::build(const codegen::Variant& variant,
                                                           runtime::Target target) const {
  std::vector<std::string> options = program_.options;
  if (engine_.settings().check_bounds) options.emplace_back(check_bounds_option);
  const auto emit = [&] {
    return runtime::Source{.name = program_.name + ".cu",
                           .text = codegen::emit(program_, variant),
                           .options = options,
                           .kernels = {codegen::entry_name(program_)}};
  };
  return engine_.builder().build({.kernel_name = program_.name,
                                  .definition = strings_of(program_),
                                  .options = options,
                                  .variant = codegen::to_string(variant),
                                  .emit = emit},
                                 target);
}

}  // namespace kiln::detail
