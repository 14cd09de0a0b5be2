// The devices under test, and short ways to run source on them.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "runtime/device.hpp"
#include "tests/support/catch.hpp"

namespace kiln::test {

inline constexpr runtime::StreamHandle default_stream{};

/// A device with its compiler.
struct Rig {
  std::unique_ptr<runtime::Device> device;
  std::unique_ptr<runtime::Compiler> compiler;

  runtime::Binary compile(const runtime::Source& source) const {
    return compiler->compile(source, device->properties().target);
  }
};

Rig& cpu_rig();

const runtime::Compiler& nvrtc();

/// Null if there is no GPU, or KILN_DEVICE is "cpu".
Rig* gpu_rig();

/// Runs the rest of the test once on each device. Call it once, at the start.
Rig& each_rig();

/// A source whose kernel is `extern "C" __global__ void k(...)`.
inline runtime::Source source_of(std::string text) {
  return {.name = "test", .text = std::move(text), .kernels = {"k"}};
}

template <typename T>
class Buffer {
 public:
  Buffer(const Rig& rig, const std::vector<T>& values)
      : device_(*rig.device),
        size_(values.size()),
        data_(device_.allocate(size_ * sizeof(T), default_stream)) {
    device_.upload(data_, values.data(), size_ * sizeof(T), default_stream);
  }
  Buffer(const Rig& rig, std::size_t zeros) : Buffer(rig, std::vector<T>(zeros)) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { device_.free(data_, default_stream); }

  void* data() const { return data_; }

  std::vector<T> values() const {
    std::vector<T> values(size_);
    device_.download(values.data(), data_, size_ * sizeof(T), default_stream);
    return values;
  }

 private:
  runtime::Device& device_;
  std::size_t size_;
  void* data_;
};

class Program {
 public:
  Program(const Rig& rig, const runtime::Source& source)
      : binary(rig.compile(source)), module(rig.device->load(binary.image)), device_(*rig.device) {}

  template <typename... Arguments>
  void run(const std::string& kernel, const runtime::LaunchGeometry& geometry,
           Arguments... arguments) const {
    void* pointers[] = {&arguments..., nullptr};
    device_.launch(module->function(kernel).value(), geometry, pointers, default_stream);
  }

  runtime::Binary binary;
  std::unique_ptr<runtime::Module> module;

 private:
  runtime::Device& device_;
};

/// What `k(T* out)` leaves in `count` elements that start as zeros.
template <typename T>
std::vector<T> output_of(const Rig& rig, const runtime::Source& source,
                         const runtime::LaunchGeometry& geometry, std::size_t count) {
  const Buffer<T> out(rig, count);
  const Program program(rig, source);
  program.run("k", geometry, out.data());
  return out.values();
}

/// `make(0)` to `make(count - 1)`.
template <typename Make>
auto table(int count, Make make) {
  std::vector<decltype(make(0))> values(count);
  for (int i = 0; i < count; ++i) values[i] = make(i);
  return values;
}

/// Sets an environment variable until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value);
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable();

 private:
  const char* name_;
  std::optional<std::string> before_;
};

}  // namespace kiln::test
