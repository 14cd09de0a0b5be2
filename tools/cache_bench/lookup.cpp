// Times the disk cache with 100 and with 100,000 entries, in a new folder under $TMPDIR.
#include <fmt/core.h>

#include <algorithm>

#include "cache/disk_store.hpp"
#include "tools/cache_bench/support.hpp"

namespace {

using namespace kiln::cache;
using kiln::cache_bench::seconds_of;

constexpr int hot_entries = 100;
constexpr std::size_t hot_size = 24 << 10;  // A map's cubin and PTX.

Key key_of(int number) {
  return Key(FieldWriter().field("definition", fmt::format("{:>200}", number)));
}

/// A store of `entries` entries. Those that are timed have a real size, and the rest are small.
class Filled {
 public:
  explicit Filled(int entries)
      : store_({folder_.path(), std::uint64_t{1} << 40,
                [](std::string_view warning) { fmt::print(stderr, "{}\n", warning); }}) {
    for (int number = 0; number < entries; ++number) {
      get(number, number < hot_entries ? hot_size : 1);
    }
  }

  void get(int number, std::size_t size = hot_size) const {
    store_.find_or_make(key_of(number),
                        {"compiler", "label", [&] { return std::string(size, 'x'); }});
  }

  void get_with_no_compiler(int number) const { store_.find(key_of(number), std::nullopt); }

 private:
  kiln::cache_bench::ScratchFolder folder_;
  DiskStore store_;
};

/// Alternates between the stores, so that a change in the machine's load falls on both.
template <typename Step>
void compare(std::string_view what, const Filled& few, const Filled& many, int rounds, Step step) {
  std::vector<double> times[2];
  for (int round = 0; round < rounds; ++round) {
    times[0].push_back(seconds_of([&] { step(few, round); }));
    times[1].push_back(seconds_of([&] { step(many, round); }));
  }
  for (auto& list : times) std::ranges::sort(list);
  const double with_few = times[0][rounds / 2] * 1e6;
  const double with_many = times[1][rounds / 2] * 1e6;
  fmt::print("{:<24}{:>10.1f}{:>12.1f}{:>8.2f}\n", what, with_few, with_many, with_many / with_few);
}

}  // namespace

int main() try {
  const Filled few(hot_entries);
  const Filled many(100'000);
  fmt::print("{:<24}{:>10}{:>12}{:>8}\n", "median us; entries:", "100", "100,000", "ratio");
  compare("hit", few, many, 20'000,
          [](const Filled& store, int round) { store.get(round % hot_entries); });
  compare("hit, with no compiler", few, many, 20'000,
          [](const Filled& store, int round) { store.get_with_no_compiler(round % hot_entries); });
  compare("miss, lock and write", few, many, 100,
          [](const Filled& store, int round) { store.get(-1 - round); });
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
