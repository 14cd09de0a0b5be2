#include "engine/c_api/boundary.hpp"

#include <new>
#include <string>

namespace kiln::c_api {
namespace {

thread_local std::string last_error;

constexpr kiln_status status_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::type: return KILN_ERROR_TYPE;
    case ErrorKind::value: return KILN_ERROR_VALUE;
    case ErrorKind::axis: return KILN_ERROR_AXIS;
    case ErrorKind::index: return KILN_ERROR_INDEX;
    case ErrorKind::overflow: return KILN_ERROR_OVERFLOW;
    case ErrorKind::layout: return KILN_ERROR_LAYOUT;
    case ErrorKind::compile: return KILN_ERROR_COMPILE;
    case ErrorKind::unavailable: return KILN_ERROR_UNAVAILABLE;
    case ErrorKind::out_of_memory: return KILN_ERROR_OUT_OF_MEMORY;
    case ErrorKind::device: return KILN_ERROR_DEVICE;
    case ErrorKind::device_fault: return KILN_ERROR_DEVICE_FAULT;
    case ErrorKind::file: return KILN_ERROR_FILE;
  }
  return KILN_ERROR_INTERNAL;
}

kiln_status report(kiln_status status, const char* message) noexcept {
  try {
    last_error = message;
  } catch (const std::bad_alloc&) {
    last_error.clear();
  }
  return status;
}

}  // namespace

kiln_status report_exception() noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return report(status_of(error.kind()), error.what());
  } catch (const std::bad_alloc&) {
    return report(KILN_ERROR_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    return report(KILN_ERROR_INTERNAL, error.what());
  } catch (...) {
    return report(KILN_ERROR_INTERNAL, "a callback threw an exception");
  }
}

DType to_dtype(const char* name) {
  const std::optional<DType> dtype = find_dtype(given(name, "the dtype"));
  if (!dtype) fail(ErrorKind::type, "'{}' is not a dtype", name);
  return *dtype;
}

Dims to_dims(int count, const std::int64_t* values) {
  if (count < 0) fail(ErrorKind::value, "there cannot be {} axes", count);
  if (count == 0) return {};
  return Dims({given(values, "the shape"), static_cast<std::size_t>(count)});
}

}  // namespace kiln::c_api

const char* kiln_last_error() { return kiln::c_api::last_error.c_str(); }
