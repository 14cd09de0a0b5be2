// Cuts a graph into as few kernels as the schedules allow. Elementwise work is cheaper to repeat
// than to write and read back, so only reductions are stored between kernels, unless a kernel
// would grow too large.
#include "engine/fusion/pipeline.hpp"

#include <bit>
#include <ranges>
#include <set>

#include "engine/derived_kernels.hpp"
#include "engine/fusion/step_writer.hpp"

namespace kiln::detail {
namespace {

/// Each output holds registers until it is stored.
constexpr int most_outputs = 12;
/// A compiler's time grows faster than its input, and the step writer recurses through the nodes.
constexpr int most_nodes = 1000;

/// The computed nodes that the outputs depend on, each after its operands.
std::vector<int> live_nodes(const ExprGraph& graph) {
  std::vector<bool> is_live(graph.size());
  for (const int output : graph.outputs) is_live[output] = true;
  std::vector<int> nodes;
  for (int node = graph.size() - 1; node >= 0; --node) {
    if (!is_live[node] || !graph[node].is_computed()) continue;
    nodes.push_back(node);
    for (const int operand : graph[node].operands) is_live[operand] = true;
  }
  std::ranges::reverse(nodes);
  return nodes;
}

void mark_last_reads(Pipeline& pipeline) {
  std::set<int> needed_later(pipeline.results.begin(), pipeline.results.end());
  for (Step& step : std::views::reverse(pipeline.steps)) {
    for (const StepOperand& input : step.inputs) {
      if (needed_later.insert(input.slot).second) step.last_reads.push_back(input.slot);
    }
  }
}

class Partitioner {
 public:
  explicit Partitioner(const PipelineRequest& request)
      : graph_(request), next_slot_(static_cast<int>(request.shapes.size())) {}

  Pipeline run() && {
    const ExprGraph& graph = graph_.request().graph;
    pipeline_.checks = NumberChecks(graph_);
    // Cutting from the inputs onwards fills each kernel, and keeps every later walk short.
    for (const int node : live_nodes(graph)) {
      while (const std::optional<int> operand = operand_to_cut(node)) store({*operand});
    }
    pipeline_.results = compute(graph.outputs);
    mark_last_reads(pipeline_);
    return std::move(pipeline_);
  }

 private:
  void store(const std::vector<int>& nodes) {
    const std::vector<int> slots = compute(nodes);
    for (std::size_t at = 0; at < slots.size(); ++at) graph_.store(nodes[at], slots[at]);
  }

  /// Adds the steps that compute the nodes, and returns a slot of its own for each.
  std::vector<int> compute(const std::vector<int>& targets) {
    std::vector<int> slots;
    std::vector<Job> merged;
    for (Job& job : ready_jobs(targets)) {
      const std::optional<int> stored = graph_.slot(job.outputs.front().node);
      if (stored && *stored >= std::ssize(graph_.request().shapes) &&
          std::ranges::count(slots, *stored) == 0) {
        slots.push_back(*stored);
      } else {
        slots.push_back(job.outputs.front().slot = next_slot_++);
        merge(merged, std::move(job));
      }
    }
    for (const Job& job : merged) pipeline_.steps.push_back(write_step(graph_, job));
    return slots;
  }

  /// A job for each node, once all that they cannot compute themselves is stored.
  std::vector<Job> ready_jobs(const std::vector<int>& targets) {
    for (;;) {
      std::vector<Job> jobs;
      std::set<int> needed;
      for (const int target : targets) {
        if (const std::optional<int> operand = operand_to_cut(target)) {
          needed.insert(*operand);
        } else {
          jobs.push_back(job_for(target, needed));
        }
      }
      if (needed.empty()) return jobs;
      store({needed.begin(), needed.end()});
    }
  }

  bool fit_one_kernel(std::span<const int> outputs) const {
    const auto [inputs, nodes] = graph_.footprint(outputs);
    return inputs + std::ssize(outputs) <= max_parameters_in_parts && nodes <= most_nodes;
  }

  /// The largest computed operand of a node that is too large for one kernel.
  std::optional<int> operand_to_cut(int node) const {
    if (fit_one_kernel({&node, 1})) return std::nullopt;
    std::optional<int> largest;
    int largest_size = 0;
    for (const int operand : graph_[node].operands) {
      const int size = graph_[operand].is_computed() ? graph_.footprint({&operand, 1}).nodes : 0;
      if (size <= largest_size) continue;
      largest = operand;
      largest_size = size;
    }
    return largest;
  }

  /// Jobs with the same loop share a kernel.
  void merge(std::vector<Job>& jobs, Job job) const {
    const auto sibling = std::ranges::find_if(jobs, [&](const Job& other) {
      if (other.loop != job.loop || other.reduced != job.reduced ||
          std::ssize(other.outputs) == most_outputs)
        return false;
      std::vector outputs{job.outputs.front().node};
      for (const Job::Output& output : other.outputs) outputs.push_back(output.node);
      return fit_one_kernel(outputs);
    });
    if (sibling == jobs.end()) {
      jobs.push_back(std::move(job));
    } else {
      sibling->outputs.push_back(job.outputs.front());
      sibling->reductions.merge(job.reductions);
    }
  }

  /// The kernel that would compute `target`, once the reductions added to `needed` are stored.
  Job job_for(int target, std::set<int>& needed) const {
    const Placed whole = graph_.whole(target);
    const ShapedGraph::Leaves leaves = graph_.leaves(whole);
    Job job{.loop = graph_.shape(target), .outputs = {{target}}};
    if (!only_finishes(leaves, whole)) {
      add_row_reductions(job, leaves.reductions, needed);
      return job;
    }
    for (const Placed& reduction : leaves.reductions) {
      const Node& node = graph_[reduction.node];
      job.loop = graph_.shape(node.operands[0]);
      job.reduced = node.axes;
      job.reductions.insert(reduction.node);
      for (const Placed& inner : graph_.leaves(graph_.whole(node.operands[0])).reductions) {
        needed.insert(inner.node);
      }
    }
    return job;
  }

  /// Whether a value is a function of scalars and of sibling reductions, element for element.
  bool only_finishes(const ShapedGraph::Leaves& leaves, Placed whole) const {
    if (leaves.arrays || leaves.reductions.empty()) return false;
    const Node& first = graph_[leaves.reductions.front().node];
    return std::ranges::all_of(leaves.reductions, [&](const Placed& reduction) {
      const Node& node = graph_[reduction.node];
      return reduction.axes == whole.axes && node.axes == first.axes &&
             graph_.shape(node.operands[0]) == graph_.shape(first.operands[0]);
    });
  }

  void add_row_reductions(Job& job, const std::vector<Placed>& reductions,
                          std::set<int>& needed) const {
    for (const Placed& reduction : reductions) {
      if (!is_over_rows(reduction, job.loop)) {
        needed.insert(reduction.node);
      } else if (job.reductions.insert(reduction.node).second) {
        const Placed terms{graph_[reduction.node].operands[0], Placement::of(job.loop).axes};
        add_row_reductions(job, graph_.leaves(terms).reductions, needed);
      }
    }
  }

  /// Whether a reduction runs along the loop's last axis, and comes back to the row it came from.
  bool is_over_rows(const Placed& reduction, const Dims& loop) const {
    if (loop.empty()) return false;
    const int last = loop.size() - 1;
    const Node& node = graph_[reduction.node];
    const Dims& source = graph_.shape(node.operands[0]);
    const AxisSet spanned = Placement::of(source).axes;
    return loop[last] > 1 && loop[last] <= graph_.request().longest_row && spanned != 0 &&
           (node.axes & spanned) == std::bit_floor(spanned) &&
           source[static_cast<int>(std::bit_width(spanned)) - 1] == loop[last] &&
           reduction.axes == (Placement::of(loop).axes ^ axis_bit(last));
  }

  ShapedGraph graph_;
  int next_slot_;
  Pipeline pipeline_;
};

}  // namespace

std::int64_t StepOperand::count(std::span<const Term> inputs) const {
  Dims extents;
  for (const auto& [input, axis] : factors) extents.push_back(inputs[input].array()->shape()[axis]);
  return std::max<std::int64_t>(element_count(extents) - less, 0);
}

Pipeline make_pipeline(const PipelineRequest& request) { return Partitioner(request).run(); }

}  // namespace kiln::detail
