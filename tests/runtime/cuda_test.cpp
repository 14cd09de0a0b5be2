// What only the CUDA device does.
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/cuda/driver.hpp"
#include "tests/runtime/rig.hpp"

namespace kiln::test {
namespace {

using runtime::cuda::driver;

const runtime::Source seven = source_of(R"(extern "C" __global__ void k(int* out) { *out = 7; })");

/// Null, with a note that the test is skipped, if there is no GPU.
const Rig* gpu_or_skip() {
  if (!gpu_rig()) WARN("skipped: no GPU");
  return gpu_rig();
}

CUcontext current_context() {
  CUcontext context = nullptr;
  driver.ctx_get_current(&context);
  return context;
}

TEST_CASE("a GPU that is not there says why") {
  const runtime::GpuSearch gpus = runtime::find_gpus();
  CHECK(gpus.why_none.empty() == (gpus.count > 0));
  check_fails(ErrorKind::unavailable, {"there is no GPU", "driver"},
              [&] { runtime::open_cuda_device(gpus.count); });
}

TEST_CASE("the thread's context is left as it was") {
  const Rig* rig = gpu_or_skip();
  if (!rig) return;
  CHECK(output_of<int>(*rig, seven, {}, 1)[0] == 7);
  CHECK(current_context() == nullptr);

  CUcontext primary = nullptr;
  REQUIRE(driver.primary_ctx_retain(&primary, 0) == CUDA_SUCCESS);
  REQUIRE(driver.ctx_push_current(primary) == CUDA_SUCCESS);
  CHECK(output_of<int>(*rig, seven, {}, 1)[0] == 7);
  CHECK(current_context() == primary);
  driver.ctx_pop_current(&primary);
  driver.primary_ctx_release(0);
  CHECK(current_context() == nullptr);
}

TEST_CASE("a request that the GPU cannot meet trims the pool and fails") {
  const Rig* rig = gpu_or_skip();
  if (!rig) return;
  check_fails(ErrorKind::out_of_memory, {"free"}, [&] {
    rig->device->allocate(rig->device->properties().memory_bytes, default_stream);
  });
  CHECK(output_of<int>(*rig, seven, {}, 1)[0] == 7);
}

TEST_CASE("PTX loads in place of a cubin") {
  const Rig* rig = gpu_or_skip();
  if (!rig) return;
  Program program(*rig, seven);
  program.module = rig->device->load(program.binary.ptx);
  const Buffer<int> out(*rig, 1);
  program.run("k", {}, out.data());
  CHECK(out.values()[0] == 7);
}

TEST_CASE("a kernel's own limit on threads is named") {
  const Rig* rig = gpu_or_skip();
  if (!rig) return;
  const Program program(*rig,
                        source_of(R"(extern "C" __global__ __launch_bounds__(64) void k() {})"));
  check_fails(ErrorKind::device, {"64 threads"}, [&] { program.run("k", {{1}, {128}}); });
}

TEST_CASE("a forked child is told that it cannot use the GPU, and the parent still can") {
  const Rig* rig = gpu_or_skip();
  if (!rig) return;
  const pid_t child = fork();
  if (child == 0) {
    try {
      rig->device->synchronize();
    } catch (const Error& error) {
      _exit(contains(error.what(), "forked") ? 0 : 1);
    }
    _exit(2);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(output_of<int>(*rig, seven, {}, 1)[0] == 7);
}

// Hidden, since it spoils the process for other tests: CTest runs it in one of its own.
TEST_CASE("a kernel's crash is a device fault", "[.fault]") {
  const Rig* rig = gpu_or_skip();
  if (!rig) return;
  const Program program(*rig, seven);
  check_fails(ErrorKind::device_fault, {"CUDA_ERROR_ILLEGAL_ADDRESS"}, [&] {
    program.run("k", {}, nullptr);
    rig->device->synchronize();
  });
  check_fails(ErrorKind::device_fault, {"crashed"}, [&] { program.run("k", {}, nullptr); });
}

}  // namespace
}  // namespace kiln::test
