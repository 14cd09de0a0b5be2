#include "runtime/device.hpp"

#include "runtime/cuda/graph.hpp"
#include "runtime/cuda/memory_pool.hpp"
#include "runtime/cuda/module.hpp"

namespace kiln::runtime::cuda {
namespace {

DeviceProperties read_properties(const Context& context) {
  char name[256] = "";
  check(driver.device_get_name(name, sizeof name, context.device()), "cannot query the GPU");
  std::size_t memory_bytes = 0;
  check(driver.device_total_mem(&memory_bytes, context.device()), "cannot query the GPU");
  const int sm = 10 * context.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                 context.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  return {name,
          Target{sm},
          context.ordinal(),
          context.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          memory_bytes,
          reinterpret_cast<std::uintptr_t>(context.handle())};
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int ordinal) : context_(ordinal) {}
  explicit CudaDevice(CUcontext borrowed) : context_(borrowed) {}

  const DeviceProperties& properties() const override { return properties_; }

  void* allocate(std::size_t bytes, StreamHandle stream) override {
    return pool_.allocate(bytes, native(stream));
  }

  void free(void* memory, StreamHandle stream) noexcept override {
    pool_.free(memory, native(stream));
  }

  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    void* memory = nullptr;
    call("cannot allocate pinned host memory", driver.mem_host_alloc, &memory, bytes, 0);
    return {memory,
            [this](void* pinned) { context_.release([&] { driver.mem_free_host(pinned); }); }};
  }

  void zero(void* memory, std::size_t bytes, StreamHandle stream) override {
    if (bytes == 0) return;
    call("cannot zero memory", driver.memset_d8_async, native(memory), 0, bytes, native(stream));
  }

  void upload(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
    if (bytes == 0) return;
    call("cannot upload", driver.memcpy_htod_async, native(to), from, bytes, native(stream));
    synchronize(stream);  // Pinned memory is read only when the stream reaches the copy.
  }

  void download(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
    if (bytes == 0) return;
    call("cannot download", driver.memcpy_dtoh_async, to, native(from), bytes, native(stream));
    synchronize(stream);
  }

  void copy(void* to, const void* from, std::size_t bytes, StreamHandle stream) override {
    if (bytes == 0) return;
    call("cannot copy", driver.memcpy_dtod_async, native(to), native(from), bytes, native(stream));
  }

  StreamHandle create_stream(bool non_blocking) override {
    CUstream stream = nullptr;
    call("cannot create a stream", driver.stream_create, &stream,
         non_blocking ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT);
    return StreamHandle{reinterpret_cast<std::uintptr_t>(stream)};
  }

  void destroy(StreamHandle stream) noexcept override {
    context_.release([&] { driver.stream_destroy(native(stream)); });
  }

  std::uint64_t id_of(StreamHandle stream) override {
    unsigned long long id = 0;
    call("cannot identify the stream", driver.stream_get_id, native(stream), &id);
    return id;
  }

  bool is_done(StreamHandle stream) override { return poll(driver.stream_query, native(stream)); }

  void synchronize(StreamHandle stream) override {
    call("cannot wait for the stream", driver.stream_synchronize, native(stream));
  }

  void synchronize() override {
    retired_modules_.unload();
    call("cannot wait for the GPU", driver.ctx_synchronize);
  }

  CaptureStatus capture_status(StreamHandle stream) override {
    return cuda::capture_status(context_, native(stream));
  }

  void begin_capture(StreamHandle stream) override {
    call("cannot capture the stream", driver.stream_begin_capture, native(stream),
         CU_STREAM_CAPTURE_MODE_RELAXED);
  }

  std::unique_ptr<Graph> end_capture(StreamHandle stream) override {
    return cuda::end_capture(context_, native(stream));
  }

  void give_to_capture(StreamHandle stream, std::shared_ptr<void> gift) override {
    cuda::give_to_capture(context_, native(stream), std::move(gift));
  }

  EventHandle create_event(bool timed) override {
    CUevent event = nullptr;
    call("cannot create an event", driver.event_create, &event,
         timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
    return EventHandle{reinterpret_cast<std::uintptr_t>(event)};
  }

  void destroy(EventHandle event) noexcept override {
    context_.release([&] { driver.event_destroy(native(event)); });
  }

  void record(EventHandle event, StreamHandle stream) override {
    call("cannot record the event", driver.event_record, native(event), native(stream));
  }

  void wait(StreamHandle stream, EventHandle event) override {
    call("cannot make the stream wait", driver.stream_wait_event, native(stream), native(event), 0);
  }

  bool is_done(EventHandle event) override { return poll(driver.event_query, native(event)); }

  void synchronize(EventHandle event) override {
    call("cannot wait for the event", driver.event_synchronize, native(event));
  }

  double elapsed_ms(EventHandle start, EventHandle stop) override {
    float ms = 0;
    call("cannot compare events unless both are timed, recorded and done",
         driver.event_elapsed_time, &ms, native(start), native(stop));
    return ms;
  }

  std::unique_ptr<Module> load(std::string_view image) override {
    if (retired_modules_.are_many() && capture_status({}).state == CaptureState::none) {
      retired_modules_.unload();
    }
    return std::make_unique<CudaModule>(context_, retired_modules_, image);
  }

  void launch(FunctionHandle function, const LaunchGeometry& geometry, void** arguments,
              StreamHandle stream) override {
    reinterpret_cast<Function*>(function)->launch(geometry, arguments, native(stream));
  }

 private:
  template <typename... Parameters>
  void call(std::string_view what, CUresult (*function)(Parameters...),
            std::type_identity_t<Parameters>... arguments) const {
    check(context_.run_beside_captures([&] { return function(arguments...); }), what);
  }

  template <typename Handle>
  bool poll(CUresult (*query)(Handle), Handle handle) const {
    const CUresult result = context_.run_beside_captures([&] { return query(handle); });
    if (result == CUDA_ERROR_NOT_READY) return false;
    check(result, "cannot ask whether the work is done");
    return true;
  }

  Context context_;
  DeviceProperties properties_ = read_properties(context_);
  MemoryPool pool_{context_, properties_};
  RetiredModules retired_modules_{context_};
};

}  // namespace
}  // namespace kiln::runtime::cuda

namespace kiln::runtime {

std::unique_ptr<Device> open_cuda_device(int ordinal) {
  return std::make_unique<cuda::CudaDevice>(ordinal);
}

std::unique_ptr<Device> borrow_cuda_context(std::uintptr_t context) {
  return std::make_unique<cuda::CudaDevice>(reinterpret_cast<CUcontext>(context));
}

}  // namespace kiln::runtime
