#include "tests/property/expression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace kiln::test {
namespace {

using Whole = std::int64_t;

struct Operation {
  std::string_view cuda;
  std::string_view numpy;
  Whole (*apply)(Whole a, Whole b);
  Whole (*bound)(Whole a, Whole b) = [](Whole a, Whole b) { return 3 * (a + b) + 7; };
};

constexpr Operation operations[] = {
    {"({0} + {1})", "({0} + {1})", [](Whole a, Whole b) { return a + b; }},
    {"({0} - {1})", "({0} - {1})", [](Whole a, Whole b) { return a - b; }},
    {"(3 * {0} + {1})", "(3 * {0} + {1})", [](Whole a, Whole b) { return 3 * a + b; }},
    {"(7 - {0} - 2 * {1})", "(7 - {0} - 2 * {1})", [](Whole a, Whole b) { return 7 - a - 2 * b; }},
    {"(abs({0}) + {1})", "(abs({0}) + {1})", [](Whole a, Whole b) { return std::abs(a) + b; }},
    {"max({0}, {1})", "maximum({0}, {1})", [](Whole a, Whole b) { return std::max(a, b); }},
    {"({0} < {1} ? {0} : -{1})", "where({0} < {1}, {0}, -{1})",
     [](Whole a, Whole b) { return a < b ? a : -b; }},
    {"({0} * {1})", "({0} * {1})", [](Whole a, Whole b) { return a * b; },
     [](Whole a, Whole b) { return a * b; }},
};

Expression combine(const Operation& operation, Syntax syntax, const Expression& a,
                   const Expression& b) {
  const auto evaluate = [apply = operation.apply, left = a.evaluate,
                         right = b.evaluate](const Variables& variables) {
    Values values = left(variables);
    std::ranges::transform(values, right(variables), values.begin(), apply);
    return values;
  };
  const std::string_view form = syntax == Syntax::cuda ? operation.cuda : operation.numpy;
  return {fmt::format(fmt::runtime(form), a.text, b.text), evaluate,
          operation.bound(a.bound, b.bound)};
}

Expression draw_tree(Dice& dice, Syntax syntax, std::span<const Expression> leaves) {
  if (leaves.size() == 1) return leaves.front();
  const std::size_t cut = 1 + dice.below(leaves.size() - 1);
  const Expression left = draw_tree(dice, syntax, leaves.first(cut));
  const Expression right = draw_tree(dice, syntax, leaves.subspan(cut));
  // As `x - x`, most operations on a value and itself would hide a wrong one.
  return combine(left.text == right.text ? operations[0] : dice.pick(operations), syntax, left,
                 right);
}

}  // namespace

Expression variable(const std::string& name, std::string text) {
  return {std::move(text), [name](const Variables& variables) { return variables.at(name); }};
}

Expression draw_expression(Dice& dice, Syntax syntax, std::vector<Expression> leaves) {
  if (dice.one_in(3)) leaves.push_back(dice.pick(leaves));
  dice.shuffle(leaves);
  for (;;) {
    Expression expression = draw_tree(dice, syntax, leaves);
    if (expression.bound < 1 << 23) return expression;
  }
}

}  // namespace kiln::test
