#include "tools/cli/operand.hpp"

#include <charconv>

#include "tools/cli/errors.hpp"
#include "tools/cli/npy.hpp"

namespace kiln::cli {
namespace {

/// Removes a number from the front of `text`.
template <typename T>
std::optional<T> take_number(std::string_view& text) {
  T value{};
  const auto [end, error] =
      std::from_chars(text.begin() + (text.starts_with('+') ? 1 : 0), text.end(), value);
  if (error != std::errc{}) return std::nullopt;
  text = {end, text.end()};
  return value;
}

template <typename T>
std::optional<T> parse_number(std::string_view text) {
  const auto value = take_number<T>(text);
  return text.empty() ? value : std::nullopt;
}

/// Numbers are written, and typed, as in Python.
std::optional<Scalar> parse_scalar(std::string_view text) {
  if (text == "true" || text == "True") return true;
  if (text == "false" || text == "False") return false;
  if (const auto integer = parse_number<std::int64_t>(text)) return *integer;
  if (const auto large = parse_number<std::uint64_t>(text)) return *large;
  const auto first = take_number<double>(text);
  if (!first) return std::nullopt;
  if (text.empty()) return *first;
  if (text == "j") return std::complex(0.0, *first);
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  const auto second = take_number<double>(text);
  if (second && text == "j") return std::complex(*first, *second);
  return std::nullopt;
}

Dims parse_shape(const std::string_view text) {
  Dims shape;
  for (std::string_view rest = text; !rest.empty();) {
    const auto extent = take_number<std::int64_t>(rest);
    if (!extent || *extent < 0) fail_usage("[{}] is no shape; write it as [1024,3]", text);
    shape.push_back(*extent);
    rest.remove_prefix(std::min(rest.find_first_not_of(", "), rest.size()));
  }
  return shape;
}

Dims reversed(Dims dims) {
  std::ranges::reverse(dims);
  return dims;
}

}  // namespace

std::pair<std::string, std::string> split_assignment(std::string_view text, std::string_view form) {
  const std::size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos || equals + 1 == text.size()) {
    fail_usage("expected {}, but found '{}'", form, text);
  }
  return {std::string(text.substr(0, equals)), std::string(text.substr(equals + 1))};
}

DType parse_dtype(std::string_view name) {
  if (const auto dtype = find_dtype(name)) return *dtype;
  fail_usage("'{}' is no dtype; use a name of NumPy's, such as float32", name);
}

Operand Operand::parse(std::string_view text) {
  const auto [name, value] = split_assignment(text, "NAME=FILE.npy or NAME=NUMBER");
  if (const auto scalar = parse_scalar(value)) {
    return {.name = name, .dtype = scalar->dtype(), .scalar = *scalar};
  }
  const std::size_t open = value.find('[');
  if (open != std::string::npos && (value.ends_with("]") || value.ends_with("].T"))) {
    const Dims shape = parse_shape(value.substr(open + 1, value.rfind(']') - open - 1));
    const bool is_transposed = value.ends_with('T');
    return {name, parse_dtype(value.substr(0, open)), is_transposed ? reversed(shape) : shape,
            is_transposed};
  }
  const Array values = load_npy(value);
  return {.name = name, .dtype = values.dtype(), .shape = values.shape(), .values = values};
}

ArgumentSpec Operand::spec() const {
  if (!is_transposed) return {dtype, shape};
  return {dtype, shape, reversed(c_strides(reversed(*shape), size_of(dtype)))};
}

Array Operand::upload(const Engine& engine, const ArrayMaker& make) const {
  if (values) return engine.upload(values);
  return is_transposed ? make(reversed(*shape), dtype).transpose() : make(*shape, dtype);
}

}  // namespace kiln::cli
