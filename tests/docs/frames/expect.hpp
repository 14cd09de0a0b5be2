// What the frames check the examples' results with.
#pragma once

#include <kiln/kiln.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <stdexcept>

#define EXPECT(...) \
  if (!(__VA_ARGS__)) throw std::logic_error("expected " #__VA_ARGS__)

#define EXPECT_VALUES(actual, ...) EXPECT(holds(actual, {__VA_ARGS__}))

template <typename T>
bool holds(const std::vector<T>& actual, std::initializer_list<double> expected) {
  return std::ranges::equal(actual, expected,
                            [](double a, double b) { return std::abs(a - b) < 1e-5; });
}

inline bool holds(const kiln::Array& actual, std::initializer_list<double> expected) {
  return holds(actual.to_vector<float>(), expected);
}

/// Prints the message of the error that `call` throws, for the test to find the page's words in.
void print_error_of(const auto& call) {
  try {
    call();
  } catch (const kiln::Error& error) {
    std::cout << error.what() << '\n';
  }
}
