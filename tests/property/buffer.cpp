#include "tests/property/buffer.hpp"

#include <fmt/format.h>

#include <cstring>

namespace kiln::test {
namespace {

template <typename T>
constexpr bool is_complex = kind_of(dtype_of<T>) == DTypeKind::complex;

template <typename T>
T element_for(std::int64_t value) {
  const auto real = static_cast<float>(value);
  if constexpr (is_complex<T>) {
    return {2 * real, -real};
  } else if constexpr (std::integral<T>) {
    return static_cast<T>(value);
  } else {
    return T(real);
  }
}

template <typename T>
std::int64_t value_of(T element) {
  if constexpr (is_complex<T>) {
    return static_cast<std::int64_t>(element.real() + element.imag());
  } else {
    return static_cast<std::int64_t>(static_cast<float>(element));
  }
}

}  // namespace

Buffer::Buffer(DType dtype, std::int64_t size, Dice& dice)
    : host_(Array::empty_on_host({size + (-size & (16 / size_of(dtype) - 1))}, dtype)) {
  visit_dtype(dtype, [&]<typename T>(T) {
    const int lowest = std::unsigned_integral<T> ? 0 : -largest_value;
    const int highest = std::same_as<T, bool> ? 1 : largest_value;
    std::generate_n(static_cast<T*>(host_.data()), host_.size(),
                    [&] { return element_for<T>(dice.between(lowest, highest)); });
  });
}

Values Buffer::read(const Values& offsets) const {
  Values values = offsets;
  visit_dtype(host_.dtype(), [&]<typename T>(T) {
    for (std::int64_t& value : values) value = value_of(static_cast<T*>(host_.data())[value]);
  });
  return values;
}

void Buffer::write(const Values& offsets, const Values& values) const {
  visit_dtype(host_.dtype(), [&]<typename T>(T) {
    for (std::size_t at = 0; at < offsets.size(); ++at) {
      static_cast<T*>(host_.data())[offsets[at]] = element_for<T>(values[at]);
    }
  });
}

std::optional<std::string> Buffer::find_difference(const Array& actual) const {
  if (std::memcmp(host_.data(), actual.data(), host_.bytes()) == 0) return std::nullopt;
  const int size = size_of(host_.dtype());
  for (std::int64_t byte = 0; byte < host_.bytes(); byte += size) {
    const std::byte* const wanted = static_cast<std::byte*>(host_.data()) + byte;
    const std::byte* const found = static_cast<std::byte*>(actual.data()) + byte;
    if (std::memcmp(wanted, found, size) == 0) continue;
    const Scalar expected = Scalar::load(host_.dtype(), wanted);
    const Scalar got = Scalar::load(host_.dtype(), found);
    return fmt::format("{} at byte {}, where {} belongs", to_string(got), byte,
                       to_string(expected));
  }
  return std::nullopt;
}

Values offsets_of(const Dims& shape, const Dims& strides, std::int64_t first) {
  Values offsets(element_count(shape), first);
  std::int64_t done = 1;
  for (int axis = shape.size() - 1; axis >= 0; done *= shape[axis--]) {
    for (std::int64_t at = done; at < done * shape[axis]; ++at) {
      offsets[at] = offsets[at - done] + strides[axis];
    }
  }
  return offsets;
}

}  // namespace kiln::test
