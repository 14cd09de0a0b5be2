#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "engine/engine_state.hpp"
#include "engine/raw_arguments.hpp"

namespace kiln::detail {

/// A kernel that is ready to launch.
struct RawFunction {
  runtime::FunctionHandle handle;
  RawSignature signature;
};

class RawModuleState {
 public:
  /// Whether a module that was loaded from the same binary may serve for this one.
  enum class Loading : std::uint8_t { own, shared };

  RawModuleState(std::shared_ptr<EngineState> engine, RawDefinition definition, Loading loading);
  RawModuleState(std::shared_ptr<EngineState> engine, std::string image);

  EngineState& engine() const { return *engine_; }
  const RawDefinition& definition() const { return definition_; }
  bool has_source() const { return given_ == nullptr; }

  std::shared_ptr<const runtime::Binary> binary(runtime::Target target) const;

  /// These compile and load on first use. A function lives as long as the module.
  const RawFunction& function(std::string_view name);
  Array global(std::string_view name, DType dtype);

 private:
  std::shared_ptr<const runtime::Binary> build(runtime::Target target) const;
  std::shared_ptr<const runtime::Binary> build(runtime::Target target,
                                               const std::vector<std::string>& kernels) const;

  /// Runs `step` with the module loaded and the lock held.
  void with_module(const std::function<void()>& step);
  std::optional<std::size_t> find_expression(std::string_view name) const;
  RawFunction find_function(const std::string& name);
  std::optional<std::vector<codegen::RawParameter>> read_parameters(const std::string& table,
                                                                    runtime::FunctionHandle handle);

  std::shared_ptr<EngineState> engine_;
  RawDefinition definition_;
  Loading loading_ = Loading::own;
  std::shared_ptr<const runtime::Binary> given_;  ///< In place of source.

  std::mutex mutex_;
  std::shared_ptr<const runtime::Binary> loaded_;
  std::shared_ptr<runtime::Module> module_;
  std::map<std::string, RawFunction, std::less<>> functions_;
};

class RawKernelState {
 public:
  RawKernelState(std::shared_ptr<RawModuleState> owner, std::string kernel_name)
      : module(std::move(owner)), name(std::move(kernel_name)) {}

  /// Takes no lock after the first time.
  const RawFunction& function() {
    const RawFunction* found = function_.load(std::memory_order_acquire);
    if (found == nullptr) function_ = found = &module->function(name);
    return *found;
  }

  const std::shared_ptr<RawModuleState> module;
  const std::string name;

 private:
  std::atomic<const RawFunction*> function_ = nullptr;
};

}  // namespace kiln::detail
