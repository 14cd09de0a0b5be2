#include "codegen/plan.hpp"

#include <algorithm>
#include <limits>

#include "codegen/array_descriptor.hpp"
#include "codegen/kernel_parameters.hpp"
#include "codegen/packing.hpp"
#include "codegen/schedule.hpp"
#include "codegen/schedule_rowwise.hpp"
#include "core/fail.hpp"

namespace kiln::codegen {
namespace {

/// CuPy's, which code that sees its thread may count on.
constexpr int default_pinned_block_size = 128;

class Planner {
 public:
  Planner(const Program& program, const BoundCall& call, const PlanOptions& options)
      : program_(program), call_(call), options_(options) {
    for (int axis = call.loop_shape.size() - 1; axis >= 0; --axis) {
      request_.layout.axes.push_back({call.loop_shape[axis], {}, call.reduced[axis]});
    }
  }

  Launch plan(const LoopOptions& loop) {
    for (int at = 0; at < program_.parameter_count(); ++at) bind_parameter(at);
    add_positions();
    request_.multiprocessors = options_.multiprocessors;
    request_.resident_blocks = std::max(options_.resident_blocks, 1);
    request_.maps_once = program_.usage.map_writes;
    if (program_.usage.threads && !program_.usage.rows) {
      request_.pinned_block_size = loop.block_size.value_or(default_pinned_block_size);
      variant_.wraps_threads =
          !program_.code.loop_prep.empty() || !program_.code.after_loop.empty();
      merge_axes(request_.layout);
    } else if (!program_.usage.rows) {
      follow_memory_order(request_.layout, leaders());
    }
    request_.general = options_.general || request_.layout.rank() > max_tuned_rank;

    const Schedule schedule = choose_schedule();
    if (schedule.blocks > std::numeric_limits<int>::max()) {
      fail(ErrorKind::value, "{}: a loop of shape {} needs more blocks than a launch can have",
           program_.name, to_string(call_.loop_shape));
    }
    variant_.blocking = schedule.blocking;
    variant_.loop_rank = program_.sees_rank() ? call_.loop_shape.size() : 0;
    variant_.signed_i = loop.range && program_.usage.computes_with_i;
    auto track = schedule.accesses.begin();
    for (Binding& binding : variant_.bindings) {
      if (!has_track(binding.access)) continue;
      binding.access = track->access;
      binding.fetch = (track++)->fetch;
    }
    return {
        .variant = variant_,
        .reason = schedule.reason,
        .grid = {static_cast<unsigned>(schedule.blocks), static_cast<unsigned>(schedule.splits)},
        .block = {static_cast<unsigned>(schedule.threads)},
        .arguments = pack_arguments(schedule)};
  }

 private:
  /// Pointers that the code only ever indexes with `i` are as good as plain operands.
  bool pointers_have_tracks() const {
    if (!program_.usage.only_at_i || options_.general || options_.aliased) return false;
    const std::int64_t last = call_.first + (call_.loop_shape[0] - 1) * call_.step;
    for (int at = 0; at < program_.input_count; ++at) {
      const Operand& operand = call_.operands[at];
      if (!operand.is_scalar && element_count(operand.shape) <= last) return false;
    }
    return !program_.usage.map_writes;
  }

  void bind_parameter(int at) {
    const Parameter& parameter = program_.parameters[at];
    const Operand& operand = call_.operands[at];
    Binding& binding = variant_.bindings.emplace_back(Binding{operand.dtype});
    if (operand.is_scalar) return;
    if (parameter.passing == Passing::raw) {
      const bool contiguous =
          is_c_contiguous(operand.shape, operand.strides, size_of(operand.dtype));
      binding.access = contiguous && !options_.general ? Access::raw : Access::raw_strided;
      binding.rank = operand.shape.size();
    } else if (parameter.passing == Passing::pointer && !pointers_have_tracks()) {
      binding.access = Access::pointer;
    } else {
      binding.access = Access::vector;
      add_array(at);
    }
    request_.indexes_by_position |= !has_track(binding.access) && program_.usage.position;
  }

  void add_array(int at) {
    const Parameter& parameter = program_.parameters[at];
    const Operand& operand = call_.operands[at];
    const int size = size_of(operand.dtype);
    Track track{size, operand.address};
    if (parameter.passing == Passing::pointer) {
      track.is_written = program_.usage.parameters[at].assigned;
      track.origin = call_.first;
      add_track(track, {call_.step});
      return;
    }
    // Memory is right for an output in every case, so the general variant keeps them all there.
    track.is_written = parameter.is_output;
    track.in_memory =
        program_.usage.parameters[at].in_memory ||
        (parameter.is_output && (program_.is_reduction || options_.aliased || options_.general));
    Dims strides = byte_strides(at);
    for (std::int64_t& stride : strides) stride /= size;
    add_track(track, strides);
  }

  /// A parameter's strides along the loop's axes.
  Dims byte_strides(int at) const {
    const Operand& operand = call_.operands[at];
    if (!program_.is_reduction || !program_.parameters[at].is_output) {
      return broadcast_strides(operand, call_.loop_shape);
    }
    const bool keeps_dims = operand.shape.size() == call_.loop_shape.size();
    Dims strides;
    for (int axis = 0, own = 0; axis < call_.loop_shape.size(); ++axis) {
      strides.push_back(call_.reduced[axis] ? 0 : operand.strides[own]);
      if (keeps_dims || !call_.reduced[axis]) ++own;
    }
    return strides;
  }

  /// The strides of a C-order count over the reduced axes alone, or over the others.
  Dims counting_strides(bool reduced, std::int64_t step) const {
    Dims strides = Dims::filled(call_.loop_shape.size(), 0);
    for (int axis = strides.size() - 1; axis >= 0; --axis) {
      if (call_.reduced[axis] != reduced) continue;
      strides[axis] = step;
      step *= call_.loop_shape[axis];
    }
    return strides;
  }

  void add_positions() {
    const PositionTracks wanted = position_tracks(program_, !request_.layout.tracks.empty());
    if (wanted.position) {
      add_track({.origin = call_.first}, counting_strides(program_.is_reduction, call_.step));
    }
    if (wanted.kept_position) add_track({}, counting_strides(false, 1));
  }

  void add_track(const Track& track, const Dims& strides) {
    Layout& layout = request_.layout;
    layout.tracks.push_back(track);
    for (int axis = 0; axis < strides.size(); ++axis) {
      layout.axes[strides.size() - 1 - axis].strides.push_back(strides[axis]);
    }
  }

  /// A map follows its outputs, since scattered stores cost most, and a reduction its inputs.
  /// Within those, the more bytes an array has, the more say.
  std::vector<int> leaders() const {
    const Layout& layout = request_.layout;
    std::vector<int> arrays;
    for (int track = 0; track < layout.track_count(); ++track) {
      if (layout.tracks[track].is_array()) arrays.push_back(track);
    }
    std::ranges::stable_sort(arrays, std::greater{}, [&](int track) {
      std::int64_t bytes = layout.tracks[track].element_size;
      for (const Axis& axis : layout.axes) bytes *= axis.strides[track] != 0 ? axis.extent : 1;
      return std::pair(layout.tracks[track].is_written != program_.is_reduction, bytes);
    });
    return arrays;
  }

  Schedule choose_schedule() const {
    if (program_.is_reduction) return schedule_reduction(request_);
    if (program_.usage.rows) return schedule_rowwise(request_);
    std::optional<Schedule> tiled = schedule_tiled(request_);
    return tiled ? std::move(*tiled) : schedule_flat(request_);
  }

  ArgumentBlock pack_arguments(const Schedule& schedule) const {
    using enum KernelParameter::Kind;
    ArgumentBlock block;
    const auto add = [&](std::span<const std::byte> bytes) {
      block.bytes.insert(block.bytes.end(), bytes.begin(), bytes.end());
      block.bytes.resize(round_up(std::ssize(block.bytes), 16));
    };
    const auto add_word = [&](std::int64_t word) { add(std::as_bytes(std::span(&word, 1))); };
    auto next_struct = schedule.structs.begin();
    for (const auto& [kind, at] : kernel_parameters(program_, variant_)) {
      const std::size_t offset = block.offsets.emplace_back(block.bytes.size());
      if (at >= 0 && kind != fetch_view) block.gaps.push_back({at, offset});
      if (kind == scratch && schedule.splits > 1) block.scratch_offset = offset;
      switch (kind) {
        case launch:
        case fetch_view: add((next_struct++)->bytes()); break;
        case scratch:
        case scalar:
        case address: add_word(0); break;
        case indexer: add(Descriptor::of_indexer(call_.loop_shape).bytes()); break;
        case loop_size: add_word(visible_loop_size()); break;
        case result_size: add_word(element_count(call_.operands.back().shape)); break;
        case raw_array:
          add(Descriptor::of_array(nullptr, call_.operands[at].shape, call_.operands[at].strides)
                  .bytes());
          break;
        case broadcast_array:
          add(Descriptor::of_array(nullptr, visible_shape(at), byte_strides(at)).bytes());
          break;
      }
    }
    return block;
  }

  /// The shape of `_raw_x`: the loop's, in which an output does not extend along reduced axes.
  Dims visible_shape(int at) const {
    Dims shape = call_.loop_shape;
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (call_.reduced[axis] && program_.parameters[at].is_output) shape[axis] = 1;
    }
    return shape;
  }

  /// A pointer kernel's `n` is the size of its first array, whatever the range.
  std::int64_t visible_loop_size() const {
    if (!program_.is_pointer_form) return element_count(call_.loop_shape);
    return element_count(std::ranges::find(call_.operands, false, &Operand::is_scalar)->shape);
  }

  const Program& program_;
  const BoundCall& call_;
  const PlanOptions& options_;
  ScheduleRequest request_;
  Variant variant_;
};

}  // namespace

std::optional<Launch> plan_launch(const Program& program, const BoundCall& call,
                                  const LoopOptions& loop, const PlanOptions& options) {
  const Dims& work = program.is_reduction ? call.operands.back().shape : call.loop_shape;
  if (element_count(work) == 0) return std::nullopt;
  return Planner(program, call, options).plan(loop);
}

}  // namespace kiln::codegen
