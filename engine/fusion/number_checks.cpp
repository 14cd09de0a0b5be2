#include "engine/fusion/number_checks.hpp"

#include <memory_resource>

#include "core/fail.hpp"
#include "engine/fusion/casting.hpp"
#include "engine/fusion/shaped_graph.hpp"

namespace kiln::detail {
namespace {

using Integer = NumberChecks::Integer;
using Operator = Integer (*)(Integer, Integer);

/// Stands for any result too large to work out. No dtype holds it.
constexpr Integer huge = Integer{1} << 126;

Integer product(Integer a, Integer b) {
  Integer result = 0;
  return __builtin_mul_overflow(a, b, &result) ? huge : result;
}

Integer power(Integer base, Integer exponent) {
  if (exponent < 0) {
    fail(ErrorKind::value,
         "power: an integer cannot be raised to the negative power {}; make either a real",
         exponent);
  }
  Integer result = 1;
  for (; exponent != 0; exponent /= 2, base = product(base, base)) {
    if (exponent % 2 != 0) result = product(result, base);
  }
  return result;
}

Integer remainder(Integer a, Integer b) { return b == 0 ? 0 : (a % b + b) % b; }
Integer quotient(Integer a, Integer b) { return b == 0 ? 0 : (a - remainder(a, b)) / b; }

/// Python's operators, but with a kernel's results where Python has none. Null for any other node.
Operator operator_of(const Node& node) {
  static const std::map<std::string_view, Operator> operators{
      {"positive", [](Integer a, Integer) { return a; }},
      {"negative", [](Integer a, Integer) { return -a; }},
      {"absolute", [](Integer a, Integer) { return a < 0 ? -a : a; }},
      {"invert", [](Integer a, Integer) { return ~a; }},
      {"add", [](Integer a, Integer b) { return a + b; }},
      {"subtract", [](Integer a, Integer b) { return a - b; }},
      {"multiply", product},
      {"floor_divide", quotient},
      {"remainder", remainder},
      {"power", power},
      {"bitwise_and", [](Integer a, Integer b) { return a & b; }},
      {"bitwise_or", [](Integer a, Integer b) { return a | b; }},
      {"bitwise_xor", [](Integer a, Integer b) { return a ^ b; }},
      {"left_shift", [](Integer a, Integer b) { return b < 0 ? 0 : product(a, power(2, b)); }},
      {"right_shift", [](Integer a, Integer b) { return a >> (b < 0 || b > 64 ? 64 : b); }},
  };
  if (node.kind != Node::Kind::apply || !node.is_weak) return nullptr;
  if (node.loop->name == "divmod") return node.index == 0 ? quotient : remainder;
  const auto found = operators.find(node.loop->name);
  return found == operators.end() ? nullptr : found->second;
}

Integer integer_of(const Scalar& scalar) {
  if (scalar.dtype() == DType::uint64) return scalar.as<std::uint64_t>();
  return scalar.as<std::int64_t>();
}

void check_fits(Integer value, DType dtype) {
  if (category_of(dtype) != Category::integer) return;
  const Integer span = Integer{1} << (8 * size_of(dtype));
  const Integer lowest = kind_of(dtype) == DTypeKind::signed_integer ? -span / 2 : 0;
  if (value >= lowest && value < lowest + span) return;
  fail(ErrorKind::overflow, "{} is out of range for {}",
       value > -huge && value < huge ? fmt::format("{}", value) : "a huge integer", name_of(dtype));
}

/// Writes the steps of the nodes that are checked, and of those that they depend on.
class CheckWriter {
 public:
  explicit CheckWriter(const ShapedGraph& graph) : graph_(graph) {}

  std::vector<NumberChecks::Step> write() && {
    const int size = graph_.request().graph.size();
    for (int node = 0; node < size; ++node) is_known_.push_back(host_can_know(graph_[node]));

    std::vector<bool> is_needed(size);
    for (int node = size - 1; node >= 0; --node) {
      if (is_checked(graph_[node])) is_needed[node] = true;
      if (!is_needed[node] || !graph_[node].is_computed()) continue;
      for (const int operand : graph_[node].operands) {
        if (is_known_[operand]) is_needed[operand] = true;
      }
    }
    std::vector<NumberChecks::Step> steps;
    for (int node = 0; node < size; ++node) {
      step_of_.push_back(steps.size());
      if (is_needed[node]) steps.push_back(step_for(node));
    }
    return steps;
  }

 private:
  bool host_can_know(const Node& node) const {
    if (category_of(node.dtype) != Category::integer || node.kind == Node::Kind::array)
      return false;
    if (!node.is_computed()) return true;
    if (!is_known_[node.operands.front()] || !is_known_[node.operands.back()]) return false;
    if (node.kind != Node::Kind::cast) return operator_of(node) != nullptr;
    const Node& source = graph_[node.operands[0]];
    return source.is_weak || can_cast(source.dtype, node.dtype, Casting::safe);
  }

  /// Whatever uses a weak value casts it first.
  bool is_checked(const Node& node) const {
    if (!node.is_computed() || !is_known_[node.operands.back()]) return false;
    if (node.kind == Node::Kind::cast) return graph_[node.operands[0]].is_weak;
    return node.kind == Node::Kind::apply && node.loop->is_builtin && node.loop->name == "power" &&
           kind_of(node.dtype) == DTypeKind::signed_integer;
  }

  NumberChecks::Step step_for(int at) const {
    const Node& node = graph_[at];
    if (node.kind == Node::Kind::constant) {
      return [value = integer_of(node.value)](auto, auto) { return value; };
    }
    if (!node.is_computed()) {
      return [number = graph_.number(at)](auto, std::span<const Term> inputs) {
        return number.slot < 0 ? number.count(inputs) : integer_of(inputs[number.slot].scalar());
      };
    }
    const std::size_t first = step_of_[node.operands.front()];
    const std::size_t last = step_of_[node.operands.back()];
    if (node.kind == Node::Kind::cast) {
      return [=, from = graph_[node.operands[0]].dtype, to = node.dtype](auto values, auto) {
        check_fits(values[first], from);
        check_fits(values[first], to);
        return values[first];
      };
    }
    // Only the exponent is known, and raising 1 to it checks its sign.
    if (!is_known_[at]) return [=](auto values, auto) { return power(1, values[last]); };
    return [=, apply = operator_of(node)](auto values, auto) {
      return apply(values[first], values[last]);
    };
  }

  const ShapedGraph& graph_;
  std::vector<bool> is_known_;
  std::vector<std::size_t> step_of_;
};

}  // namespace

NumberChecks::NumberChecks(const ShapedGraph& graph) : steps_(CheckWriter(graph).write()) {}

void NumberChecks::run(std::span<const Term> inputs) const {
  if (steps_.empty()) return;
  Integer stack[256];
  std::pmr::monotonic_buffer_resource memory(stack, sizeof stack);
  std::pmr::vector<Integer> values(&memory);
  values.reserve(steps_.size());
  for (const Step& step : steps_) values.push_back(step(values, inputs));
}

}  // namespace kiln::detail
