// Cuts a graph into as few kernels as the schedules allow. Only reductions are ever stored between
// kernels: elementwise work is cheaper to repeat than to write and read back.
#include "engine/fusion/pipeline.hpp"

#include <bit>
#include <set>

#include "engine/fusion/step_writer.hpp"

namespace kiln::detail {
namespace {

/// Leaves room among a kernel's parameters for the inputs.
constexpr std::size_t most_outputs_a_kernel = 12;

class Partitioner {
 public:
  explicit Partitioner(const PipelineRequest& request)
      : graph_(request), next_slot_(static_cast<int>(request.shapes.size())) {}

  Pipeline run() && {
    pipeline_.results = compute(graph_.request().graph.outputs);
    return std::move(pipeline_);
  }

 private:
  /// Adds the steps that compute the nodes, and returns a slot of its own for each.
  std::vector<int> compute(const std::vector<int>& targets) {
    std::vector<Job> jobs;
    for (;;) {
      std::set<int> needed;
      jobs.clear();
      for (const int target : targets) jobs.push_back(job_for(target, needed));
      if (needed.empty()) break;
      const std::vector<int> reductions(needed.begin(), needed.end());
      const std::vector<int> slots = compute(reductions);
      for (std::size_t at = 0; at < slots.size(); ++at) graph_.store(reductions[at], slots[at]);
    }

    std::vector<int> slots;
    std::vector<Job> merged;
    for (Job& job : jobs) {
      const int target = job.outputs.front().node;
      const std::optional<int> stored = graph_.slot(target);
      if (stored && graph_[target].kind == Node::Kind::reduce &&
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

  /// Jobs with the same loop share a kernel.
  static void merge(std::vector<Job>& jobs, Job job) {
    const auto sibling = std::ranges::find_if(jobs, [&](const Job& other) {
      return other.loop == job.loop && other.reduced == job.reduced &&
             other.outputs.size() < most_outputs_a_kernel;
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

Pipeline make_pipeline(const PipelineRequest& request) { return Partitioner(request).run(); }

}  // namespace kiln::detail
