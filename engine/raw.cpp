#include <algorithm>

#include "cache/file.hpp"
#include "codegen/raw_source.hpp"
#include "core/fail.hpp"
#include "engine/access.hpp"
#include "engine/capture.hpp"
#include "engine/raw_state.hpp"
#include "engine/storage.hpp"

namespace kiln {
namespace {

using detail::Access;
using detail::RawKernelState;
using detail::RawModuleState;

Dim3 at_least_one(Dim3 size) {
  return {std::max(size.x, 1U), std::max(size.y, 1U), std::max(size.z, 1U)};
}

}  // namespace

RawModule Engine::raw_module(RawDefinition definition) const {
  return Access::make<RawModule>(std::make_shared<RawModuleState>(state_, std::move(definition),
                                                                  RawModuleState::Loading::own));
}

RawModule Engine::load_module(const std::filesystem::path& path) const {
  std::string image = cache::read_file(path, limits::binary);
  if (image.empty()) fail(ErrorKind::file, "{} is empty", path.string());
  return Access::make<RawModule>(std::make_shared<RawModuleState>(state_, std::move(image)));
}

RawKernel Engine::raw_kernel(std::string code, std::string name,
                             std::vector<std::string> options) const {
  auto module = std::make_shared<RawModuleState>(
      state_, RawDefinition{.code = std::move(code), .options = std::move(options)},
      RawModuleState::Loading::shared);
  return Access::make<RawKernel>(
      std::make_shared<RawKernelState>(std::move(module), std::move(name)));
}

void RawKernel::launch(const RawLaunch& settings, std::span<const RawArgument> arguments) const {
  const detail::RawFunction& function = state_->function();
  detail::EngineState& engine = state_->module->engine();
  detail::StreamState& stream = engine.stream(settings.stream);
  detail::RawArguments converted(engine, function.signature, arguments);
  for (const RawArgument& argument : arguments) {
    const auto* const array = std::get_if<const Array*>(&argument.value());
    if (array == nullptr) continue;
    detail::Storage* const storage = Access::find_storage(**array);
    if (storage->engine() != nullptr) storage->use_on(stream);
  }
  if (detail::Capture* const recording = stream.recording()) recording->keep(state_);
  engine.device().launch(
      function.handle,
      {at_least_one(settings.grid), at_least_one(settings.block), settings.shared_bytes},
      converted.addresses(), stream.handle());
}

const std::string& RawKernel::name() const { return state_->name; }
RawModule RawKernel::module() const { return Access::make<RawModule>(state_->module); }

RawKernel RawModule::function(std::string_view name) const {
  auto kernel = std::make_shared<RawKernelState>(state_, std::string(name));
  kernel->function();
  return Access::make<RawKernel>(std::move(kernel));
}

Array RawModule::global(std::string_view name, DType dtype) const {
  return state_->global(name, dtype);
}

CompiledVariant RawModule::compile(std::string_view arch) const {
  const auto binary = state_->binary(state_->engine().target(arch));
  return {binary->image, binary->ptx, binary->log};
}

std::string RawModule::source(std::string_view arch) const {
  if (!state_->has_source()) fail(ErrorKind::value, "a module loaded from a binary has no source");
  return codegen::emit_raw_source(definition(),
                                  state_->binary(state_->engine().target(arch))->kernels);
}

const RawDefinition& RawModule::definition() const { return state_->definition(); }

}  // namespace kiln
