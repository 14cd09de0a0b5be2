#include "engine/raw_state.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "codegen/raw_source.hpp"
#include "core/limits.hpp"
#include "engine/external_memory.hpp"

namespace kiln::detail {

using codegen::RawParameter;
using runtime::Binary;
using runtime::Target;

RawModuleState::RawModuleState(std::shared_ptr<EngineState> engine, RawDefinition definition,
                               Loading loading)
    : engine_(std::move(engine)), definition_(std::move(definition)), loading_(loading) {
  limits::code.check(definition_.code.size());
}

RawModuleState::RawModuleState(std::shared_ptr<EngineState> engine, std::string image)
    : engine_(std::move(engine)),
      given_(std::make_shared<const Binary>(Binary{.image = std::move(image)})) {}

std::shared_ptr<const Binary> RawModuleState::binary(Target target) const {
  std::shared_ptr<const Binary> built;
  engine_->settings().run_blocking([&] { built = build(target); });
  return built;
}

/// The tables must name the kernels before the compiler has seen them. A look at the tokens is
/// nearly always right; where it is not, the first binary says what to ask of a second.
std::shared_ptr<const Binary> RawModuleState::build(Target target) const {
  if (given_) return given_;
  std::string failure;
  const auto attempt =
      [&](const std::vector<std::string>& kernels) -> std::shared_ptr<const Binary> {
    try {
      return build(target, kernels);
    } catch (const Error& error) {
      // What failed to compile when a bundle was built is missing from it.
      const bool was_refused =
          error.kind() == ErrorKind::compile || error.kind() == ErrorKind::unavailable;
      if (!was_refused || kernels.empty()) throw;
      failure = error.what();
      return nullptr;
    }
  };

  const std::vector<std::string> expected = codegen::find_plain_kernels(definition_.code);
  std::shared_ptr<const Binary> first = attempt(expected);
  if (first && first->kernels == expected) return first;
  if (!first) first = attempt({});  // Throws the user's own errors, and none that they cause below.
  if (auto second = attempt(first->kernels)) return second;
  engine_->settings().log.warn(
      fmt::format("the parameter types of a raw module's kernels are unknown, so at most their "
                  "sizes will be checked: {}",
                  failure));
  return first;
}

std::shared_ptr<const Binary> RawModuleState::build(Target target,
                                                    const std::vector<std::string>& kernels) const {
  std::vector<std::string> strings = definition_.name_expressions;
  strings.push_back(definition_.code);
  const auto emit = [&] {
    return runtime::Source{.name = "raw_module.cu",
                           .text = codegen::emit_raw_source(definition_, kernels),
                           .options = definition_.options,
                           .kernels = kernels,
                           .name_expressions = definition_.name_expressions};
  };
  return engine_->builder().build({.kernel_name = "raw_module",
                                   .definition = std::move(strings),
                                   .options = definition_.options,
                                   .variant = fmt::format("raw({})", fmt::join(kernels, ",")),
                                   .emit = emit},
                                  target);
}

void RawModuleState::with_module(const std::function<void()>& step) {
  runtime::Device& device = engine_->device();
  engine_->settings().run_blocking([&] {
    const std::scoped_lock lock(mutex_);
    if (!module_) {
      loaded_ = build(device.properties().target);
      module_ = loading_ == Loading::shared ? engine_->modules().load(loaded_)
                                            : std::shared_ptr(device.load(loaded_->image));
      if (has_source() && engine_->recorder().is_on()) {
        const std::string name = loaded_->kernels.empty() ? "module" : loaded_->kernels.front();
        engine_->recorder().record({name, definition_}, "");
      }
    }
    step();
  });
}

const RawFunction& RawModuleState::function(std::string_view name) {
  const RawFunction* function = nullptr;
  with_module([&] {
    auto found = functions_.find(name);
    if (found == functions_.end()) {
      found = functions_.emplace(name, find_function(std::string(name))).first;
    }
    function = &found->second;
  });
  return *function;
}

std::optional<std::size_t> RawModuleState::find_expression(std::string_view name) const {
  const std::vector<std::string>& expressions = definition_.name_expressions;
  const auto found = std::ranges::find(expressions, name);
  if (found == expressions.end()) return std::nullopt;
  return found - expressions.begin();
}

RawFunction RawModuleState::find_function(const std::string& name) {
  const std::optional<std::size_t> expression = find_expression(name);
  const auto handle = module_->function(expression ? loaded_->lowered_names[*expression] : name);
  if (!handle) {
    std::vector<std::string> known = loaded_->kernels;
    std::ranges::copy(definition_.name_expressions, std::back_inserter(known));
    fail(ErrorKind::device,
         "the module has no kernel '{}'{}. A kernel must be extern \"C\", or else be listed in "
         "name_expressions and fetched by the same text",
         name, known.empty() ? "" : fmt::format(" (it has '{}')", fmt::join(known, "', '")));
  }
  const std::string table =
      expression ? codegen::table_name(*expression) : codegen::table_name(name);
  return {*handle, {name, read_parameters(table, *handle)}};
}

std::optional<std::vector<RawParameter>> RawModuleState::read_parameters(
    const std::string& table, runtime::FunctionHandle handle) {
  std::vector<RawParameter> parameters;
  if (const std::optional<runtime::Global> found = module_->global(table)) {
    std::vector<codegen::ParameterCode> codes(found->bytes / sizeof(codegen::ParameterCode));
    // A stream of its own, so as not to wait for the caller's work.
    runtime::Device& device = engine_->device();
    const runtime::StreamHandle stream = device.create_stream(true);
    const std::shared_ptr<void> destroy(nullptr, [&](void*) { device.destroy(stream); });
    device.download(codes.data(), found->address, std::span(codes).size_bytes(), stream);
    for (const codegen::ParameterCode& code : codes) {
      if (code.bytes != 0) parameters.push_back(RawParameter::decode(code));
    }
    return parameters;
  }
  const auto sizes = module_->parameter_sizes(handle);
  if (!sizes) return std::nullopt;
  for (const std::size_t bytes : *sizes) parameters.push_back({.bytes = bytes});
  return parameters;
}

Array RawModuleState::global(std::string_view name, DType dtype) {
  std::optional<runtime::Global> found;
  with_module([&] {
    const std::optional<std::size_t> expression = find_expression(name);
    found = module_->global(expression ? loaded_->lowered_names[*expression] : std::string(name));
  });
  if (!found) fail(ErrorKind::device, "the module has no variable '{}'", name);
  const auto bytes = static_cast<std::int64_t>(found->bytes);
  if (bytes % size_of(dtype) != 0) {
    fail(ErrorKind::type, "variable '{}' has {} bytes, which are no whole number of {} elements",
         name, bytes, name_of(dtype));
  }
  return view_external(
      {.data = found->address, .dtype = dtype, .shape = {bytes / size_of(dtype)}, .owner = module_},
      &engine_->stream(nullptr));
}

}  // namespace kiln::detail
