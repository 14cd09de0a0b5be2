#include <kiln/inspect.hpp>
#include <kiln/numpy.hpp>

#include <thread>

#include "tests/support/engine.hpp"

namespace kiln::test {
namespace {

using Floats = std::vector<float>;

ErrorKind failure_of(const auto& step) {
  try {
    step();
  } catch (const Error& error) {
    return error.kind();
  }
  FAIL("nothing was thrown");
  return {};
}

Floats evaluate(const std::string& expression) {
  const Function function = fuse(FusedDefinition{.in_params = "T x", .expression = expression});
  return function(counting<float>({2, 2})).to_vector<float>();
}

TEST_CASE("plain numbers are weak, and Scalars are not") {
  const Array x = np::arange(engine(), 0, 3, 1, DType::float32);
  CHECK((x * 0.5 + 1).to_vector<float>() == Floats{1, 1.5, 2});
  CHECK((x * Scalar(0.5)).dtype() == DType::float64);
  x += np::ones(engine(), {1}, DType::int8);
  CHECK(x.to_vector<float>() == Floats{1, 2, 3});
  const auto [quotient, rest] = np::divmod.call<2>(-x, 2);
  CHECK(quotient.to_vector<float>() == Floats{-1, -1, -2});
  CHECK(rest.to_vector<float>() == Floats{1, 0, 1});
  CHECK(failure_of([&] { np::divmod(x, 2); }) == ErrorKind::type);
  CHECK(failure_of([] { np::sqrt(2.0); }) == ErrorKind::type);
  CHECK(np::sqrt(4.0, on(engine())).item().as<double>() == 2);
}

TEST_CASE("a lambda is fused, with one result or several") {
  const Function centre = fuse([](const Expr& x, const Expr& scale) {
    return (x - np::sum(x, axis(1)).index({Slice{}, NewAxis{}}) / x.extent(1)) * scale;
  });
  CHECK(centre(counting<float>({2, 3}), 2).to_vector<float>() == Floats{-2, 0, 2, -2, 0, 2});
  const std::vector<ArgumentSpec> inputs{{DType::float16, Dims{64, 4096}}, {DType::float32}};
  CHECK(centre.plan(engine(), inputs).steps.size() == 1);

  const Function range = fuse([](const auto& x) { return std::tuple(np::min(x), np::max(x)); });
  const auto [low, high] = range.call<2>(counting<float>({50}, -7));
  CHECK(low.item().as<float>() == -7);
  CHECK(high.item().as<float>() == 42);
}

TEST_CASE("threads share a fused function") {
  const Function total = fuse([](const Expr& x) { return np::sum(x + 1); });
  std::array<float, 4> sums{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(sums.size());
    for (float& sum : sums) {
      threads.emplace_back([&] { sum = total(counting<float>({4})).item().as<float>(); });
    }
  }
  CHECK(sums == std::array<float, 4>{10, 10, 10, 10});
}

TEST_CASE("expressions have Python's precedence") {
  CHECK(evaluate("-x ** 2 + 2 ** -1.0 * 7 // 2 - 8 / 4 / 2") == Floats{0, -1, -4, -9});
  CHECK(evaluate("a = x.sum(0)\n\nb = (a >= 3) |\t(x == 0);where(b,\n 2**3**2, x)") ==
        Floats{512, 512, 2, 512});
  for (const char* wrong :
       {"", "x +", "y", "x < 1 < 2", "exq(x)", "x[0]", "sum(x, axes=1)", "x x"}) {
    CAPTURE(wrong);
    CHECK(failure_of([&] { evaluate(wrong); }) == ErrorKind::value);
  }
}

TEST_CASE("every class of row compiles for the GPU, and none spills") {
  const Function softmax = fuse([](const Expr& x) {
    const Expr e = np::exp(x - np::max(x, axis(1), keepdims()));
    return e / np::sum(e, axis(1), keepdims());
  });
  for (const std::int64_t length : {9, 4096, 4097}) {
    const std::vector<ArgumentSpec> inputs{{DType::float16, Dims{1000, length}}};
    const FunctionStep step = softmax.plan(engine(), inputs).steps.at(0);
    const Inspection inspection = inspect(step.kernel, step.arguments, step.options, "sm_90");
    CHECK(inspection.plan.schedule.starts_with("rowwise"));
    CHECK(inspection.resources->stack_bytes == 0);
  }
}

}  // namespace
}  // namespace kiln::test
