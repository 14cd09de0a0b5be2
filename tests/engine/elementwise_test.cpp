#include "tests/support/engine.hpp"

namespace kiln::test {

using Ints = std::vector<int>;

TEST_CASE("one kernel serves every dtype") {
  const Kernel kernel = map_kernel("T x, T scale", "T y", "y = x * scale + x");
  for (const DTypeInfo& entry : all_dtypes) {
    INFO(entry.name);
    const Array x = engine().empty({1003}, entry.dtype);
    x.fill(7);
    const Array y = kernel(x, 3);
    CHECK(y.dtype() == entry.dtype);
    for (const int at : {0, 1002}) {
      CHECK(y.index({at}).item().as<int>() == (entry.dtype == DType::boolean ? 1 : 28));
    }
  }
}

TEST_CASE("0-d arrays have one element and empty ones none") {
  const Kernel add = map_kernel("T x, T y", "T z", "z = x + y");
  const Array sum = add(counting<int>({}, 5), 2);
  CHECK(sum.shape().empty());
  CHECK(sum.item().as<int>() == 7);
  CHECK(add(counting<int>({3, 0, 1}), counting<int>({5})).shape() == Dims{3, 0, 5});
}

TEST_CASE("several outputs are all returned") {
  const Kernel divide =
      map_kernel("T x, T y", "T quotient, T remainder", "quotient = x / y; remainder = x % y");
  const auto [quotient, remainder] = divide.call<2>(counting<int>({3}, 6), 4);
  CHECK(quotient.to_vector<int>() == Ints{1, 1, 2});
  CHECK(remainder.to_vector<int>() == Ints{2, 3, 0});
  check_fails(ErrorKind::type, {"call<2>"}, [&] { divide(counting<int>({3}), 4); });
}

TEST_CASE("plain inputs are read as they were before the call") {
  const Kernel butterfly =
      map_kernel("T p, T q", "T sum, T difference", "sum = p + q; difference = p - q");
  const Array p = counting<int>({2}, 10);
  const Array q = counting<int>({2}, 1);
  butterfly(p, q, p, q);
  CHECK(p.to_vector<int>() == Ints{11, 13});
  CHECK(q.to_vector<int>() == Ints{9, 9});

  const Kernel add = map_kernel("T x, T y", "T z", "z = x + y");
  const Array square = counting<int>({100, 100});
  add(square, square.transpose(), square);
  CHECK(square.to_vector<int>() == square.transpose().to_vector<int>());
  CHECK(square.index({99, 0}).item().as<int>() == 9999);
}

TEST_CASE("an operand stays in memory when the code or another array can see it there") {
  const Array x = counting<int>({9});
  const Kernel next =
      map_kernel("T x", "T y", "y = after(x)", "T after(const T& v) { return (&v)[1]; }");
  CHECK(next(x.slice(0, {.stop = 8})).to_vector<int>() == Ints{1, 2, 3, 4, 5, 6, 7, 8});

  const Array y = engine().zeros({8}, DType::int32);
  map_kernel("", "T y, raw T same", "same[i] = 5; if (i == 2) y += 1")(y, y);
  CHECK(y.to_vector<int>() == Ints{5, 5, 6, 5, 5, 5, 5, 5});
}

TEST_CASE("code that sees its thread runs element i on thread i") {
  const Kernel kernel = map_kernel("", "int32 y", "y = 100 * blockIdx.x + threadIdx.x");
  const Array y = engine().empty({3, 2}, DType::int32).transpose();
  kernel(y, block_size(4));
  CHECK(y.to_vector<int>() == Ints{0, 1, 2, 3, 100, 101});
}

TEST_CASE("a PyCUDA kernel takes vectors only if each pointer appears as p[i]") {
  const auto access_bytes = [](std::string operation) {
    const Kernel kernel = engine().kernel(PointerElementwiseDefinition{
        .arguments = "int *x, int *y", .operation = std::move(operation)});
    const Array y = counting<int>({6}, 1);
    kernel(counting<int>({6}), y);
    CHECK(y.to_vector<int>() == Ints{0, 2, 6, 12, 20, 30});
    const ArgumentSpec array{DType::int32, Dims{6}};
    return kernel.plan(std::array{array, array}, {}).access_bytes;
  };
  CHECK(access_bytes("y[i] = x[i] * y[i]") == 16);
  CHECK(access_bytes("int& own = y[i]; own *= x[i]") == 16);
  CHECK(access_bytes("i = n - 1 - i; y[i] *= x[i]") == 4);
  CHECK(access_bytes("y[i] *= *(x + i)") == 4);
}

TEST_CASE("a bad call names the kernel and the argument, and writes nothing") {
  const Kernel saxpy = engine().elementwise({"saxpy", "int32 a, T x, T y", "T z", "z = a * x + y"});
  const Array x = counting<float>({4, 5});
  const Array z = engine().zeros({4, 5}, DType::float32);
  const auto refuses = [&](ErrorKind kind, std::string_view part, const auto&... arguments) {
    check_fails(kind, {"saxpy", part}, [&] { saxpy(arguments...); });
  };
  refuses(ErrorKind::type, "takes 3 arguments", 2, x);
  refuses(ErrorKind::type, "'y' is float64", 2, x, counting<double>({4, 5}), z);
  refuses(ErrorKind::type, "'a' is float32, but is declared int32", x, x, x, z);
  refuses(ErrorKind::type, "'z' must be an array", 2, x, x, 1);
  refuses(ErrorKind::type, "'a': 2.5", 2.5, x, x, z);
  refuses(ErrorKind::type, "'y' is in host memory", 2, x, x.download(), z);
  refuses(ErrorKind::type, "'axis'", 2, x, x, z, axis(0));
  refuses(ErrorKind::overflow, "'a'", 1LL << 31, x, x, z);
  refuses(ErrorKind::value, "'y' has shape [4, 3]", 2, x, counting<float>({4, 3}), z);
  refuses(ErrorKind::value, "'z' has shape [5]", 2, x, x, z.index({0}));
  refuses(ErrorKind::value, "'x' refers to nothing", 2, Array(), x, z);
  CHECK(z.to_vector<float>() == std::vector<float>(20));
}

TEST_CASE("a bad definition is refused at once") {
  check_fails(ErrorKind::type, {"map", "float33"}, [] { map_kernel("float33 x", "T y", ""); });
  check_fails(ErrorKind::value, {"map", "'T x y z'"}, [] { map_kernel("T x y z", "T y", ""); });
  check_fails(ErrorKind::value, {"map", "'x'"}, [] { map_kernel("T x", "T x", ""); });
  check_fails(ErrorKind::value, {"two words"}, [] { engine().elementwise({.name = "two words"}); });
}

TEST_CASE("a compile error points into the user's own string") {
  const Kernel kernel = map_kernel("T x", "T y", "y = x;\ny += alpah");
  const std::string_view place = engine().device().is_gpu ? "map.operation(2)" : "map.operation:2";
  check_fails(ErrorKind::compile, {place, "alpah"}, [&] { kernel(counting<int>({3})); });
}

TEST_CASE("a macro among the options cannot reach Kiln's own headers") {
  const Kernel kernel = engine().elementwise({.in_params = "T x",
                                              .out_params = "T y",
                                              .operation = "y = x * lanes + rank",
                                              .options = {"-Dlanes=3", "-Drank"}});
  CHECK(kernel(counting<int>({2})).to_vector<int>() == Ints{1, 4});
}

}  // namespace kiln::test
