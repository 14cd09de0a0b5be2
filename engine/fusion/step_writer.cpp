// A kernel's code is a series of passes over its elements, each but the last of which feeds
// reductions. A map has one pass, and a reduction's second is its post_map_expr.
#include "engine/fusion/step_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "codegen/dialect.hpp"
#include "engine/fusion/spelling.hpp"

namespace kiln::detail {
namespace {

using codegen::c_type_of;

/// Products are rounded before they are added, so that fusing changes no result.
constexpr const char* exact_products = "--fmad=false";

class StepWriter {
 public:
  StepWriter(const ShapedGraph& graph, const Job& job)
      : graph_(graph), job_(job), whole_(Placement::of(job.loop)) {
    for (const int reduction : job.reductions) last_ = std::max(last_, traits_of(reduction).pass);
    passes_.resize(last_ + 1);
  }

  Step write() && {
    for (pass_ = 0; pass_ < last_; ++pass_) write_reductions();
    write_outputs();
    give_loop_its_rank();
    const std::string name = as_identifier(graph_.request().name);
    if (job_.reduced) {
      step_.definition = ReductionDefinition{
          .name = name,
          .in_params = in_params_,
          .out_params = out_params_,
          .map_expr =
              fmt::format("[&] {{\n{}}}()", indented(passes_[0].once + passes_[0].returning())),
          .reduce_expr = "a + b",
          .post_map_expr = passes_[0].once + passes_[1].once + passes_[1].each,
          .identity = "_type_reduce{}",
          .reduce_type = passes_[0].accumulator,
          .preamble = preamble_,
          .options = {exact_products}};
    } else {
      step_.definition =
          ElementwiseDefinition{.name = name,
                                .in_params = in_params_,
                                .out_params = out_params_,
                                .operation = last_ > 0 ? row_code() : passes_[0].each,
                                .preamble = preamble_,
                                .loop_prep = passes_[0].once,
                                .options = {exact_products}};
    }
    return std::move(step_);
  }

 private:
  struct Traits {
    int pass = 0;         ///< The first that can know the value.
    bool varies = false;  ///< Between the elements that a pass visits.
  };

  struct Pass {
    std::string once;  ///< Statements ahead of it.
    std::string each;  ///< Statements for each element.
    std::string accumulator;
    std::string term;

    std::string returning() const { return fmt::format("{}return {};\n", each, term); }
  };

  struct Variable {
    std::string name;
    int pass;
    bool is_held = false;
  };

  Traits traits_of(int at) {
    if (const auto known = traits_.find(at); known != traits_.end()) return known->second;
    const Node& node = graph_[at];
    Traits traits{.varies = graph_.slot(at).has_value()};
    if (!traits.varies && node.kind != Node::Kind::count) {
      for (const int operand : node.operands) {
        const auto [pass, varies] = traits_of(operand);
        traits = {std::max(traits.pass, pass), traits.varies || varies};
      }
      if (node.kind == Node::Kind::reduce) traits = {traits.pass + 1, false};
    }
    return traits_[at] = traits;
  }

  std::string& statements_for(int node) {
    return traits_of(node).varies ? passes_[pass_].each : passes_[traits_of(node).pass].once;
  }

  std::string new_name() { return fmt::format("t{}", temporaries_++); }

  std::string define(int node, const std::string& expression) {
    std::string name = new_name();
    statements_for(node) +=
        fmt::format("const {} {} = {};\n", c_type_of(graph_[node].dtype), name, expression);
    return name;
  }

  /// Sibling reductions nest in one accumulator: Both<First, Both<Second, Third>>.
  void write_reductions() {
    std::vector<int> siblings;
    std::ranges::copy_if(job_.reductions, std::back_inserter(siblings),
                         [&](int node) { return traits_of(node).pass == pass_ + 1; });
    std::string path = job_.reduced ? "a" : fmt::format("total{}", pass_);
    std::string accumulator;
    std::string term;
    for (const int reduction : siblings) {
      const Node& node = graph_[reduction];
      const std::string type = fmt::format("kiln_np::{}<{}>", node.reducer->type,
                                           c_type_of(graph_[node.operands[0]].dtype));
      const std::string own =
          fmt::format("{}{{{}{}}}", type, value({node.operands[0], whole_.axes}),
                      node.reducer->finds_position ? ", _J" : "");
      const bool is_last = reduction == siblings.back();
      accumulator += is_last ? type : fmt::format("kiln_np::Both<{}, ", type);
      term += is_last ? own : fmt::format("kiln_np::both({}, ", own);
      variables_[{reduction, 0}] = {
          define(reduction, path + (is_last ? "" : ".first") + ".result()")};
      path += ".second";
    }
    passes_[pass_].accumulator = accumulator + std::string(siblings.size() - 1, '>');
    passes_[pass_].term = term + std::string(siblings.size() - 1, ')');
  }

  void write_outputs() {
    Dims result = job_.loop;
    if (job_.reduced) {
      step_.keepdims = graph_[job_.outputs.front().node].rank == job_.loop.size();
      step_.axes.emplace();
      result = {};
      for (int axis = 0; axis < job_.loop.size(); ++axis) {
        const bool reduced = has_axis(*job_.reduced, axis);
        if (reduced) step_.axes->push_back(axis);
        if (!reduced || step_.keepdims) result.push_back(reduced ? 1 : job_.loop[axis]);
      }
    }
    step_.sample_result = result;
    for (const auto& [node, slot] : job_.outputs) {
      const std::string name = fmt::format("y{}", step_.outputs.size());
      StepOperand& output = step_.outputs.emplace_back(StepOperand{slot, graph_[node].dtype});
      if (graph_.shape(node) != result) output.placement = Placement::of(graph_.shape(node));
      declare(out_params_, output.dtype, name);
      const std::string computed = value(graph_.whole(node));
      passes_[last_].each += fmt::format("{} = {};\n", name, computed);
    }
  }

  /// Leading axes of extent 1 are in the loop only if an array has them.
  void give_loop_its_rank() {
    if (has_full_rank_ || !first_array_) return;
    step_.inputs[first_array_->first].placement = {whole_.rank, first_array_->second};
  }

  std::string row_code() const {
    std::string code = held_;
    for (int pass = 0; pass < last_; ++pass) {
      code += fmt::format("const auto total{} = kiln_row.reduce(KILN_ELEMENT {{\n{}}});\n{}", pass,
                          indented(passes_[pass].returning()), passes_[pass + 1].once);
    }
    return code +
           fmt::format("kiln_row.store(KILN_ELEMENT {{\n{}}});", indented(passes_[last_].each));
  }

  /// An expression for the node in the current pass.
  std::string value(Placed placed) {
    const Node& node = graph_[placed.node];
    if (node.kind == Node::Kind::constant) return literal(node.value);
    if (node.kind == Node::Kind::expand) return value({node.operands[0], placed.axes});
    const bool varies = traits_of(placed.node).varies;
    if (!varies) placed.axes = 0;
    if (const auto found = variables_.find(placed); found != variables_.end()) {
      if (!varies || found->second.pass == pass_) return found->second.name;
      // What is broadcast comes from the cache again, and takes no registers meanwhile.
      if (placed.axes == whole_.axes) return hold(found->second, node.dtype);
    }
    if (node.kind == Node::Kind::apply) return apply(placed);
    return (variables_[placed] = {compute(placed), pass_}).name;
  }

  /// Carries a value of each element over from an earlier pass.
  std::string hold(Variable& variable, DType dtype) {
    const std::string element = fmt::format("held_{}[kiln_place]", variable.name);
    if (!std::exchange(variable.is_held, true)) {
      held_ += fmt::format("{} held_{}[kiln_row.places];\n", c_type_of(dtype), variable.name);
      passes_[variable.pass].each += fmt::format("{} = {};\n", element, variable.name);
    }
    return element;
  }

  std::string compute(Placed placed) {
    const Node& node = graph_[placed.node];
    if (const std::optional<int> slot = graph_.slot(placed.node)) return array(placed, *slot);
    if (node.kind == Node::Kind::cast) {
      const std::string source = value({node.operands[0], placed.axes});
      return define(placed.node,
                    fmt::format("kiln_np::cast<{}>({})", c_type_of(node.dtype), source));
    }
    return define(placed.node, add_input("s", graph_.number(placed.node)));
  }

  std::string apply(Placed placed) {
    const Node& node = graph_[placed.node];
    std::vector<std::string> arguments;
    arguments.reserve(node.operands.size() + node.loop->outputs.size());
    for (const int operand : node.operands)
      arguments.push_back(value(graph_.operand(placed, operand)));

    const auto [scope, is_new] = scopes_.try_emplace(
        node.loop.get(), fmt::format("ufunc{}_{}", scopes_.size(), as_identifier(node.loop->name)));
    if (is_new) preamble_ += define_loop(*node.loop, scope->second);
    if (returns_result(*node.loop)) {
      const std::string call = fmt::format("{}({})", scope->second, fmt::join(arguments, ", "));
      return (variables_[placed] = {define(placed.node, call), pass_}).name;
    }
    std::string& statements = statements_for(placed.node);
    int output = placed.node - static_cast<int>(node.index);
    for (const DType dtype : node.loop->outputs) {
      arguments.push_back((variables_[{output++, placed.axes}] = {new_name(), pass_}).name);
      statements += fmt::format("{} {};\n", c_type_of(dtype), arguments.back());
    }
    statements += fmt::format("{}::apply({});\n", scope->second, fmt::join(arguments, ", "));
    return variables_[placed].name;
  }

  std::string array(Placed placed, int slot) {
    if (const auto found = arrays_.find(placed); found != arrays_.end()) return found->second;
    const Placement own = Placement::of(graph_.shape(placed.node));
    const bool broadcasts =
        own.rank <= whole_.rank && own.axes << (whole_.rank - own.rank) == placed.axes;
    StepOperand operand{slot, graph_[placed.node].dtype};
    if (!broadcasts) operand.placement = {whole_.rank, placed.axes};
    has_full_rank_ |= !broadcasts || own.rank == whole_.rank;
    if (!first_array_) first_array_.emplace(step_.inputs.size(), placed.axes);
    step_.reads_arrays = true;
    return arrays_[placed] = add_input("x", std::move(operand));
  }

  std::string add_input(std::string_view prefix, StepOperand operand) {
    std::string name = fmt::format("{}{}", prefix, step_.inputs.size());
    declare(in_params_, operand.dtype, name);
    step_.inputs.push_back(std::move(operand));
    return name;
  }

  static void declare(std::string& list, DType dtype, std::string_view name) {
    list += fmt::format("{}{} {}", list.empty() ? "" : ", ", name_of(dtype), name);
  }

  const ShapedGraph& graph_;
  const Job& job_;
  const Placement whole_;
  std::map<int, Traits> traits_;
  int last_ = 0;
  int pass_ = 0;
  std::vector<Pass> passes_;
  std::map<Placed, Variable> variables_;
  std::map<Placed, std::string> arrays_;
  std::map<const Loop*, std::string> scopes_;
  std::optional<std::pair<std::size_t, AxisSet>> first_array_;
  bool has_full_rank_ = false;
  int temporaries_ = 0;
  std::string in_params_;
  std::string out_params_;
  std::string preamble_;
  std::string held_;
  Step step_;
};

}  // namespace

Step write_step(const ShapedGraph& graph, const Job& job) { return StepWriter(graph, job).write(); }

}  // namespace kiln::detail
