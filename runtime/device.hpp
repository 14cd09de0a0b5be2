#pragma once

#include <kiln/dims.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/compiler.hpp"

namespace kiln::runtime {

/// A CUstream on CUDA. The zero value is the legacy default stream.
enum class StreamHandle : std::uintptr_t {};
enum class EventHandle : std::uintptr_t {};
/// Valid while its Module lives.
enum class FunctionHandle : std::uintptr_t {};

struct DeviceProperties {
  std::string name;
  Target target;
  int ordinal = 0;
  int multiprocessors = 0;
  std::size_t memory_bytes = 0;
  std::uintptr_t context = 0;  ///< The CUcontext.
};

struct LaunchGeometry {
  Dim3 grid;
  Dim3 block;
  unsigned shared_bytes = 0;  ///< Dynamic shared memory; more than 48 KB is opted into as needed.
};

struct Global {
  void* address;
  std::size_t bytes;
};

/// The size of an allocation: whole 16-byte vectors, and at least one.
constexpr std::size_t padded_size(std::size_t bytes) {
  return bytes == 0 ? 16 : (bytes + 15) / 16 * 16;
}

/// Loaded code. It must not outlive its Device. Launches in flight finish before it unloads.
class Module {
 public:
  virtual ~Module() = default;

  virtual std::optional<FunctionHandle> function(const std::string& name) = 0;
  virtual std::optional<Global> global(const std::string& name) = 0;
  /// The size in bytes of each of a function's parameters, if the device can tell.
  virtual std::optional<std::vector<std::size_t>> parameter_sizes(FunctionHandle /*function*/) {
    return std::nullopt;
  }
  /// How many blocks of that size a multiprocessor runs at once, if the device has such a limit.
  virtual std::optional<int> resident_blocks(FunctionHandle /*function*/, int /*threads*/) {
    return std::nullopt;
  }
};

enum class CaptureState : std::uint8_t {
  none,
  active,
  /// Any use of the stream is an error: its capture has failed, or it is the legacy default stream
  /// and one that is ordered with it is being captured.
  barred,
};

struct CaptureStatus {
  CaptureState state = CaptureState::none;
  std::uint64_t id = 0;  ///< Of an active capture; never reused.
};

/// Captured work. It must not outlive its Device, but may be destroyed with replays in flight.
class Graph {
 public:
  virtual ~Graph() = default;

  virtual void launch(StreamHandle stream) = 0;
};

/// Memory, streams and launches. Any thread may call it, and its CUDA context is left as it was.
/// Failures are thrown as kiln::Error.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceProperties& properties() const = 0;

  /// Memory from the device's pool, aligned to 256 bytes and usable in the order of `stream`.
  virtual void* allocate(std::size_t bytes, StreamHandle stream) = 0;
  /// `stream` must not be being captured, but the default stream may be barred.
  virtual void free(void* memory, StreamHandle stream) noexcept = 0;
  /// Host memory that the device copies at the full speed of the bus.
  virtual std::shared_ptr<void> allocate_pinned(std::size_t bytes) = 0;
  virtual void zero(void* memory, std::size_t bytes, StreamHandle stream) = 0;
  /// Returns once the bytes have arrived, as `download` does.
  virtual void upload(void* to, const void* from, std::size_t bytes, StreamHandle stream) = 0;
  virtual void download(void* to, const void* from, std::size_t bytes, StreamHandle stream) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes, StreamHandle stream) = 0;

  /// A `non_blocking` stream does not order itself with the legacy default stream.
  virtual StreamHandle create_stream(bool non_blocking) = 0;
  virtual void destroy(StreamHandle stream) noexcept = 0;
  /// Unlike a handle, never reused.
  virtual std::uint64_t id_of(StreamHandle stream) = 0;
  virtual bool is_done(StreamHandle stream) = 0;
  virtual void synchronize(StreamHandle stream) = 0;
  /// Waits for every stream.
  virtual void synchronize() = 0;

  virtual CaptureStatus capture_status(StreamHandle stream) = 0;
  virtual void begin_capture(StreamHandle stream) = 0;
  virtual std::unique_ptr<Graph> end_capture(StreamHandle stream) = 0;
  /// The graph being captured holds `gift` until it and its replays are gone. It may then be
  /// dropped on a thread that must not use the device.
  virtual void give_to_capture(StreamHandle stream, std::shared_ptr<void> gift) = 0;

  virtual EventHandle create_event(bool timed) = 0;
  virtual void destroy(EventHandle event) noexcept = 0;
  virtual void record(EventHandle event, StreamHandle stream) = 0;
  virtual void wait(StreamHandle stream, EventHandle event) = 0;
  virtual bool is_done(EventHandle event) = 0;
  virtual void synchronize(EventHandle event) = 0;
  virtual double elapsed_ms(EventHandle start, EventHandle stop) = 0;

  /// Takes a Binary's image, or on CUDA its PTX.
  virtual std::unique_ptr<Module> load(std::string_view image) = 0;
  /// `arguments` points to each of the kernel's arguments, which are copied before this returns.
  virtual void launch(FunctionHandle function, const LaunchGeometry& geometry, void** arguments,
                      StreamHandle stream) = 0;
};

struct GpuSearch {
  int count = 0;
  std::string why_none;  ///< Where Kiln looked and what to install, if `count` is 0.
};

/// Finds none if there is no driver or no GPU. A driver that is present but fails is an error.
GpuSearch find_gpus();

std::unique_ptr<Device> open_cuda_device(int ordinal);
/// Works in the host's CUcontext, which must outlive the device.
std::unique_ptr<Device> borrow_cuda_context(std::uintptr_t context);
std::unique_ptr<Device> open_cpu_device();

}  // namespace kiln::runtime
