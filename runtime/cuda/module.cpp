#include "runtime/cuda/module.hpp"

#include <fmt/format.h>

#include "core/fail.hpp"

namespace kiln::runtime::cuda {
namespace {

std::string_view advice_on(CUresult load_failure) {
  switch (load_failure) {
    case CUDA_ERROR_NO_BINARY_FOR_GPU: return " (was it compiled for another architecture?)";
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
      return " (is NVRTC newer than the driver? CUDA 13 needs driver 580)";
    default: return "";
  }
}

}  // namespace

void Function::launch(const LaunchGeometry& geometry, void** arguments, CUstream stream) {
  context_.run([&] {
    const auto& [grid, block, shared_bytes] = geometry;
    if (shared_bytes > shared_bytes_allowed_.load(std::memory_order_acquire)) [[unlikely]] {
      allow_shared_memory(geometry);
    }
    const CUresult result = driver.launch_kernel(handle_, grid.x, grid.y, grid.z, block.x, block.y,
                                                 block.z, shared_bytes, stream, arguments, nullptr);
    if (result != CUDA_SUCCESS) [[unlikely]]
      throw_refused(result, geometry);
  });
}

std::optional<std::vector<std::size_t>> Function::parameter_sizes() const {
  if (driver.func_get_param_info == nullptr) return std::nullopt;
  return context_.run_beside_captures([&] {
    std::vector<std::size_t> sizes;
    while (true) {
      std::size_t offset = 0;
      std::size_t size = 0;
      const CUresult result = driver.func_get_param_info(handle_, sizes.size(), &offset, &size);
      if (result == CUDA_ERROR_INVALID_VALUE) return sizes;  // Past the last one.
      check(result, "cannot query a kernel's parameters");
      sizes.push_back(size);
    }
  });
}

int Function::resident_blocks(int threads) const {
  int blocks = 0;
  const CUresult result = context_.run_beside_captures(
      [&] { return driver.occupancy_max_active_blocks(&blocks, handle_, threads, 0); });
  check(result, "cannot query a kernel's occupancy");
  return blocks;
}

int Function::attribute(CUfunction_attribute attribute) const {
  int value = 0;
  check(driver.func_get_attribute(&value, attribute, handle_), "cannot query a kernel");
  return value;
}

LaunchLimits Function::limits() const {
  const int shared = context_.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) -
                     attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  return {static_cast<unsigned>(attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)),
          static_cast<unsigned>(shared)};
}

void Function::allow_shared_memory(const LaunchGeometry& geometry) {
  check_geometry(name_, geometry, limits());
  const std::scoped_lock lock(allowing_);
  const auto wanted = static_cast<int>(geometry.shared_bytes);
  const int allowed = attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  if (wanted > allowed) {
    check(
        driver.func_set_attribute(handle_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, wanted),
        describe_refusal(name_, geometry));
  }
  shared_bytes_allowed_.store(std::max(wanted, allowed), std::memory_order_release);
}

void Function::throw_refused(CUresult result, const LaunchGeometry& geometry) const {
  if (!is_sticky(result)) check_geometry(name_, geometry, limits());
  throw_driver_error(result, describe_refusal(name_, geometry));
}

void RetiredModules::add(CUmodule module) {
  const std::scoped_lock lock(mutex_);
  modules_.push_back(module);
}

bool RetiredModules::are_many() {
  const std::scoped_lock lock(mutex_);
  return modules_.size() >= 256;
}

void RetiredModules::unload() noexcept {
  std::vector<CUmodule> modules;
  {
    const std::scoped_lock lock(mutex_);
    modules.swap(modules_);
  }
  if (modules.empty()) return;
  context_.release([&] {
    driver.ctx_synchronize();
    for (CUmodule module : modules) driver.module_unload(module);
  });
}

CudaModule::CudaModule(const Context& context, RetiredModules& retired, std::string_view image)
    : context_(context), retired_(retired) {
  const std::string copy(image);  // A cubin must be aligned, and PTX must end in a zero.
  char log[2048] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log - 1)};
  const CUresult result = context_.run_beside_captures([&] {
    return driver.module_load_data_ex(&handle_, copy.data(), std::size(options), options, values);
  });
  if (result != CUDA_SUCCESS) {
    throw_driver_error(result, fmt::format("cannot load the module{}{}{}", advice_on(result),
                                           log[0] ? "\n" : "", +log));
  }
}

CudaModule::~CudaModule() { retired_.add(handle_); }

std::optional<FunctionHandle> CudaModule::function(const std::string& name) {
  CUfunction handle = nullptr;
  const CUresult result = context_.run_beside_captures(
      [&] { return driver.module_get_function(&handle, handle_, name.c_str()); });
  if (result == CUDA_ERROR_NOT_FOUND || name.empty()) return std::nullopt;
  check(result, "cannot load a kernel");
  const std::scoped_lock lock(mutex_);
  Function& function = functions_.try_emplace(name, context_, handle, name).first->second;
  return FunctionHandle{reinterpret_cast<std::uintptr_t>(&function)};
}

std::optional<Global> CudaModule::global(const std::string& name) {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  const CUresult result = context_.run_beside_captures(
      [&] { return driver.module_get_global(&address, &bytes, handle_, name.c_str()); });
  if (result == CUDA_ERROR_NOT_FOUND || name.empty()) return std::nullopt;
  check(result, "cannot find a module's variable");
  return Global{reinterpret_cast<void*>(address), bytes};
}

std::optional<std::vector<std::size_t>> CudaModule::parameter_sizes(FunctionHandle function) {
  return reinterpret_cast<const Function*>(function)->parameter_sizes();
}

std::optional<int> CudaModule::resident_blocks(FunctionHandle function, int threads) {
  return reinterpret_cast<const Function*>(function)->resident_blocks(threads);
}

}  // namespace kiln::runtime::cuda
