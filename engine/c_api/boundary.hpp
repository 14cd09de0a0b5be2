// What the handles hold, and the guard that turns exceptions into status codes.
#pragma once

#include <kiln/kiln.h>
#include <kiln/function.hpp>
#include <kiln/kiln.hpp>

#include <string_view>
#include <variant>

#include "core/fail.hpp"

// NOLINTBEGIN(readability-identifier-naming): the C header names them.
struct kiln_options {
  kiln::EngineOptions value;
};
struct kiln_engine {
  kiln::Engine value;
};
struct kiln_stream {
  kiln::Stream value;
};
struct kiln_graph {
  kiln::Graph value;
};
struct kiln_array {
  kiln::Array value;
};
struct kiln_kernel {
  /// A function belongs to no engine, so the one that runs it on host arrays is kept beside it.
  struct Function {
    kiln::Function function;
    kiln::Engine engine;
  };
  std::variant<kiln::Kernel, kiln::RawKernel, Function> value;
};
// NOLINTEND(readability-identifier-naming)

namespace kiln::c_api {

/// The status of the exception being handled, whose message becomes the thread's last error.
kiln_status report_exception() noexcept;

template <typename Body>
kiln_status guard(const Body& body) noexcept {
  try {
    body();
    return KILN_OK;
  } catch (...) {
    return report_exception();
  }
}

template <typename T>
T* given(T* pointer, std::string_view what) {
  if (pointer == nullptr) fail(ErrorKind::value, "{} is null", what);
  return pointer;
}

/// Sets `*result` to a new handle for what `make` returns.
template <typename Handle, typename Make>
kiln_status create(Handle** result, const Make& make) noexcept {
  return guard([&] {
    given(result, "the place for the result");
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): guard() catches it.
    *result = new Handle{make()};
  });
}

inline EngineOptions& get(kiln_options* options) {
  return given(options, "the options handle")->value;
}
inline const Engine& get(const kiln_engine* engine) { return given(engine, "the engine")->value; }
inline const Stream& get(const kiln_stream* stream) { return given(stream, "the stream")->value; }
inline const Array& get(const kiln_array* array) { return given(array, "the array")->value; }

inline const Stream* or_default(const kiln_stream* stream) {
  return stream != nullptr ? &stream->value : nullptr;
}

DType to_dtype(const char* name);
Dims to_dims(int count, const std::int64_t* values);

}  // namespace kiln::c_api
