#include <limits>

#include "tests/support/engine.hpp"

namespace kiln::test {

using Ints = std::vector<int>;

TEST_CASE("arrays of every dtype are made, filled and read back") {
  for (const DTypeInfo& entry : all_dtypes) {
    INFO(entry.name);
    const Array array = engine().zeros({3, 37}, entry.dtype);
    array.index({1}).fill(1);
    CHECK(array.index({0, -1}).item().as<double>() == 0);
    CHECK(array.index({1, 0}).item().as<double>() == 1);
    CHECK(array.index({1, -1}).item().as<double>() == 1);
    CHECK(array.index({2, 0}).item().as<double>() == 0);
  }
  CHECK(engine().zeros({}, DType::float64).to_vector<double>() == std::vector{0.0});
  CHECK(engine().zeros({4, 0}, DType::int32).to_vector<int>().empty());
}

TEST_CASE("subscripts follow NumPy") {
  const Array x = counting<int>({3, 4});
  CHECK(x.index({-1}).to_vector<int>() == Ints{8, 9, 10, 11});
  CHECK(x.index({Ellipsis{}, 1}).to_vector<int>() == Ints{1, 5, 9});
  CHECK(x.index({Slice{.step = -2}, Slice{1, 99, 2}}).to_vector<int>() == Ints{9, 11, 1, 3});
  CHECK(x.slice(-1, {-2, -99, -2}).to_vector<int>() == Ints{2, 0, 6, 4, 10, 8});
  CHECK(x.index({NewAxis{}, Slice{2, 1}}).shape() == Dims{1, 0, 4});
  check_fails(ErrorKind::index, {"index 3", "extent 3"}, [&] { x.index({3}); });
  check_fails(ErrorKind::index, {"too many"}, [&] { x.index({0, 0, 0}); });
  check_fails(ErrorKind::value, {"step"}, [&] { x.slice(0, {.step = 0}); });
  check_fails(ErrorKind::axis, {"axis 2"}, [&] { x.slice(2, {}); });
}

TEST_CASE("reshape gives a view where the strides allow one, and else a copy") {
  const Array x = counting<int>({4, 6});
  const Array even = x.slice(1, {.step = 2});
  CHECK(even.reshape({2, 1, -1}).data() == x.data());
  CHECK(even.reshape({2, 6}).strides() == Dims{48, 8});
  CHECK(x.transpose().reshape({3, 2, 2, 2}).strides() == Dims{8, 4, 48, 24});

  const Array flat = x.slice(0, {.stop = 2}).transpose().reshape({-1});
  CHECK(flat.data() != x.data());
  CHECK(flat.to_vector<int>() == Ints{0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11});
  check_fails(ErrorKind::value, {"[4, 6]", "[5, -1]"}, [&] { x.reshape({5, -1}); });
  check_fails(ErrorKind::value, {"[0, 0]"}, [&] { x.transpose({0, 0}); });
}

TEST_CASE("values are copied between any views, on the host or the device") {
  Ints host(6);
  const Array on_host = Array::on_host(host).reshape({2, 3});
  const Array x = counting<int>({3, 2});
  on_host.transpose().copy_from(x);
  CHECK(host == Ints{0, 2, 4, 1, 3, 5});
  x.slice(0, {.step = -1}).copy_from(on_host.transpose());
  CHECK(x.to_vector<int>() == Ints{4, 5, 2, 3, 0, 1});

  for (const Array& line : {counting<int>({5}), counting<int>({5}).download()}) {
    line.slice(0, {.start = 1}).copy_from(line.slice(0, {.stop = -1}));
    CHECK(line.to_vector<int>() == Ints{0, 0, 1, 2, 3});
  }
  check_fails(ErrorKind::type, {"int32", "float32"}, [&] { x.to_vector<float>(); });
  check_fails(ErrorKind::value, {"[2, 3]", "[3, 2]"}, [&] { x.copy_from(on_host); });
  check_fails(ErrorKind::value, {"read-only"},
              [&] { Array::on_host(std::as_const(host)).fill(1); });
  check_fails(ErrorKind::overflow, {"int32"}, [&] { x.fill(1LL << 40); });
}

TEST_CASE("memory that is given back is not reused while a view or a launch needs it") {
  const Kernel add = map_kernel("T x, T y", "T z", "z = x + y");
  Array total = counting<int>({100'000});
  for (int round = 0; round < 20; ++round) {
    total = add(total, counting<int>({100'000}));
    engine().empty({100'000}, DType::int32).fill(-1);
  }
  const Array last = std::exchange(total, {}).index({-1});
  engine().empty({100'000}, DType::int32).fill(-1);
  CHECK(last.item().as<int>() == 21 * 99'999);
}

TEST_CASE("extents, strides and steps that would overflow are refused") {
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  std::complex<double> element;
  const auto view = [&](const Dims& shape, const Dims& strides) {
    return Array::on_host({&element, DType::complex128, shape, strides});
  };
  check_fails(ErrorKind::value, {"too many"}, [] { engine().empty({most, 2}, DType::int8); });
  check_fails(ErrorKind::value, {"past any memory"}, [&] { view({3}, {most / 2}); });
  check_fails(ErrorKind::value, {"past any memory"}, [&] { view({3}, {-most - 1}); });
  check_fails(ErrorKind::value, {"too many"},
              [&] { view({1LL << 56, 1}, {0, 0}).view(DType::int8); });

  const Array x = counting<int>({4});
  check_fails(ErrorKind::value, {"too many"}, [&] { x.reshape({(1LL << 62) + 1, 4}); });
  CHECK(x.slice(0, {-most - 1, most, most}).to_vector<int>() == Ints{0});
  CHECK(x.slice(0, {most, -most - 1, -most - 1}).to_vector<int>() == Ints{3});

  const Kernel clear = engine().kernel(PointerElementwiseDefinition{"clear", "int *x", "x[0] = i"});
  CallOptions options;
  options.range = Slice{0, most, most / 2 + 1};
  check_fails(ErrorKind::value, {"past any memory"},
              [&] { clear.launch(std::array{Argument(x)}, options); });
  const std::vector<ArgumentSpec> wild{{DType::int32, Dims{5}, Dims{1LL << 62}}};
  check_fails(ErrorKind::value, {"past any memory"},
              [&] { map_kernel("T x", "T y", "y = x").plan(wild, {}, ""); });
}

TEST_CASE("a kernel cannot be given misaligned device memory") {
  const Array bytes = engine().zeros({64}, DType::uint8);
  check_fails(ErrorKind::value, {"multiples of 4"}, [&] {
    engine().wrap({.data = bytes.index({1}).data(), .dtype = DType::float32, .shape = {3}});
  });
}

}  // namespace kiln::test
