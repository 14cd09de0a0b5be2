// What a call would launch, worked out with no device and no memory.
#pragma once

#include <kiln/dims.hpp>
#include <kiln/dtype.hpp>

#include <optional>
#include <string>

namespace kiln {

/// Stands in for an argument.
struct ArgumentSpec {
  DType dtype = DType::float32;
  std::optional<Dims> shape{};    ///< Absent for a scalar.
  std::optional<Dims> strides{};  ///< In bytes; C order if absent.
  std::int64_t offset = 0;        ///< Bytes from an aligned address to the first element.
};

struct Plan {
  /// Names the code that runs: the types and the layout class, never an extent. Empty if the call
  /// has no elements.
  std::string variant;
  std::string schedule;  ///< The schedule's name, as "flat" or "rows".
  std::string reason;    ///< Why the layout gets this schedule.
  int access_bytes = 0;  ///< The widest load or store of an operand.
  /// For a large reduction, these two also depend on its registers, which only `inspect` knows.
  Dim3 grid;
  Dim3 block;
  unsigned dynamic_shared_bytes = 0;
};

struct CompiledVariant {
  std::string image;  ///< A cubin, or a shared object for the CPU device.
  std::string ptx;
  std::string log;
};

}  // namespace kiln
