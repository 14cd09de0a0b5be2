#include "engine/fusion/shaped_graph.hpp"

#include <bit>
#include <set>

#include "core/fail.hpp"

namespace kiln::detail {

Placement Placement::of(const Dims& shape) {
  Placement placement{shape.size()};
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) placement.axes |= axis_bit(axis);
  }
  return placement;
}

Dims Placement::move(const Dims& shape, const Dims& values, std::int64_t filler) const {
  Dims moved = Dims::filled(rank, filler);
  for (int axis = 0, own = 0; axis < rank; ++axis) {
    if (!has_axis(axes, axis)) continue;
    while (shape[own] == 1) ++own;
    moved[axis] = values[own++];
  }
  return moved;
}

ShapedGraph::ShapedGraph(const PipelineRequest& request) : request_(request) {
  for (int node = 0; node < request.graph.size(); ++node) {
    shapes_.push_back(infer_shape(nodes_.emplace_back(request.graph[node])));
  }
}

Dims ShapedGraph::infer_shape(const Node& node) const {
  if (node.kind == Node::Kind::array) return request_.shapes[node.index];
  if (node.kind == Node::Kind::cast || node.kind == Node::Kind::apply) return broadcast(node);
  Dims result;
  if (node.kind == Node::Kind::expand) {
    for (int axis = 0, own = 0; axis < node.rank; ++axis) {
      result.push_back(has_axis(node.axes, axis) ? 1 : shape(node.operands[0])[own++]);
    }
  } else if (node.kind == Node::Kind::reduce) {
    const Dims& source = shape(node.operands[0]);
    for (int axis = 0; axis < source.size(); ++axis) {
      const bool reduced = has_axis(node.axes, axis);
      if (reduced && source[axis] == 0 && !node.reducer->has_identity) {
        fail(ErrorKind::value, "{}: cannot reduce an empty axis with no identity", request_.name);
      }
      if (!reduced || node.rank == source.size()) result.push_back(reduced ? 1 : source[axis]);
    }
  }
  return result;
}

Dims ShapedGraph::broadcast(const Node& node) const {
  Dims result = Dims::filled(node.rank, 1);
  std::vector<int> deciders(node.rank);
  for (const int operand : node.operands) {
    const Dims& own = shape(operand);
    for (int axis = 0, at = node.rank - own.size(); axis < own.size(); ++axis, ++at) {
      if (own[axis] == 1) continue;
      if (result[at] != 1 && result[at] != own[axis]) {
        fail(ErrorKind::value, "{}: shapes {} and {} do not broadcast", node.loop->name,
             to_string(shape(deciders[at])), to_string(own));
      }
      result[at] = own[axis];
      deciders[at] = operand;
    }
  }
  return result;
}

Placed ShapedGraph::operand(Placed parent, int operand) const {
  if ((*this)[parent.node].kind == Node::Kind::expand) return {operand, parent.axes};
  const Dims& outer = shape(parent.node);
  const Dims& inner = shape(operand);
  Placed placed{operand, 0};
  AxisSet left = parent.axes;
  for (int axis = 0, own = inner.size() - outer.size(); axis < outer.size(); ++axis, ++own) {
    if (outer[axis] == 1) continue;
    const AxisSet lowest = left & -left;
    left ^= lowest;
    if (own >= 0 && inner[own] != 1) placed.axes |= lowest;
  }
  return placed;
}

StepOperand ShapedGraph::number(int node) const {
  const Node& own = nodes_[node];
  if (own.kind == Node::Kind::scalar) return {static_cast<int>(own.index), own.dtype};
  // Every extent but 1 is that of some input, in each call that the pipeline serves.
  StepOperand count{.dtype = own.dtype, .less = own.index};
  const Dims& extents = shape(own.operands[0]);
  const std::vector<Dims>& inputs = request_.shapes;
  for (int axis = 0; axis < extents.size(); ++axis) {
    if (!has_axis(own.axes, axis) || extents[axis] == 1) continue;
    const auto input = std::ranges::find_if(
        inputs, [&](const Dims& other) { return std::ranges::count(other, extents[axis]) > 0; });
    count.factors.emplace_back(input - inputs.begin(),
                               std::ranges::find(*input, extents[axis]) - input->begin());
  }
  return count;
}

std::optional<int> ShapedGraph::slot(int node) const {
  if (nodes_[node].kind != Node::Kind::array) return std::nullopt;
  return static_cast<int>(nodes_[node].index);
}

void ShapedGraph::store(int node, int slot) {
  Node& stored = nodes_[node];
  stored = {.kind = Node::Kind::array, .dtype = stored.dtype, .rank = stored.rank, .index = slot};
}

ShapedGraph::Leaves ShapedGraph::leaves(Placed root) const {
  Leaves found;
  std::set<Placed> seen;
  for (std::vector<Placed> open{root}; !open.empty();) {
    const Placed placed = open.back();
    open.pop_back();
    const Node& node = (*this)[placed.node];
    if (!seen.insert(placed).second || node.kind == Node::Kind::count) continue;
    if (slot(placed.node)) {
      found.arrays = true;
    } else if (node.kind == Node::Kind::reduce) {
      found.reductions.push_back(placed);
    } else {
      for (const int each : node.operands) open.push_back(operand(placed, each));
    }
  }
  return found;
}

ShapedGraph::Footprint ShapedGraph::footprint(std::span<const int> roots) const {
  // Without their axes of extent 1, the loops of one kernel all number their axes alike.
  const auto squeezed = [&](int node) {
    return Placed{node, axis_bit(std::popcount(whole(node).axes)) - 1};
  };
  std::vector<Placed> open;
  std::ranges::transform(roots, std::back_inserter(open), squeezed);
  Footprint total;
  for (std::set<Placed> seen; !open.empty();) {
    const Placed placed = open.back();
    open.pop_back();
    if (!seen.insert(placed).second) continue;
    const Node& node = nodes_[placed.node];
    ++total.nodes;
    if (node.kind == Node::Kind::reduce) {
      ++total.inputs;
      open.push_back(squeezed(node.operands[0]));
    } else if (node.is_computed()) {
      for (const int each : node.operands) open.push_back(operand(placed, each));
    } else if (node.kind != Node::Kind::constant) {
      ++total.inputs;
    }
  }
  return total;
}

}  // namespace kiln::detail
