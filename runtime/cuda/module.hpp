#pragma once

#include <map>
#include <mutex>

#include "runtime/cuda/context.hpp"
#include "runtime/geometry.hpp"

namespace kiln::runtime::cuda {

/// What a FunctionHandle points to.
class Function {
 public:
  Function(const Context& context, CUfunction handle, std::string name)
      : context_(context), handle_(handle), name_(std::move(name)) {}

  void launch(const LaunchGeometry& geometry, void** arguments, CUstream stream);
  std::optional<std::vector<std::size_t>> parameter_sizes() const;
  int resident_blocks(int threads) const;

 private:
  int attribute(CUfunction_attribute attribute) const;
  LaunchLimits limits() const;
  void allow_shared_memory(const LaunchGeometry& geometry);
  [[noreturn]] void throw_refused(CUresult result, const LaunchGeometry& geometry) const;

  const Context& context_;
  CUfunction handle_;
  std::atomic<unsigned> shared_bytes_allowed_ = 0;
  std::mutex allowing_;
  std::string name_;
};

/// Modules that nothing refers to. Unloading waits for the whole device, which would fail any
/// capture that is under way, so it is left until the device is waited for anyway.
class RetiredModules {
 public:
  explicit RetiredModules(const Context& context) : context_(context) {}
  RetiredModules(const RetiredModules&) = delete;
  ~RetiredModules() { unload(); }

  void add(CUmodule module);
  bool are_many();
  void unload() noexcept;

 private:
  const Context& context_;
  std::mutex mutex_;
  std::vector<CUmodule> modules_;
};

class CudaModule final : public Module {
 public:
  CudaModule(const Context& context, RetiredModules& retired, std::string_view image);
  ~CudaModule() override;

  std::optional<FunctionHandle> function(const std::string& name) override;
  std::optional<Global> global(const std::string& name) override;
  std::optional<std::vector<std::size_t>> parameter_sizes(FunctionHandle function) override;
  std::optional<int> resident_blocks(FunctionHandle function, int threads) override;

 private:
  const Context& context_;
  RetiredModules& retired_;
  CUmodule handle_ = nullptr;
  std::mutex mutex_;
  std::map<std::string, Function> functions_;
};

}  // namespace kiln::runtime::cuda
