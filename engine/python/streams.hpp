#pragma once

#include <kiln/stream.hpp>

#include <cstdint>
#include <optional>

#include "engine/python/errors.hpp"

namespace kiln::python {

/// DLPack and the CUDA Array Interface spell the legacy default stream 1, where Kiln spells it 0.
constexpr std::uintptr_t to_protocol_stream(std::uintptr_t handle) { return handle ? handle : 1; }
constexpr std::uintptr_t from_protocol_stream(std::uintptr_t handle) {
  return handle == 1 ? 0 : handle;
}

/// The stream that a call works on: the one given, else the thread's current one, else the default.
class CallStream {
 public:
  /// `given` is null, None, a kiln.Stream or another library's stream.
  explicit CallStream(nb::handle given = {});

  /// Null for the default stream.
  const Stream* get() const { return stream_ ? &*stream_ : nullptr; }
  Stream operator*() const;
  std::uintptr_t handle() const { return stream_ ? stream_->handle() : 0; }

  /// CuPy's current stream, once one of the call's arrays has asked for it.
  mutable std::optional<std::uintptr_t> of_cupy;

 private:
  std::optional<Stream> stream_;
};

}  // namespace kiln::python
