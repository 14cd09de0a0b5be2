#include "engine/fusion/graph.hpp"

#include <fmt/format.h>

#include "core/fail.hpp"
#include "core/limits.hpp"
#include "engine/fusion/casting.hpp"

namespace kiln {

using detail::Node;

namespace detail {

AxisSet axis_set(const std::optional<Dims>& axes, int rank) {
  if (!axes) return axis_bit(rank) - 1;
  AxisSet set = 0;
  for (const std::int64_t axis : *axes) {
    if (axis < -rank || axis >= rank) {
      fail(ErrorKind::axis, "axis {} is out of range for an array of rank {}", axis, rank);
    }
    const auto index = static_cast<int>(axis < 0 ? axis + rank : axis);
    if (has_axis(set, index)) fail(ErrorKind::value, "axis {} is given twice", index);
    set |= axis_bit(index);
  }
  return set;
}

Expr ExprGraph::add(Node node) {
  std::string description =
      fmt::format("{} {} {} {} {} {} {} {} {}", static_cast<int>(node.kind), name_of(node.dtype),
                  node.rank, node.is_weak, node.index, node.axes, fmt::ptr(node.loop.get()),
                  fmt::ptr(node.reducer), to_string(node.value));
  for (const int operand : node.operands) description += ' ' + std::to_string(operand);
  auto entry = by_description_.find(description);
  if (entry == by_description_.end()) {
    limits::expression_values.check(nodes_.size() + 1, name_);
    entry = by_description_.emplace(std::move(description), size()).first;
    nodes_.push_back(std::move(node));
  }
  return {shared_from_this(), entry->second};
}

const Node& node_of(const Expr& expr) { return (*expr.graph())[expr.node()]; }

Expr cast(const Expr& expr, DType dtype) {
  Node node = node_of(expr);
  if (node.dtype == dtype && !node.is_weak) return expr;
  // Numbers are converted on the host, which checks their range.
  const bool is_number = node.kind == Node::Kind::scalar || node.kind == Node::Kind::constant ||
                         node.kind == Node::Kind::count;
  if (!is_number || !node.is_weak || category_of(dtype) < category_of(node.dtype)) {
    return expr.graph()->add({Node::Kind::cast, dtype, node.rank, false, {expr.node()}});
  }
  if (node.kind == Node::Kind::constant) node.value = node.value.to(dtype);
  node.dtype = dtype;
  node.is_weak = false;
  return expr.graph()->add(std::move(node));
}

Expr count(const Expr& expr, AxisSet axes, std::int64_t less) {
  less = std::max(less, -limits::max_span);
  return expr.graph()->add({Node::Kind::count, DType::int64, 0, true, {expr.node()}, less, axes});
}

}  // namespace detail

const std::shared_ptr<detail::ExprGraph>& Expr::graph() const {
  if (!graph_ || !graph_->outputs.empty()) {
    fail(ErrorKind::value, "a traced value was used outside the fused function that made it");
  }
  return graph_;
}

DType Expr::dtype() const { return detail::node_of(*this).dtype; }
int Expr::rank() const { return detail::node_of(*this).rank; }

bool Expr::is_number() const {
  const Node& node = detail::node_of(*this);
  return node.kind == Node::Kind::scalar || node.is_weak;
}

Expr Expr::extent(int axis) const {
  return detail::count(*this, detail::axis_set(Dims{axis}, rank()));
}

Expr Expr::size() const { return detail::count(*this, detail::axis_set({}, rank())); }

Expr Expr::index(std::span<const Subscript> subscripts) const {
  // An array of extents 2 shows where the new axes land, by the rules that arrays follow.
  bool element = false;
  const Array model = Array::on_host({.data = &element,
                                      .dtype = DType::boolean,
                                      .shape = Dims::filled(rank(), 2),
                                      .strides = Dims::filled(rank(), 0)});
  for (const Subscript& subscript : subscripts) {
    const auto* const slice = std::get_if<Slice>(&subscript);
    if (std::holds_alternative<std::int64_t>(subscript) ||
        (slice != nullptr && (slice->start || slice->stop || slice->step != 1))) {
      fail(ErrorKind::index,
           "a traced value takes only ':', new axes and '...' in an index: slice the array before "
           "passing it");
    }
  }
  const Dims shape = model.index(subscripts).shape();
  Node node{Node::Kind::expand, dtype(), shape.size(), false, {node_}};
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) node.axes |= detail::axis_bit(axis);
  }
  return graph()->add(std::move(node));
}

Expr Expr::constant(const Term& number) const {
  return graph()->add({.kind = Node::Kind::constant,
                       .dtype = number.scalar().dtype(),
                       .is_weak = number.is_weak(),
                       .value = number.scalar()});
}

void Expr::update(const Expr& result) {
  const detail::ExprGraph& nodes = *graph();
  const Node::Kind kind = nodes[node_].kind;
  if (is_number()) {
    *this = result;
    return;
  }
  bool shares_memory = kind == Node::Kind::array || kind == Node::Kind::expand;
  for (int at = node_; at < nodes.size(); ++at) {
    shares_memory |= nodes[at].kind == Node::Kind::expand && nodes[at].operands[0] == node_;
  }
  if (shares_memory) {
    fail(ErrorKind::type,
         "a fused function cannot update an argument or a view in place: return the new value");
  }
  if (!detail::can_cast(result.dtype(), dtype(), Casting::same_kind) || result.rank() != rank()) {
    fail(ErrorKind::type, "a {} result of rank {} cannot update a {} value of rank {}",
         name_of(result.dtype()), result.rank(), name_of(dtype()), rank());
  }
  *this = detail::cast(result, dtype());
}

}  // namespace kiln
