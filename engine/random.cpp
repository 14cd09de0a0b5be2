#include <kiln/random.hpp>

#include <cmath>
#include <mutex>
#include <utility>

#include "core/fail.hpp"

namespace kiln {
namespace {

/// Each element of the output is a batch of values, and `p` and `q` describe the distribution.
Kernel distribution(const Engine& engine, const std::string& name) {
  return engine.elementwise(
      {.name = "random_" + name,
       .in_params = "uint64 seed, uint64 start, T p, T q",
       .out_params = "B batch",
       .operation = "kiln::random::" + name + "({seed, start + i}, p, q).store(batch)",
       .preamble = "#include <kiln/random.cuh>"});
}

void check_real(std::string_view name, DType dtype) {
  if (dtype == DType::float32 || dtype == DType::float64) return;
  fail(ErrorKind::type, "{}: makes float32 or float64, not {}", name, name_of(dtype));
}

Scalar integer_bound(const Scalar& bound, DType dtype) {
  try {
    const Scalar converted = bound.to(dtype);
    if (dtype != DType::boolean || bound.as<std::uint8_t>() <= 1) return converted;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::overflow) throw;
  }
  fail(ErrorKind::value, "integers: {} is out of range for {}", to_string(bound), name_of(dtype));
}

}  // namespace

struct Random::State {
  Engine engine;
  std::uint64_t seed;
  std::uint64_t position = 0;  ///< In Philox blocks.
  std::mutex mutex{};
  Kernel uniform = distribution(engine, "uniform");
  Kernel normal = distribution(engine, "normal");
  Kernel integers = distribution(engine, "integers");

  /// The seed, and the first of `blocks` positions that no other call gets.
  std::pair<std::uint64_t, std::uint64_t> reserve(std::int64_t blocks) {
    const std::scoped_lock lock(mutex);
    return {seed, std::exchange(position, position + blocks)};
  }

  Array draw(const Kernel& kernel, const Dims& shape, const Scalar& p, const Scalar& q,
             const Stream* stream) {
    const DType dtype = p.dtype();
    const std::int64_t count = element_count(shape);
    const std::size_t batch = size_of(dtype) == 8 ? 2 : 4;
    const DType batch_dtype =
        find_dtype(DTypeKind::unsigned_integer, batch * size_of(dtype)).value_or(DType::complex128);
    const Array batches =
        engine.empty({std::int64_t((count + batch - 1) / batch)}, batch_dtype, stream);
    const auto [key, start] = reserve(batches.size());
    CallOptions options;
    options.stream = stream;
    kernel.launch(std::array<Argument, 5>{key, start, p, q, batches}, options);
    return batches.view(dtype).slice(0, {.stop = count}).reshape(shape);
  }
};

Random::Random(const Engine& engine, std::uint64_t seed) : state_(new State{engine, seed}) {}

void Random::seed(std::uint64_t seed) const {
  const std::scoped_lock lock(state_->mutex);
  state_->seed = seed;
  state_->position = 0;
}

Array Random::uniform(const Dims& shape, DType dtype, double low, double high,
                      const Stream* stream) const {
  check_real("uniform", dtype);
  const auto round = [&](double value) { return Scalar(value).to(dtype).as<double>(); };
  if (!std::isfinite(round(round(high) - round(low)))) {
    fail(ErrorKind::overflow, "uniform: {} to {} is too wide for {}", low, high, name_of(dtype));
  }
  return state_->draw(state_->uniform, shape, Scalar(low).to(dtype), high, stream);
}

Array Random::normal(const Dims& shape, DType dtype, double mean, double deviation,
                     const Stream* stream) const {
  check_real("normal", dtype);
  if (deviation < 0) fail(ErrorKind::value, "normal: the deviation {} is negative", deviation);
  return state_->draw(state_->normal, shape, Scalar(mean).to(dtype), deviation, stream);
}

Array Random::integers(const Dims& shape, DType dtype, const Scalar& first, const Scalar& last,
                       const Stream* stream) const {
  const DTypeKind kind = kind_of(dtype);
  if (kind == DTypeKind::real || kind == DTypeKind::complex) {
    fail(ErrorKind::type, "integers: cannot make {}", name_of(dtype));
  }
  const Scalar low = integer_bound(first, dtype);
  const Scalar high = integer_bound(last, dtype);
  if (kind == DTypeKind::signed_integer ? low.as<std::int64_t>() > high.as<std::int64_t>()
                                        : low.as<std::uint64_t>() > high.as<std::uint64_t>()) {
    fail(ErrorKind::value, "integers: there are none from {} up to {}", to_string(first),
         to_string(last));
  }
  return state_->draw(state_->integers, shape, low, high, stream);
}

}  // namespace kiln
