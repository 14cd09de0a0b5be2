#include "engine/fusion/number_checks.hpp"

#include "core/fail.hpp"
#include "engine/fusion/casting.hpp"

namespace kiln::detail {
namespace {

using Forms = std::vector<std::optional<LinearForm>>;

/// `sum + factor * term`.
LinearForm add(LinearForm sum, double factor, const LinearForm& term) {
  sum.constant += factor * term.constant;
  for (const auto& [argument, own] : term.factors) sum.factors[argument] += factor * own;
  return sum;
}

std::optional<LinearForm> apply(std::string_view name, const LinearForm& a, const LinearForm& b) {
  if (name == "positive") return a;
  if (name == "negative") return add({}, -1, a);
  if (name == "add") return add(a, 1, b);
  if (name == "subtract") return add(a, -1, b);
  if (name == "multiply" && a.factors.empty()) return add({}, a.constant, b);
  if (name == "multiply" && b.factors.empty()) return add({}, b.constant, a);
  return std::nullopt;
}

/// `forms` has those of the earlier nodes.
std::optional<LinearForm> form_of(const ExprGraph& graph, const Node& node, const Forms& forms) {
  if (category_of(node.dtype) != Category::integer) return std::nullopt;
  if (node.kind == Node::Kind::constant) return LinearForm{node.value.as<double>()};
  if (node.kind == Node::Kind::scalar) return LinearForm{0, {{static_cast<int>(node.index), 1}}};
  if (!node.is_computed()) return std::nullopt;

  const Node& source = graph[node.operands.front()];
  const std::optional<LinearForm>& first = forms[node.operands.front()];
  const std::optional<LinearForm>& last = forms[node.operands.back()];
  if (!first || !last) return std::nullopt;
  if (node.kind == Node::Kind::apply && node.is_weak) return apply(node.loop->name, *first, *last);
  const bool keeps_value = node.kind == Node::Kind::cast &&
                           (source.is_weak || can_cast(source.dtype, node.dtype, Casting::safe));
  return keeps_value ? first : std::nullopt;
}

std::optional<NumberCheck> check_of(const ExprGraph& graph, const Node& node, const Forms& forms) {
  if (!node.is_computed() || category_of(node.dtype) != Category::integer) return std::nullopt;
  const std::optional<LinearForm>& number = forms[node.operands.back()];
  if (!number) return std::nullopt;
  if (node.kind == Node::Kind::apply && node.loop->is_builtin && node.loop->name == "power" &&
      kind_of(node.dtype) == DTypeKind::signed_integer) {
    return NumberCheck{*number, std::nullopt};
  }
  if (node.kind == Node::Kind::cast && graph[node.operands[0]].is_weak &&
      node.dtype != graph[node.operands[0]].dtype) {
    return NumberCheck{*number, node.dtype};
  }
  return std::nullopt;
}

}  // namespace

void NumberCheck::run(std::span<const Term> inputs) const {
  double value = number.constant;
  for (const auto& [at, factor] : number.factors)
    value += factor * inputs[at].scalar().as<double>();
  if (must_fit) {
    static_cast<void>(Scalar(value).to(*must_fit));  // Throws the overflow error.
  } else if (value < 0) {
    fail(ErrorKind::value,
         "power: an integer cannot be raised to the negative power {}; make either a real", value);
  }
}

std::vector<NumberCheck> number_checks(const ExprGraph& graph) {
  Forms forms;
  std::vector<NumberCheck> checks;
  for (int node = 0; node < graph.size(); ++node) {
    forms.push_back(form_of(graph, graph[node], forms));
    std::optional<NumberCheck> check = check_of(graph, graph[node], forms);
    if (!check) continue;
    if (check->number.factors.empty()) {
      check->run({});
    } else {
      checks.push_back(std::move(*check));
    }
  }
  return checks;
}

}  // namespace kiln::detail
