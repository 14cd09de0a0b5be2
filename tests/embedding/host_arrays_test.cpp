// Host arrays several times larger than the device's memory.
#include <cstring>

#include "tests/embedding/host.hpp"

namespace kiln::test {
namespace {

using Longs = std::vector<std::int64_t>;

const Engine& small_engine() {
  static const auto* const shared = new Engine(engine_limited_to(256 << 10));
  return *shared;
}

/// Values in no order, and few of them twice.
Array scattered(const Dims& shape) {
  const Array array = Array::empty_on_host(shape, DType::int64);
  for (std::int64_t at = 0; at < array.size(); ++at) {
    static_cast<std::int64_t*>(array.data())[at] = (at + 1) * 7919 % 100'003;
  }
  return array;
}

/// Calls the kernel on host arrays in chunks and, for reference, on copies on a roomy device.
void check_like_device(const Definition& definition, const std::vector<Array>& arrays,
                       const CallOptions& options = {}) {
  std::vector<Array> copies;
  copies.reserve(arrays.size());
  for (const Array& array : arrays) copies.push_back(engine().upload(array));
  const auto results = [&](const Engine& on, std::vector<Array> all) {
    const std::vector<Argument> arguments(all.begin(), all.end());
    std::ranges::copy(on.kernel(definition).launch(arguments, options), std::back_inserter(all));
    return all;
  };
  const std::vector<Array> wanted = results(general_engine(), copies);
  const std::vector<Array> got = results(small_engine(), arrays);
  REQUIRE(got.size() == wanted.size());
  for (std::size_t at = 0; at < got.size(); ++at) {
    INFO("array " << at);
    CHECK(got[at].is_on_host());
    REQUIRE(got[at].shape() == wanted[at].shape());
    CHECK(std::memcmp(got[at].copy().data(), wanted[at].download().data(), got[at].bytes()) == 0);
  }
}

CallOptions along(const Dims& axes, bool keep = false) {
  CallOptions options;
  options.axes = axes;
  options.keepdims = keep;
  return options;
}

using Map = ElementwiseDefinition;

TEST_CASE("spans and vectors are host arrays") {
  const Kernel axpy = small_engine().elementwise({"axpy", "T a, T x", "T y", "y += a * x"});
  for (const std::size_t count : {3, 100'003}) {
    const Longs x = iota_vector<std::int64_t>(count);
    Longs y = x;
    axpy(2, std::span(x), y);
    axpy(-3, x, std::span(y));
    CHECK((y == Longs(count)));
    check_fails(ErrorKind::value, {"'y' is read-only"}, [&] { axpy(1, y, x); });
  }
}

TEST_CASE("chunked maps broadcast, and follow any strides") {
  const Map add{"add", "T x, T y", "T z", "z = x + y"};
  check_like_device(add, {scattered({301, 1}), scattered({299})});
  check_like_device(add, {scattered({3, 40'001}), scattered({40'001}).slice(0, {.step = -1})});
  check_like_device(add, {scattered({299, 301}).transpose(), scattered({301, 1}),
                          scattered({301, 598}).slice(1, {.step = 2})});
}

TEST_CASE("an output that may be left alone keeps its old values") {
  check_like_device(Map{"some", "T x", "T y", "if (x % 2) y = x"},
                    {scattered({50'000}), scattered({50'001}).slice(0, {.start = 1})});
}

TEST_CASE("a chunk sees the whole loop's i and size, and whole raw arrays") {
  check_like_device(
      Map{"place", "T x, raw T table", "T y, raw T count",
          "y = x + i * _ind.size() + table[i % 7]; atomicAdd(&count[0], 1)"},
      {scattered({299, 301}).transpose(), scattered({7}), scattered({301, 299}), scattered({1})});
}

TEST_CASE("an input that the output overlaps reads as it was") {
  const Kernel increment = small_engine().elementwise(increment_definition());
  Longs values = iota_vector<std::int64_t>(50'001);
  increment(std::span(values).first(50'000), std::span(values).last(50'000));
  CHECK((values == iota_vector<std::int64_t>(50'001)));
  increment(values, values);
  CHECK((values == iota_vector<std::int64_t>(50'001, 1)));
}

TEST_CASE("PyCUDA's forms run in chunks") {
  check_like_device(PointerElementwiseDefinition{"add", "const long *x, long *y", "y[i] += x[i]"},
                    {scattered({50'000}), scattered({50'000})});
  check_like_device(
      PointerReductionDefinition{"sum", DType::int16, "0", "a + b", "x[i] % 3", "const long *x"},
      {scattered({50'000})});
}

TEST_CASE("a chunked reduction runs its post-map once, on any axes") {
  ReductionDefinition sum = sum_definition();
  sum.post_map_expr = "y += a * 2 + 1";
  check_like_device(sum, {scattered({70'001}), scattered({})});
  check_like_device(sum, {scattered({3, 30'001}), scattered({3})}, along({1}));
  check_like_device(sum, {scattered({3, 30'001}), scattered({1, 30'001})}, along({0}, true));
  check_like_device(sum, {scattered({30'001, 3}), scattered({30'001})}, along({-1}));
  check_like_device(sum, {scattered({50, 40, 30}).transpose(), scattered({40})}, along({0, 2}));
}

TEST_CASE("a chunked reduction keeps structs, positions and sizes, with no identity") {
  const ReductionDefinition argmax{
      .name = "argmax",
      .in_params = "T x",
      .out_params = "T most, int64 place",
      .map_expr = "Best{x, _J, _j} // The same on every chunk.",
      .reduce_expr = "a.value > b.value || (a.value == b.value && a.at < b.at) ? a : b",
      .post_map_expr = "most = a.value + _in_ind.size(), place = a.at + 3 * a.flat + 5 * _i",
      .reduce_type = "Best",
      .preamble = "struct Best { T value; int at; long long flat; };"};
  check_like_device(argmax, {scattered({250, 251})});
  check_like_device(argmax, {scattered({20, 2001})}, along({0}));
  check_like_device(argmax, {scattered({4, 5, 2001})}, along({0, 2}));
}

TEST_CASE("a narrow output is totalled in a wider type across chunks") {
  ReductionDefinition mean = sum_definition();
  mean.post_map_expr = "y = a / _in_ind.size()";
  const std::vector<std::uint8_t> values(300'000, 201);
  CHECK(small_engine().reduction(mean)(values).item().as<int>() == 201);
}

TEST_CASE("a chunked sum has the same bits on any number of threads") {
  std::vector<float> values(100'000);
  for (std::size_t at = 0; at < values.size(); ++at) values[at] = 1.0F / static_cast<float>(at + 1);
  const auto sum_on = [&](int threads) {
    const Engine guest = engine_with([&](EngineOptions& options) {
      options.memory_limit = 256 << 10;
      options.copy_threads = threads;
    });
    return guest.reduction(sum_definition())(values).item().as<float>();
  };
  CHECK(sum_on(1) == sum_on(16));
  CHECK(std::abs(sum_on(3) - std::accumulate(values.begin(), values.end(), 0.0)) < 1e-4);
}

TEST_CASE("a kernel that cannot be chunked is staged whole, or refused with the reason") {
  const Map next{"next", "T x", "T y", "y = i + 1 < _ind.size() ? (&x)[1] : 0"};
  check_like_device(next, {scattered({5000})});
  check_fails(ErrorKind::out_of_memory, {"next", "at once", "address of an element"},
              [&] { small_engine().kernel(next)(scattered({50'000})); });
}

TEST_CASE("a chunked call that fails to compile changes nothing") {
  Longs values(50'000, 1);
  const Kernel broken = small_engine().elementwise({"broken", "T x", "T y", "y = nowhere + i"});
  check_fails(ErrorKind::compile, {"operation", "nowhere"}, [&] { broken(values, values); });
  CHECK((values == Longs(50'000, 1)));
}

TEST_CASE("large uploads and downloads keep every element, at any strides") {
  const Array host = scattered({1500, 1001});
  const Array device = engine().upload(host.transpose());
  const Array back = Array::empty_on_host(host.shape(), host.dtype());
  back.transpose().copy_from(device);
  CHECK(std::memcmp(back.data(), host.data(), host.bytes()) == 0);
  CHECK(std::memcmp(engine().upload(host).download().data(), host.data(), host.bytes()) == 0);
}

}  // namespace
}  // namespace kiln::test
