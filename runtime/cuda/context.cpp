#include "runtime/cuda/context.hpp"

#include <cstdlib>

#include "core/fail.hpp"

namespace kiln::runtime::cuda {

Context::Context(int ordinal) {
  const GpuSearch gpus = find_gpus();
  if (gpus.count == 0) fail(ErrorKind::unavailable, "there is no GPU: {}", gpus.why_none);
  if (ordinal < 0 || ordinal >= gpus.count) {
    fail(ErrorKind::unavailable, "there is no GPU {}: NVIDIA's driver sees {}, numbered from 0",
         ordinal, gpus.count);
  }
  check(driver.device_get(&device_, ordinal), "cannot find the GPU");
  check(driver.primary_ctx_retain(&handle_, device_), "cannot open the GPU");
  // Exit handlers run last to first, so this one precedes all that the driver has registered.
  [[maybe_unused]] static const int registered =
      std::atexit([] { process_state = ProcessState::exiting; });
}

Context::~Context() {
  if (driver_is_usable()) driver.primary_ctx_release(device_);
}

int Context::attribute(CUdevice_attribute attribute) const {
  int value = 0;
  check(driver.device_get_attribute(&value, attribute, device_), "cannot query the GPU");
  return value;
}

}  // namespace kiln::runtime::cuda
