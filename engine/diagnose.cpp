#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <kiln/diagnose.hpp>
#include <kiln/disk_cache.hpp>

#include <cstring>
#include <fstream>

#include "codegen/device_headers.hpp"
#include "core/fail.hpp"
#include "engine/bundles.hpp"
#include "engine/disassembler.hpp"
#include "runtime/device.hpp"

namespace kiln {
namespace {

using detail::DeviceChoice;
using detail::Settings;
using enum Diagnosis::Status;

/// `probe` says what it found, or throws. What is merely absent is broken only if it is needed.
template <typename Probe>
Diagnosis examine(std::string topic, bool is_needed, Probe probe) {
  try {
    return {topic, ok, probe()};
  } catch (const Error& error) {
    const bool is_absent = error.kind() == ErrorKind::unavailable;
    return {std::move(topic), is_absent && !is_needed ? missing : broken, error.what()};
  }
}

std::string describe_driver(int gpus) {
  std::string version;
  std::ifstream("/sys/module/nvidia/version") >> version;
  return fmt::format("NVIDIA's driver {}{}with {} GPU{}", version, version.empty() ? "" : ", ",
                     gpus, gpus == 1 ? "" : "s");
}

std::string describe(const runtime::DeviceProperties& device) {
  return fmt::format("{}: {}, {} multiprocessors, {} MiB", device.name, device.target.name(),
                     device.multiprocessors, device.memory_bytes >> 20);
}

/// A compiler that is found may still be unable to work, so this one is put to the test.
std::string try_compiler(const runtime::Compiler& compiler, runtime::Target target) {
  std::string description = compiler.describe();
  compiler.compile({.name = "probe",
                    .text = "extern \"C\" __global__ void probe() {}",
                    .builtin_headers = codegen::device_headers().files,
                    .kernels = {"probe"}},
                   target);
  return description;
}

std::string describe_cache(const EngineOptions& options) {
  const DiskCache cache(options);
  const CacheUsage usage = cache.usage();
  std::filesystem::path nearest = cache.folder();
  for (std::error_code ignored; !std::filesystem::exists(nearest, ignored);) {
    nearest = nearest.parent_path();
  }
  if (faccessat(AT_FDCWD, nearest.c_str(), W_OK, AT_EACCESS) != 0) {
    fail(ErrorKind::file, "cannot write to {}: {}; set KILN_CACHE_DIR to a folder of your own",
         nearest.native(), std::strerror(errno));
  }
  return fmt::format("{}: {} entries, {} of {} MiB", cache.folder().native(), usage.files,
                     usage.size >> 20, cache.max_size() >> 20);
}

}  // namespace

std::vector<Diagnosis> diagnose(EngineOptions options) {
  Settings settings;
  Diagnosis settled = examine("settings", true, [&] {
    settings = detail::resolve(options);
    return "";
  });
  if (settled.status != ok) return {std::move(settled)};

  std::vector<Diagnosis> found;
  const auto choice = settings.device.kind;
  int gpus = 0;
  found.push_back(examine("driver", choice == DeviceChoice::Kind::cuda, [&] {
    const runtime::GpuSearch search = runtime::find_gpus();
    if (search.count == 0) fail(ErrorKind::unavailable, "{}", search.why_none);
    gpus = search.count;
    return describe_driver(gpus);
  }));

  runtime::Target gpu_target{90};
  const auto examine_gpu = [&](int ordinal) {
    found.push_back(examine(fmt::format("cuda:{}", ordinal), true, [&] {
      const auto device = runtime::open_cuda_device(ordinal);
      if (ordinal == settings.device.ordinal) gpu_target = device->properties().target;
      return describe(device->properties());
    }));
  };
  for (int ordinal = 0; ordinal < gpus; ++ordinal) examine_gpu(ordinal);
  if (gpus > 0 && settings.device.ordinal >= gpus) examine_gpu(settings.device.ordinal);

  const bool uses_gpu =
      choice == DeviceChoice::Kind::cuda || (choice == DeviceChoice::Kind::automatic && gpus > 0);
  found.push_back({"device", ok,
                   uses_gpu ? fmt::format("kernels run on cuda:{}", settings.device.ordinal)
                            : "kernels run on the CPU device"});

  const bool has_bundles = !settings.bundles.empty() || !settings.embedded_bundles.empty();
  const bool must_compile = settings.may_compile && !has_bundles;
  found.push_back(examine("NVRTC", uses_gpu && must_compile, [&] {
    return try_compiler(*runtime::make_nvrtc_compiler(settings.nvrtc), gpu_target);
  }));
  found.push_back(examine("C++ compiler", !uses_gpu && must_compile, [&] {
    return try_compiler(*runtime::make_host_compiler(settings.cxx), {});
  }));
  found.push_back(examine("nvdisasm", false, detail::find_disassembler));
  found.push_back(examine("cache", true, [&] { return describe_cache(options); }));
  if (has_bundles) {
    found.push_back(examine("bundles", true, [&] { return detail::Bundles(settings).describe(); }));
  }
  return found;
}

}  // namespace kiln
