// Random arithmetic, as text for Kiln and as a plain function for the host. It keeps to whole
// numbers that a float holds exactly, so there is one right answer in any type and any order.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/property/dice.hpp"

namespace kiln::test {

/// One for each element of a call's loop, in C order.
using Values = std::vector<std::int64_t>;
using Variables = std::map<std::string, Values>;

/// No element of an array, and no variable, has a greater magnitude.
inline constexpr int largest_value = 300;

enum class Syntax : std::uint8_t { cuda, numpy };

struct Expression {
  std::string text;
  std::function<Values(const Variables&)> evaluate;
  std::int64_t bound = largest_value;
};

/// The variable `name`, which the code reads with `text`.
Expression variable(const std::string& name, std::string text);

/// Uses each of `leaves` at least once.
Expression draw_expression(Dice& dice, Syntax syntax, std::vector<Expression> leaves);

}  // namespace kiln::test
