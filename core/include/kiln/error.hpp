#pragma once

#include <kiln/export.hpp>

#include <cstdint>
#include <stdexcept>
#include <string>

namespace kiln {

enum class ErrorKind : std::uint8_t {
  type,           ///< A wrong dtype, kind of argument or argument count.
  value,          ///< A wrong shape, size, name or setting.
  axis,           ///< An axis out of range.
  index,          ///< An index out of range.
  overflow,       ///< A scalar that its parameter cannot hold.
  layout,         ///< A non-contiguous array where a kernel needs a plain pointer.
  compile,        ///< The compiler refused a kernel; the message holds its log.
  unavailable,    ///< A driver, compiler, device or precompiled variant is missing.
  out_of_memory,  ///< The device stays usable.
  device,         ///< The device refused a request, and stays usable.
  device_fault,   ///< A kernel crashed, and the device's context is lost.
  file,           ///< A file that cannot be read, written or understood.
};

/// Every failure that Kiln reports.
class KILN_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace kiln
