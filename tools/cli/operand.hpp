#pragma once

#include <kiln/engine.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace kiln::cli {

/// Gives a new, C-ordered array on the device.
using ArrayMaker = std::function<Array(const Dims& shape, DType dtype)>;

/// What the command line says of one argument.
struct Operand {
  std::string name;
  DType dtype = DType::float32;
  std::optional<Dims> shape{};  ///< Absent for a scalar.
  bool is_transposed = false;   ///< Whether the first axis is the fast one.
  Scalar scalar{};
  Array values{};          ///< In host memory; refers to nothing if the array is to be new.
  bool is_output = false;  ///< Whether the kernel may write to it.

  /// `text` is NAME=FILE.npy, NAME=NUMBER, or NAME=DTYPE[SHAPE] with an optional ".T".
  static Operand parse(std::string_view text);

  ArgumentSpec spec() const;
  /// Puts an array on the device. A new one comes from `make`.
  Array upload(const Engine& engine, const ArrayMaker& make) const;
};

/// Splits "NAME=VALUE". `form` is how the user should have written it.
std::pair<std::string, std::string> split_assignment(std::string_view text, std::string_view form);

DType parse_dtype(std::string_view name);

}  // namespace kiln::cli
