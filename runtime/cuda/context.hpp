#pragma once

#include "runtime/cuda/driver.hpp"

namespace kiln::runtime::cuda {

/// A share in a GPU's primary context, the one that the CUDA runtime uses too, or the host's own.
class Context {
 public:
  explicit Context(int ordinal);
  explicit Context(CUcontext borrowed);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  CUcontext handle() const { return handle_; }
  int ordinal() const;
  CUdevice device() const { return device_; }
  int attribute(CUdevice_attribute attribute) const;

  /// Calls `action` with this context current, and leaves the thread's context as it was.
  template <typename Action>
  auto run(Action action) const {
    if (!driver_is_usable()) [[unlikely]]
      throw_unusable();
    const Scope scope(handle_);
    check(scope.result(), "cannot enter the GPU's context");
    return action();
  }

  /// As `run`, for work that is no part of a capture. By default the driver fails any capture that
  /// is under way while some thread allocates or waits.
  template <typename Action>
  auto run_beside_captures(Action action) const {
    return run([&] {
      const RelaxedCapture relaxed;
      return action();
    });
  }

  /// The same, for destructors: where the driver may not be called, the resource is left alone.
  template <typename Action>
  void release(Action action) const noexcept {
    if (!driver_is_usable()) [[unlikely]]
      return;
    const Scope scope(handle_);
    const RelaxedCapture relaxed;
    if (scope.result() == CUDA_SUCCESS) action();
  }

 private:
  class Scope {
   public:
    explicit Scope(CUcontext context) {
      CUcontext current = nullptr;
      driver.ctx_get_current(&current);
      if (current == context) return;
      result_ = driver.ctx_push_current(context);
      pushed_ = result_ == CUDA_SUCCESS;
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      CUcontext popped = nullptr;
      if (pushed_) driver.ctx_pop_current(&popped);
    }

    CUresult result() const { return result_; }

   private:
    CUresult result_ = CUDA_SUCCESS;
    bool pushed_ = false;
  };

  class RelaxedCapture {
   public:
    RelaxedCapture() { driver.exchange_capture_mode(&mode_); }
    RelaxedCapture(const RelaxedCapture&) = delete;
    RelaxedCapture& operator=(const RelaxedCapture&) = delete;
    ~RelaxedCapture() { driver.exchange_capture_mode(&mode_); }

   private:
    CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  };

  bool is_primary_ = false;
  CUdevice device_ = 0;
  CUcontext handle_ = nullptr;
};

inline CUstream native(StreamHandle stream) { return reinterpret_cast<CUstream>(stream); }
inline CUevent native(EventHandle event) { return reinterpret_cast<CUevent>(event); }
inline CUdeviceptr native(const void* memory) { return reinterpret_cast<CUdeviceptr>(memory); }

}  // namespace kiln::runtime::cuda
