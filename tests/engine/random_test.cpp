#include <kiln/benchmark.hpp>
#include <kiln/random.hpp>

#include "tests/support/engine.hpp"

namespace kiln::test {
namespace {

using Words = std::vector<std::uint32_t>;

TEST_CASE("Philox4x32-10 gives Random123's known answers") {
  const Kernel philox = map_kernel("raw uint32 c, uint64 key", "uint32 word",
                                   "word = kiln::philox({{c[0], c[1], c[2], c[3]}}, key).words[i]",
                                   "#include <kiln/philox.cuh>");
  const auto block = [&](const Words& counter, std::uint64_t key) {
    return philox(engine().upload(counter), key, size(4)).to_vector<std::uint32_t>();
  };
  CHECK(block({0, 0, 0, 0}, 0) == Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(block({~0U, ~0U, ~0U, ~0U}, ~0ULL) ==
        Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
  CHECK(block({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822) ==
        Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("a seed's sequence does not depend on the schedule or on how it is cut") {
  const auto words = [](const Random& random, const Dims& shape) {
    return random.integers(shape, DType::uint32, 0, ~0U).to_vector<std::uint32_t>();
  };
  const Random random(engine(), 0);
  const Words whole = words(random, {5003});
  CHECK(Words(whole.begin(), whole.begin() + 4) ==
        Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(words(Random(general_engine(), 0), {5003}) == whole);

  random.seed(0);
  CHECK(words(random, {3, 4}) == Words(whole.begin(), whole.begin() + 12));
  CHECK(words(random, {}) == Words{whole[12]});
  CHECK(words(random, {0, 2}).empty());
  CHECK(words(random, {}) == Words{whole[16]});
}

TEST_CASE("a view reads the same bytes as another dtype") {
  const Array words = counting<std::uint16_t>({2, 4});
  CHECK(words.view(DType::uint32).shape() == Dims{2, 2});
  CHECK(words.view(DType::uint32).to_vector<std::uint32_t>() ==
        Words{0x10000, 0x30002, 0x50004, 0x70006});
  CHECK(words.view(DType::uint8).shape() == Dims{2, 8});
  check_fails(ErrorKind::value, {"uint32"}, [&] { words.transpose().view(DType::uint32); });
  check_fails(ErrorKind::value, {"aligned"}, [&] { words.slice(1, {1, 3}).view(DType::uint32); });
}

TEST_CASE("a benchmark warms up, then times whole batches") {
  int calls = 0;
  const Timing timing = benchmark(engine(), [&] { ++calls; }, {.samples = 3, .warmups = 5});
  CHECK(calls >= 5 + 3 * timing.calls_a_sample);
  CHECK(timing.calls_a_sample >= 1);
  CHECK(timing.min <= timing.median);
  CHECK(timing.median <= timing.max);
  check_fails(ErrorKind::value, {"sample"}, [] { benchmark(engine(), [] {}, {.samples = 0}); });
}

}  // namespace
}  // namespace kiln::test
