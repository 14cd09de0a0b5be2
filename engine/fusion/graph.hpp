// What tracing a function records. It knows dtypes and ranks, but no extent.
#pragma once

#include <kiln/function.hpp>

#include <map>

namespace kiln::detail {

/// A bit for each axis, the lowest for the first.
using AxisSet = std::uint64_t;

constexpr AxisSet axis_bit(int axis) { return AxisSet{1} << axis; }
constexpr bool has_axis(AxisSet set, int axis) { return (set & axis_bit(axis)) != 0; }

/// The axes that `axes` names, counting negative ones from the end; all of them if it is absent.
AxisSet axis_set(const std::optional<Dims>& axes, int rank);

/// A ufunc's code for one combination of dtypes.
struct Loop {
  std::string name;
  std::vector<DType> inputs;
  std::vector<DType> outputs;
  std::string operation;  ///< Empty if the ufunc refuses these inputs.
  std::string preamble;
  bool is_builtin = true;
};

/// An accumulator of device/kiln/accumulators.cuh.
struct Reducer {
  std::string_view type;
  bool has_identity = true;
  bool finds_position = false;
};

struct Node {
  enum class Kind : std::uint8_t {
    array,     ///< The argument `index`.
    scalar,    ///< The argument `index`.
    constant,  ///< `value`.
    count,     ///< The elements along `axes` of the operand, less `index`, but at least zero.
    cast,
    apply,   ///< The output `index` of `loop`. A loop's outputs are consecutive nodes.
    reduce,  ///< Over `axes`, which remain with extent 1 if the rank is the operand's.
    expand,  ///< `axes` are new, with extent 1.
  };

  Kind kind;
  DType dtype;
  int rank = 0;
  bool is_weak = false;
  std::vector<int> operands{};
  std::int64_t index = 0;
  AxisSet axes = 0;
  std::shared_ptr<const Loop> loop{};
  const Reducer* reducer = nullptr;
  Scalar value{};

  /// Whether it needs the values of its operands.
  bool is_computed() const { return !operands.empty() && kind != Kind::count; }
};

/// Nodes come after their operands, and no two are the same.
class ExprGraph : public std::enable_shared_from_this<ExprGraph> {
 public:
  explicit ExprGraph(std::string name) : name_(std::move(name)) {}

  /// Throws a value error past the limit, which ends a trace that runs away.
  Expr add(Node node);

  const Node& operator[](int node) const { return nodes_[node]; }
  int size() const { return static_cast<int>(nodes_.size()); }

  std::vector<int> outputs;  ///< Set when the trace ends.

 private:
  std::string name_;  ///< Of the function.
  std::vector<Node> nodes_;
  std::map<std::string, int> by_description_;
};

const Node& node_of(const Expr& expr);

/// The result is never weak. A weak number that `dtype` cannot hold is an error.
Expr cast(const Expr& expr, DType dtype);
Expr count(const Expr& expr, AxisSet axes, std::int64_t less = 0);

}  // namespace kiln::detail
