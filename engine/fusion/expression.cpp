// Reads a fused function's text, which is a small part of Python, and traces it as it goes.
//
//   program    := { name "=" expression (";" | line break) } expression { "," expression }
//   expression := operands joined by Python's operators, with Python's precedence
//   operand    := (number | name | name call | "(" expression ")") { index | "." name [call] }
#include <kiln/numpy.hpp>

#include <cctype>
#include <charconv>
#include <cmath>
#include <set>
#include <utility>

#include "codegen/parameters.hpp"
#include "codegen/tokenizer.hpp"
#include "core/limits.hpp"
#include "engine/access.hpp"
#include "engine/fusion/function_state.hpp"

namespace kiln {
namespace {

using detail::Node;

struct Operator {
  std::string_view spelling;
  int precedence;
  std::string_view function;
};

constexpr int comparison_precedence = 1;
constexpr int unary_precedence = 8;

// A spelling comes before those that begin it.
constexpr Operator binary_operators[] = {
    {"**", 9, "power"},         {"//", 7, "floor_divide"}, {"*", 7, "multiply"},
    {"/", 7, "divide"},         {"%", 7, "remainder"},     {"+", 6, "add"},
    {"-", 6, "subtract"},       {"<<", 5, "left_shift"},   {">>", 5, "right_shift"},
    {"&", 4, "bitwise_and"},    {"^", 3, "bitwise_xor"},   {"|", 2, "bitwise_or"},
    {"==", 1, "equal"},         {"!=", 1, "not_equal"},    {"<=", 1, "less_equal"},
    {">=", 1, "greater_equal"}, {"<", 1, "less"},          {">", 1, "greater"},
};
constexpr Operator unary_operators[] = {
    {"-", unary_precedence, "negative"},
    {"+", unary_precedence, "positive"},
    {"~", unary_precedence, "invert"},
};

class Tracer {
 public:
  Tracer(const FusedDefinition& definition, std::span<const codegen::Parameter> parameters,
         std::span<const Expr> inputs)
      : name_(definition.name),
        rest_(codegen::without_byte_order_mark(definition.expression)),
        graph_(inputs.front().graph()) {
    for (std::size_t at = 0; at < inputs.size(); ++at) variables_[parameters[at].name] = inputs[at];
  }

  std::vector<Expr> run() {
    for (skip_line_breaks(); const auto name = take_name_before_equals(); skip_line_breaks()) {
      const Expr value = expression();
      variables_[std::string(*name)] = value;
      if (!take(";") && !take("\n")) fail_expecting("';' or a new line, and then the result");
    }
    std::vector<Expr> results{expression()};
    while (take(",")) {
      results.push_back(expression());
      limits::expression_values.check(results.size(), name_);
    }
    skip_line_breaks();
    if (!rest_.empty()) fail_expecting("the end");
    return results;
  }

 private:
  [[noreturn]] void fail_expecting(std::string_view wanted) const {
    constexpr std::size_t shown = 24;
    fail(ErrorKind::value, "{}: expected {}, but found {}", name_, wanted,
         rest_.empty() ? "the end" : fmt::format("'{}'", rest_.substr(0, shown)));
  }

  /// As in Python, a line break is a blank only inside brackets.
  bool sees(std::string_view text) {
    rest_.remove_prefix(
        std::min(rest_.find_first_not_of(depth_ > 0 ? " \t\r\n" : " \t\r"), rest_.size()));
    return rest_.starts_with(text);
  }

  bool take(std::string_view text) {
    if (!sees(text)) return false;
    rest_.remove_prefix(text.size());
    if (text == "(" || text == "[") ++depth_;
    if (text == ")" || text == "]") --depth_;
    return true;
  }

  void expect(std::string_view text) {
    if (!take(text)) fail_expecting(fmt::format("'{}'", text));
  }

  void skip_line_breaks() {
    while (take("\n") || take(";")) continue;
  }

  std::string_view take_word() {
    sees("");
    const auto* const end = std::ranges::find_if(
        rest_, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
    const std::string_view word(rest_.begin(), end);
    rest_.remove_prefix(word.size());
    return word;
  }

  std::optional<std::string_view> take_name_before_equals() {
    const std::string_view before = rest_;
    const std::string_view name = take_word();
    if (!name.empty() && !sees("==") && take("=")) return name;
    rest_ = before;
    return std::nullopt;
  }

  template <typename Number>
  Number take_number() {
    sees("");
    Number value{};
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{}) fail_expecting("a number in range");
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  Expr constant(const Scalar& value) const {
    return graph_->add(
        {.kind = Node::Kind::constant, .dtype = value.dtype(), .is_weak = true, .value = value});
  }

  Expr number() {
    const std::size_t end = rest_.find_first_not_of("0123456789");
    const bool is_whole = end == std::string_view::npos ||
                          std::string_view(".eEj").find(rest_[end]) == std::string_view::npos;
    if (is_whole) return constant(take_number<std::int64_t>());
    const auto value = take_number<double>();
    return take("j") ? constant(std::complex(0.0, value)) : constant(value);
  }

  Expr expression(int lowest = 0) {
    limits::expression_depth.check(++nesting_, name_);
    const auto is_next = [&](const Operator& op) { return sees(op.spelling); };
    const auto* op = std::ranges::find_if(unary_operators, is_next);
    Expr value = op != std::end(unary_operators) && take(op->spelling)
                     ? np::builtin(op->function)(expression(unary_precedence))
                     : operand();
    for (bool compared = false;;) {
      op = std::ranges::find_if(binary_operators, is_next);
      if (op == std::end(binary_operators) || op->precedence < lowest) break;
      if (op->precedence == comparison_precedence && std::exchange(compared, true)) {
        fail_expecting("comparisons joined by '&', not chained");
      }
      take(op->spelling);
      const Expr right = expression(std::min(op->precedence + 1, unary_precedence));
      value = np::builtin(op->function)(value, right);
    }
    --nesting_;
    return value;
  }

  Expr operand() {
    Expr value = atom();
    for (;;) {
      if (take("[")) {
        value = value.index(subscripts());
      } else if (take(".")) {
        value = member(value, take_word());
      } else {
        return value;
      }
    }
  }

  Expr atom() {
    if (take("(")) {
      Expr value = expression();
      expect(")");
      return value;
    }
    if (sees(".") || (!rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9'))
      return number();
    const std::string name(take_word());
    if (name.empty()) fail_expecting("a value");
    if (sees("(")) return call(name, {});
    if (const auto found = variables_.find(name); found != variables_.end()) return found->second;
    if (name == "True" || name == "False") return constant(name == "True");
    if (name == "inf" || name == "nan") return constant(name == "inf" ? HUGE_VAL : std::nan(""));
    fail(ErrorKind::value, "{}: '{}' is no parameter, and was not assigned", name_, name);
  }

  Expr member(const Expr& value, std::string_view name) {
    if (name == "shape") {
      expect("[");
      const int axis = take_number<int>();
      expect("]");
      return value.extent(axis);
    }
    if (name != "astype") return call(name, {value});
    expect("(");
    const DType dtype = take_dtype();
    expect(")");
    return np::astype(value, dtype);
  }

  Expr call(std::string_view name, std::vector<Expr> arguments) {
    const Function& function = np::builtin(name);
    FunctionOptions options;
    for (expect("("); !take(")"); sees(")") ? void() : expect(",")) {
      if (const auto keyword = take_name_before_equals()) {
        read_option(*keyword, options);
      } else if (function.kind() == Function::Kind::reduction && !arguments.empty()) {
        read_option("axis", options);
      } else {
        arguments.push_back(expression());
      }
    }
    const std::vector<Expr> results =
        function.trace(std::vector<Term>(arguments.begin(), arguments.end()), options);
    if (results.size() != 1) fail(ErrorKind::value, "{}: {} has several results", name_, name);
    return results.front();
  }

  void read_option(std::string_view keyword, FunctionOptions& options) {
    if (keyword == "axis") {
      if (take("None")) return;
      const bool is_list = take("(");
      options.axes = Dims{take_number<int>()};
      while (is_list && take(",") && !sees(")")) options.axes->push_back(take_number<int>());
      if (is_list) expect(")");
    } else if (keyword == "keepdims") {
      options.keepdims = take("True");
      if (!options.keepdims) expect("False");
    } else if (keyword == "dtype") {
      options.dtype = take_dtype();
    } else if (keyword == "ddof") {
      options.ddof = take_number<int>();
    } else {
      fail(ErrorKind::value, "{}: '{}' is not axis, keepdims, dtype or ddof", name_, keyword);
    }
  }

  DType take_dtype() {
    const std::string_view before = rest_;
    if (const std::optional<DType> dtype = find_dtype(take_word())) return *dtype;
    rest_ = before;
    fail_expecting("a dtype such as float32");
  }

  std::vector<Subscript> subscripts() {
    std::vector<Subscript> list;
    do {
      if (take("None")) {
        list.emplace_back(NewAxis{});
      } else if (take("...")) {
        list.emplace_back(Ellipsis{});
      } else if (take(":")) {
        list.emplace_back(Slice{});
      } else {
        fail_expecting("':', None or '...'");
      }
    } while (take(","));
    expect("]");
    return list;
  }

  const std::string& name_;
  std::string_view rest_;
  std::shared_ptr<detail::ExprGraph> graph_;
  std::map<std::string, Expr> variables_;
  int depth_ = 0;
  int nesting_ = 0;
};

}  // namespace

Function fuse(const FusedDefinition& definition) {
  limits::code.check(definition.expression.size(), definition.name);
  const auto parameters = codegen::parse_parameters(definition.in_params, false);
  if (parameters.empty()) fail(ErrorKind::value, "{}: needs a parameter", definition.name);
  std::set<std::string_view> names;
  for (const codegen::Parameter& parameter : parameters) {
    if (parameter.passing == codegen::Passing::raw || !names.insert(parameter.name).second) {
      fail(ErrorKind::value, "{}: parameter '{}' is raw, or is named twice", definition.name,
           parameter.name);
    }
  }
  const FusedBody body = [=](std::span<const Expr> inputs) {
    return Tracer(definition, parameters, inputs).run();
  };
  Function function = fuse_variadic(body, definition.name, static_cast<int>(parameters.size()));
  for (const codegen::Parameter& parameter : parameters) {
    const std::string type(parameter.dtype ? name_of(*parameter.dtype) : parameter.type);
    detail::Access::state(function)->parameters.push_back({parameter.name, type});
  }
  return function;
}

}  // namespace kiln
