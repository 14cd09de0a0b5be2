#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "tools/bench/case.hpp"

namespace kiln::bench {
namespace {

/// How an array lies in its buffer, whatever its shape.
struct Recipe {
  DType dtype = DType::float32;
  std::string label = "contiguous";
  Dims order{};  ///< Axes from slowest to fastest in memory.
  Dims steps{};  ///< 0 drops an axis from the buffer: it is broadcast, or reduced away.
  std::int64_t padding = 0;
  std::int64_t offset = 0;
};

ArgumentSpec lay_out(const Recipe& recipe, const Dims& loop) {
  const int size = size_of(recipe.dtype);
  ArgumentSpec spec{recipe.dtype, loop, loop, recipe.offset * size};
  std::int64_t span = size;
  for (int at = loop.size() - 1; at >= 0; --at) {
    const auto axis = static_cast<int>(recipe.order[at]);
    const std::int64_t step = recipe.steps[axis];
    (*spec.strides)[axis] = span * step;
    if (step == 0) (*spec.shape)[axis] = 1;
    if (step < 0) spec.offset -= span * step * (loop[axis] - 1);
    if (step != 0) span *= std::abs(step) * loop[axis];
    if (at == loop.size() - 1) span += recipe.padding * size;
  }
  return spec;
}

/// Uses the generator's bits alone, since the standard's distributions differ between libraries.
class Drawer {
 public:
  Drawer(std::uint64_t seed, std::int64_t large_bytes) : random_(seed), large_bytes_(large_bytes) {}

  Case draw() {
    rank_ = static_cast<int>(1 + below(5));
    const bool is_map = chance(55);
    std::vector<Recipe> arrays;
    const DType common = dtype();
    const bool mixed = chance(30);
    for (auto count = is_map ? pick({1, 1, 2, 2, 2, 3}) : pick({1, 1, 1, 2}); count > 0; --count) {
      arrays.push_back(input(mixed ? dtype() : common, !arrays.empty()));
    }
    Case test = is_map ? map(arrays, mixed ? dtype() : common) : reduction(arrays);

    const double share = chance(90) ? log_uniform(0.6, 2) : log_uniform(1e-5, 0.3);
    const Dims loop = shape(arrays, static_cast<double>(large_bytes_) * share);
    test.name += ' ' + to_string(loop);
    for (const Recipe& array : arrays) {
      test.arguments.push_back(lay_out(array, loop));
      test.name += fmt::format(" | {} {}", name_of(array.dtype), array.label);
    }
    return test;
  }

 private:
  std::int64_t below(std::int64_t limit) { return static_cast<std::int64_t>(random_() % limit); }
  bool chance(int percent) { return below(100) < percent; }
  int axis() { return static_cast<int>(below(rank_)); }

  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

  double log_uniform(double low, double high) {
    return low * std::pow(high / low, std::ldexp(static_cast<double>(random_() >> 11), -53));
  }

  DType dtype() {
    using enum DType;
    return pick({uint8, float16, float32, float32, float64, complex128});
  }

  std::int64_t extent() {
    if (chance(25)) return 1 + below(8);
    if (chance(33)) return pick({11, 13, 17, 31, 61, 127, 251, 509, 1021, 4099, 10007, 99991});
    if (chance(50)) return pick({16, 32, 56, 64, 96, 128, 224, 256, 512, 1000, 1024, 4096, 100000});
    return std::llround(log_uniform(9, 100000));
  }

  Recipe contiguous(DType type) const {
    Recipe recipe{.dtype = type, .steps = Dims::filled(rank_, 1)};
    for (int at = 0; at < rank_; ++at) recipe.order.push_back(at);
    return recipe;
  }

  void permute(Recipe& recipe) {
    Dims& order = recipe.order;
    if (rank_ > 2 && chance(50)) {
      // Channels first, seen as channels last, or the reverse.
      std::rotate(order.begin() + 1, chance(50) ? order.end() - 1 : order.begin() + 2, order.end());
    } else {
      for (int at = 1; at < rank_; ++at)
        std::swap(order[at], order[static_cast<int>(below(at + 1))]);
    }
    recipe.label = "order " + to_string(order);
  }

  Recipe input(DType type, bool may_broadcast) {
    Recipe recipe = contiguous(type);
    if (may_broadcast && chance(35)) {
      for (std::int64_t& step : recipe.steps) step = below(2);
      recipe.label = "broadcast " + to_string(recipe.steps);
    } else if (chance(25)) {
      permute(recipe);
    } else if (chance(15)) {
      recipe.steps[axis()] = pick({2, 2, 3, -1});
      recipe.label = "steps " + to_string(recipe.steps);
    } else if (chance(30)) {
      recipe.offset = 1 + below(15);
      recipe.padding = chance(50) ? 1 + below(8) : 0;
      recipe.label = fmt::format("offset {} padding {}", recipe.offset, recipe.padding);
    }
    return recipe;
  }

  static std::string declare(const std::vector<Recipe>& inputs) {
    std::string list;
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      list += fmt::format("{}{} x{}", at > 0 ? ", " : "", name_of(inputs[at].dtype), at);
    }
    return list;
  }

  static std::string combine(const std::vector<Recipe>& inputs, char sign, DType result) {
    std::string expression;
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      const bool is_complex = inputs[at].dtype == DType::complex128;
      const bool to_complex = result == DType::complex128;
      std::string_view cast;
      if (is_complex != to_complex) cast = is_complex ? "real" : "double";
      if (at > 0) expression += fmt::format(" {} ", sign);
      expression += fmt::format("{}(x{})", cast, at);
    }
    return expression;
  }

  Case map(std::vector<Recipe>& arrays, DType result) {
    const ElementwiseDefinition definition{"sweep", declare(arrays), "Z z",
                                           "z = " + combine(arrays, '+', result)};
    Recipe& output = arrays.emplace_back(contiguous(result));
    if (chance(10)) {
      output.offset = 1 + below(15);
      output.label = fmt::format("offset {}", output.offset);
    }
    return {"map", definition, {}};
  }

  Case reduction(std::vector<Recipe>& arrays) {
    DType result = arrays.front().dtype;
    if (result == DType::uint8) result = DType::uint32;
    if (result == DType::float16) result = DType::float32;
    const ReductionDefinition definition{
        "sweep", declare(arrays), "Z z", combine(arrays, '*', result), "a + b", "z = a", "0"};
    Recipe& output = arrays.emplace_back(contiguous(result));
    Dims axes;
    const std::int64_t chosen = 1 + below((1 << rank_) - 1);
    for (int at = 0; at < rank_; ++at) {
      if ((chosen >> at) % 2 == 0) continue;
      axes.push_back(at);
      output.steps[at] = 0;
    }
    return {"sum over " + to_string(axes), definition, {}, axes};
  }

  /// One axis, seldom the last, takes whatever extent brings the case to `bytes`.
  Dims shape(const std::vector<Recipe>& arrays, double bytes) {
    const auto growth = [&](const Dims& loop) {
      std::int64_t touched = 0;
      for (const Recipe& array : arrays) touched += touched_bytes(lay_out(array, loop));
      return bytes / static_cast<double>(touched);
    };
    const auto free_axis =
        static_cast<int>(rank_ == 1 || chance(15) ? rank_ - 1 : below(rank_ - 1));
    Dims loop = Dims::filled(rank_, 1);
    for (int at = rank_ - 1; at >= 0; --at) {
      for (int tries = 0; at != free_axis && tries < 8; ++tries) {
        loop[at] = extent();
        if (growth(loop) >= 2) break;
        loop[at] = 1;
      }
    }
    // Bytes are not quite proportional to the extent, so close in on it.
    for (int round = 0; round < 4; ++round) {
      loop[free_axis] = std::max<std::int64_t>(
          std::llround(static_cast<double>(loop[free_axis]) * growth(loop)), 1);
    }
    return loop;
  }

  std::mt19937_64 random_;
  std::int64_t large_bytes_;
  int rank_ = 1;
};

}  // namespace

std::vector<Case> random_cases(std::uint64_t seed, int count, std::int64_t large_bytes) {
  Drawer drawer(seed, large_bytes);
  std::vector<Case> cases(count);
  std::ranges::generate(cases, [&] { return drawer.draw(); });
  return cases;
}

}  // namespace kiln::bench
