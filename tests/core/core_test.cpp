#include <kiln/dims.hpp>
#include <kiln/scalar.hpp>

#include <cmath>
#include <limits>

#include "tests/support/catch.hpp"

namespace kiln::test {

TEST_CASE("dtypes are found by NumPy's names, aliases and codes") {
  for (const DTypeInfo& entry : all_dtypes) {
    CHECK(find_dtype(entry.name) == entry.dtype);
    CHECK(visit_dtype(entry.dtype, []<typename T>(T) { return dtype_of<T>; }) == entry.dtype);
  }
  CHECK(find_dtype("float") == DType::float64);
  CHECK(find_dtype("intc") == DType::int32);
  CHECK(find_dtype("c8") == DType::complex64);
  for (const char* unknown : {"", "f", "f3", "f4x", "float33"}) CHECK_FALSE(find_dtype(unknown));
}

TEMPLATE_TEST_CASE("every 16-bit real survives a round trip", "", Float16, BFloat16) {
  int changed = 0;
  for (int bits = 0; bits < 0x10000; ++bits) {
    TestType value{};
    value.bits = bits;
    changed += !std::isnan(float{value}) && TestType(float{value}).bits != bits;
  }
  CHECK(changed == 0);
}

TEST_CASE("16-bit reals round once, to nearest even") {
  CHECK(Float16(1.0).bits == 0x3c00);
  CHECK(Float16(2049.0) == 2048.0F);
  CHECK(Float16(2049.0000001) == 2050.0F);  // Going through float would give 2048.
  CHECK(Float16(65519.0) == 65504.0F);
  CHECK(std::isinf(Float16(65520.0)));
  CHECK(Float16(std::ldexp(1.0, -24)).bits == 1);
  CHECK(Float16(std::ldexp(1.0, -25)).bits == 0);
  CHECK(BFloat16(1.0).bits == 0x3f80);
  CHECK(BFloat16(259.0) == 260.0F);
}

TEST_CASE("a scalar keeps its value or is refused") {
  constexpr auto top = std::numeric_limits<std::uint64_t>::max();
  CHECK(Scalar(top).as<std::uint64_t>() == top);
  CHECK(Scalar(-128.0).as<std::int8_t>() == -128);
  CHECK(Scalar(true).as<float>() == 1);
  CHECK(Scalar(3).as<std::complex<float>>() == std::complex<float>(3, 0));
  check_fails(ErrorKind::overflow, {"256", "uint8"}, [] { Scalar(256).to(DType::uint8); });
  check_fails(ErrorKind::overflow, {"-1"}, [] { Scalar(-1).to(DType::uint64); });
  check_fails(ErrorKind::overflow, {"int64"}, [] { Scalar(0x1p63).to(DType::int64); });
  check_fails(ErrorKind::type, {"2.7"}, [] { Scalar(2.7).to(DType::int32); });
  check_fails(ErrorKind::type, {"nan"}, [] { Scalar(std::nan("")).to(DType::int32); });
  check_fails(ErrorKind::type, {"imaginary"}, [] { Scalar(std::complex(1.0, 2.0)).as<double>(); });
}

TEST_CASE("shape arithmetic never overflows") {
  CHECK(element_count({}) == 1);
  CHECK(element_count({3, 0, 5}) == 0);
  CHECK(c_strides({2, 3, 5}, 4) == Dims{60, 20, 4});
  check_fails(ErrorKind::value, {"negative"}, [] { element_count({2, -1}); });
  check_fails(ErrorKind::value, {"too many"}, [] { element_count({1LL << 40, 0, 1LL << 40}); });
  check_fails(ErrorKind::value, {"at most 32"}, [] { Dims::filled(33, 1); });
}

}  // namespace kiln::test
