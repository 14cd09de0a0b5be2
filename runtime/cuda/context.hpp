#pragma once

#include "runtime/cuda/driver.hpp"

namespace kiln::runtime::cuda {

/// A share in a GPU's primary context, the one that the CUDA runtime uses too.
class Context {
 public:
  explicit Context(int ordinal);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  CUdevice device() const { return device_; }
  int attribute(CUdevice_attribute attribute) const;

  /// Calls `action` with this context current, and leaves the thread's context as it was.
  template <typename Action>
  auto run(Action action) const {
    if (!driver_is_usable()) [[unlikely]]
      throw_unusable();
    const Scope scope(handle_);
    return action();
  }

  /// As `run`, for destructors: where the driver may not be called, the resource is left alone.
  template <typename Action>
  void release(Action action) const noexcept {
    if (!driver_is_usable()) [[unlikely]]
      return;
    const Scope scope(handle_);
    action();
  }

 private:
  /// A context that cannot be pushed is lost, which the next driver call reports.
  class Scope {
   public:
    explicit Scope(CUcontext context) {
      CUcontext current = nullptr;
      driver.ctx_get_current(&current);
      pushed_ = current != context && driver.ctx_push_current(context) == CUDA_SUCCESS;
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      CUcontext popped = nullptr;
      if (pushed_) driver.ctx_pop_current(&popped);
    }

   private:
    bool pushed_;
  };

  CUdevice device_ = 0;
  CUcontext handle_ = nullptr;
};

inline CUstream native(StreamHandle stream) { return reinterpret_cast<CUstream>(stream); }
inline CUevent native(EventHandle event) { return reinterpret_cast<CUevent>(event); }
inline CUdeviceptr native(const void* memory) { return reinterpret_cast<CUdeviceptr>(memory); }

}  // namespace kiln::runtime::cuda
