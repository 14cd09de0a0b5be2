#include <kiln/benchmark.hpp>

#include <random>

#include "tools/cli/call.hpp"
#include "tools/cli/errors.hpp"
#include "tools/cli/json.hpp"

namespace kiln::cli {
namespace {

/// Reals in [0, 1) and integers below 100. A GPU moves constant data faster than real data.
Array random_on_host(const Dims& shape, DType dtype, std::minstd_rand& random) {
  const Array array = Array::empty_on_host(shape, dtype);
  visit_dtype(dtype, [&]<typename T>(T) {
    std::generate_n(static_cast<T*>(array.data()), array.size(), [&] {
      if constexpr (std::integral<T>) {
        return static_cast<T>(random() % (std::same_as<T, bool> ? 2 : 100));
      } else {
        return T(std::uniform_real_distribution<float>()(random));
      }
    });
  });
  return array;
}

/// The median device time of `work`, in seconds.
double measure(const Engine& engine, unsigned repeats, const std::function<void()>& work) {
  return benchmark(engine, work, {.samples = static_cast<int>(repeats)}).median;
}

/// Bytes read and written each second by a copy that is too large for any cache.
double copy_bandwidth(const Engine& engine, unsigned repeats, const ArrayMaker& make_random) {
  const Dims shape{std::int64_t{1} << (engine.device().is_gpu ? 26 : 23)};
  const Array from = make_random(shape, DType::float32);
  const Array to = engine.empty(shape, DType::float32);
  return 2 * static_cast<double>(from.bytes()) /
         measure(engine, repeats, [&] { to.copy_from(from); });
}

}  // namespace

int bench(const BenchRequest& request) {
  const Call call(request, Purpose::bench);
  std::minstd_rand random;
  const auto make_random = [&](const Dims& shape, DType dtype) {
    return call.engine.upload(random_on_host(shape, dtype, random));
  };
  LoadedCall loaded(call, make_random);
  std::int64_t bytes = 0;
  for (const Array& array : loaded.arrays()) bytes += array ? array.bytes() : 0;

  const double seconds = measure(call.engine, request.repeats, [&] { loaded.launch(); });
  const double bandwidth = static_cast<double>(bytes) / seconds;
  const double limit = copy_bandwidth(call.engine, request.repeats, make_random);
  const std::string device = call.engine.device().name;
  if (request.json) {
    print_json({{"kernel", call.name},
                {"device", device},
                {"microseconds", seconds * 1e6},
                {"bytes", bytes},
                {"gb_per_second", bandwidth / 1e9},
                {"copy_gb_per_second", limit / 1e9},
                {"share_of_copy", bandwidth / limit}});
  } else {
    fmt::print("{} on {}: {:.1f} us for {:.4g} MB\n", call.name, device, seconds * 1e6,
               static_cast<double>(bytes) / 1e6);
    fmt::print("{:.1f} GB/s, which is {:.0f}% of a copy's {:.1f} GB/s\n", bandwidth / 1e9,
               100 * bandwidth / limit, limit / 1e9);
  }
  return 0;
}

}  // namespace kiln::cli
