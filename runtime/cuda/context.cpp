#include "runtime/cuda/context.hpp"

#include <cstdlib>

#include "core/fail.hpp"

namespace kiln::runtime::cuda {

namespace {

int count_gpus() {
  const GpuSearch gpus = find_gpus();
  if (gpus.count == 0) fail(ErrorKind::unavailable, "there is no GPU: {}", gpus.why_none);
  return gpus.count;
}

/// Exit handlers run last to first, so this one precedes all that the driver has registered.
void watch_for_exit() {
  [[maybe_unused]] static const int registered =
      std::atexit([] { process_state = ProcessState::exiting; });
}

}  // namespace

Context::Context(int ordinal) : is_primary_(true) {
  if (const int count = count_gpus(); ordinal < 0 || ordinal >= count) {
    fail(ErrorKind::unavailable, "there is no GPU {}: NVIDIA's driver sees {}, numbered from 0",
         ordinal, count);
  }
  check(driver.device_get(&device_, ordinal), "cannot find the GPU");
  check(driver.primary_ctx_retain(&handle_, device_), "cannot open the GPU");
  watch_for_exit();
}

Context::Context(CUcontext borrowed) : handle_(borrowed) {
  count_gpus();
  check(run([&] { return driver.ctx_get_device(&device_); }), "cannot use the host's context");
  watch_for_exit();
}

Context::~Context() {
  if (is_primary_ && driver_is_usable()) driver.primary_ctx_release(device_);
}

int Context::ordinal() const {
  for (int ordinal = 0;; ++ordinal) {
    CUdevice device = 0;
    check(driver.device_get(&device, ordinal), "cannot find the GPU");
    if (device == device_) return ordinal;
  }
}

int Context::attribute(CUdevice_attribute attribute) const {
  int value = 0;
  check(driver.device_get_attribute(&value, attribute, device_), "cannot query the GPU");
  return value;
}

}  // namespace kiln::runtime::cuda
