// Where an array's elements live, and how they get from one place to another.
#include <sys/mman.h>

#include <cstdlib>

#include "codegen/overlap.hpp"
#include "core/fail.hpp"
#include "engine/access.hpp"
#include "engine/builtins.hpp"
#include "engine/capture.hpp"
#include "engine/dispatch.hpp"
#include "engine/engine_state.hpp"
#include "engine/external_memory.hpp"
#include "engine/host_copy.hpp"
#include "engine/storage.hpp"
#include "engine/transfer.hpp"

namespace kiln {

using detail::Access;
using detail::EngineState;
using detail::StreamState;

detail::Storage& Access::storage(const Array& array) {
  if (!array) fail(ErrorKind::value, "the array refers to nothing");
  return *array.storage_;
}

namespace {

EngineState& engine_of(const Array& array) { return *Access::storage(array).engine(); }

bool overlap(const Array& a, const Array& b) {
  return codegen::overlaps(detail::operand_of(a), detail::operand_of(b));
}

/// `source` is an array or a scalar, of the dtype that the kernel uses for `target`'s.
void assign(const Array& target, const Argument& source, const Stream* stream) {
  const Array bits = Access::reinterpret(target, detail::assign_dtype(target.dtype()));
  CallOptions options;
  options.stream = stream;
  detail::dispatch(engine_of(target).assign_kernel(), std::array{source, Argument(bits)}, options);
}

void copy_on_device(const Array& to, const Array& from, const Stream* stream) {
  EngineState& engine = engine_of(to);
  if (!engine.shares_device_with(engine_of(from))) {
    to.copy_from(from.download(), stream);
    return;
  }
  if (!to.is_contiguous() || !from.is_contiguous() || overlap(to, from)) {
    assign(to, Access::reinterpret(from, detail::assign_dtype(from.dtype())), stream);
    return;
  }
  StreamState& queue = engine.stream(stream);
  Access::storage(to).use_on(queue);
  Access::storage(from).use_on(queue);
  engine.device().copy(to.data(), from.data(), to.bytes(), queue.handle());
}

void copy_to_device(const Array& to, const Array& from, const Stream* stream) {
  StreamState& queue = engine_of(to).stream(stream);
  detail::refuse_in_capture(queue, "upload");
  const Array landing =
      to.is_contiguous() ? to : EngineState::allocate(to.shape(), to.dtype(), queue);
  Access::storage(landing).use_on(queue);
  detail::upload(landing, from, queue);
  if (!to.is_contiguous()) copy_on_device(to, landing, stream);
}

void copy_to_host(const Array& to, const Array& from, const Stream* stream) {
  StreamState& queue = engine_of(from).stream(stream);
  detail::refuse_in_capture(queue, "download");
  Access::storage(from).join(queue);
  detail::download(to, from.is_contiguous() ? from : from.copy(stream), queue);
}

/// Touching a new page costs more than filling it, so a large array asks for large pages.
void* allocate_on_host(std::size_t bytes) {
  constexpr std::size_t large_page = 2 << 20;
  if (bytes < 2 * large_page) return std::malloc(std::max<std::size_t>(bytes, 1));
  void* memory = nullptr;
  if (posix_memalign(&memory, large_page, bytes) != 0) return nullptr;
  madvise(memory, bytes, MADV_HUGEPAGE);
  return memory;
}

void check_writable(const Array& array) {
  if (!array.is_writable()) fail(ErrorKind::value, "the array is read-only");
}

}  // namespace

Array Array::empty_on_host(const Dims& shape, DType dtype) {
  const std::size_t bytes = element_count(shape) * size_of(dtype);
  void* const memory = allocate_on_host(bytes);
  if (memory == nullptr)
    fail(ErrorKind::out_of_memory, "cannot allocate {} bytes on the host", bytes);
  return on_host({.data = memory, .dtype = dtype, .shape = shape, .owner = {memory, std::free}});
}

Array Array::on_host(ExternalMemory memory) {
  return detail::view_external(std::move(memory), nullptr);
}

bool Array::is_on_host() const { return Access::storage(*this).engine() == nullptr; }

std::optional<int> Array::gpu() const {
  if (is_on_host()) return std::nullopt;
  const runtime::DeviceProperties& device = engine_of(*this).device().properties();
  return device.target.is_cpu() ? std::nullopt : std::optional(device.ordinal);
}

Array Array::copy(const Stream* stream) const {
  Array result = is_on_host()
                     ? empty_on_host(shape_, dtype_)
                     : EngineState::allocate(shape_, dtype_, engine_of(*this).stream(stream));
  result.copy_from(*this, stream);
  return result;
}

void Array::copy_from(const Array& source, const Stream* stream) const {
  const bool to_host = is_on_host();
  const bool from_host = source.is_on_host();
  check_writable(*this);
  if (source.dtype_ != dtype_) {
    fail(ErrorKind::type, "cannot copy {} values into an array of {}", name_of(source.dtype_),
         name_of(dtype_));
  }
  if (source.shape_ != shape_) {
    fail(ErrorKind::value, "cannot copy shape {} into shape {}", to_string(source.shape_),
         to_string(shape_));
  }
  if (size() == 0) return;
  if (to_host && from_host) {
    detail::copy_on_host(*this, overlap(*this, source) ? source.copy() : source);
  } else if (to_host) {
    copy_to_host(*this, source, stream);
  } else if (from_host) {
    copy_to_device(*this, source, stream);
  } else {
    copy_on_device(*this, source, stream);
  }
}

void Array::fill(const Scalar& value, const Stream* stream) const {
  check_writable(*this);
  const Scalar element = value.to(dtype_);
  if (!is_on_host()) {
    assign(*this, Scalar::load(detail::assign_dtype(dtype_), element.data()), stream);
    return;
  }
  copy_from(on_host({.data = const_cast<void*>(element.data()),
                     .dtype = dtype_,
                     .shape = shape_,
                     .strides = Dims::filled(rank(), 0)}));
}

Array Array::download(const Stream* stream) const {
  Array result = empty_on_host(shape_, dtype_);
  result.copy_from(*this, stream);
  return result;
}

void Array::download_to(void* values, DType dtype) const {
  on_host({.data = values, .dtype = dtype, .shape = shape_}).copy_from(*this);
}

Scalar Array::item() const {
  if (size() != 1)
    fail(ErrorKind::value, "an array of shape {} is not one value", to_string(shape_));
  return Scalar::load(dtype_, download().data());
}

void Array::share_with(std::uintptr_t stream) const {
  if (is_on_host()) return;
  const auto consumer = engine_of(*this).adopt_stream(runtime::StreamHandle{stream}, nullptr);
  storage_->join(*consumer);
  if (consumer->is_default()) {
    storage_->use_on(*consumer);
  } else {
    storage_->lose_track();
  }
}

}  // namespace kiln
