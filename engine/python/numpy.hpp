// NumPy's dtypes, scalars and arrays. NumPy is imported on first use, and ml_dtypes on the first
// use of bfloat16.
#pragma once

#include <kiln/array.hpp>

#include <optional>
#include <span>

#include "engine/python/errors.hpp"

namespace kiln::python {

nb::handle numpy();

bool is_numpy_array(nb::handle value);
/// An array or a scalar, of any dtype.
bool is_from_numpy(nb::handle value);

/// Takes whatever `numpy.dtype` does, and "bfloat16".
DType to_dtype(nb::handle spec);
nb::handle numpy_dtype(DType dtype);

/// Nothing unless `value` is a NumPy scalar of one of Kiln's dtypes.
std::optional<Scalar> from_numpy_scalar(nb::handle value);

/// The bytes of a record, or of an array of one. Nothing if `value` has no structured dtype.
std::optional<std::span<const std::byte>> record_bytes(nb::handle value);

/// A NumPy array as a host array.
class HostView {
 public:
  /// Views the array, or a converted copy if it is misaligned or in the other byte order.
  explicit HostView(nb::handle source);

  nb::handle source() const { return source_; }
  const Array& array() const { return array_; }
  /// Brings what was written to `array()` to the source.
  void write_back() const;

 private:
  nb::object source_;
  nb::object converted_;
  Array array_;
};

/// A NumPy view of a C-ordered host array.
nb::object to_numpy(Array host);

}  // namespace kiln::python
