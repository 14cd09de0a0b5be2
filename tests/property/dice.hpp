#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

namespace kiln::test {

/// Random choices that are the same with every standard library, as its distributions are not.
class Dice {
 public:
  explicit Dice(std::initializer_list<std::int64_t> seeds) {
    std::seed_seq sequence(seeds);
    bits_.seed(sequence);
  }

  template <typename Integer>
  Integer below(Integer limit) {
    return static_cast<Integer>(bits_() % limit);
  }
  int between(int low, int high) { return low + below(high - low + 1); }
  bool one_in(int count) { return below(count) == 0; }

  template <typename Choices>
  auto pick(const Choices& choices) {
    return *std::next(std::begin(choices), below(std::ssize(choices)));
  }
  template <typename Choice>
  Choice pick(std::initializer_list<Choice> choices) {
    return pick<decltype(choices)>(choices);
  }

  void shuffle(auto& values) {
    for (int at = 1; at < std::ssize(values); ++at) std::swap(values[at], values[below(at + 1)]);
  }

 private:
  std::mt19937_64 bits_;
};

}  // namespace kiln::test
