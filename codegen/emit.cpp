#include "codegen/emit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "codegen/dialect.hpp"
#include "codegen/emit_rowwise.hpp"
#include "codegen/kernel_writer.hpp"

namespace kiln::codegen {
namespace {

int bytes_a_lane(const KernelWriter& kernel) {
  const std::vector<int> sizes = kernel.lane_sizes();
  return std::reduce(sizes.begin(), sizes.end());
}

/// `loop_prep` and `after_loop` run around each element, as if it had a thread to itself.
void write_body(KernelWriter& kernel) {
  SourceWriter& out = kernel.out;
  const Code& code = kernel.code();
  kernel.open_element("kiln_body");
  if (kernel.program.usage.coordinates) out.line("    _ind.set(i);");
  if (!code.loop_prep.empty()) {
    out.line("    {{");
    out.user_code("loop_prep", code.loop_prep, ";");
  }
  out.line("    do {{");
  out.user_code("operation", code.operation, ";");
  out.line("    }} while (false);");
  if (!code.after_loop.empty()) out.user_code("after_loop", code.after_loop, ";");
  if (!code.loop_prep.empty()) out.line("    }}");
  out.line("  }};");
}

/// Code that sees its thread may share work across the block, so threads with no element run
/// `loop_prep` and `after_loop` too.
std::string wrap_threads(KernelWriter kernel, std::string_view call) {
  SourceWriter& out = kernel.out;
  out.line("  {{");
  out.user_code("loop_prep", kernel.code().loop_prep, ";");
  out.line("  bool kiln_returned = false;");
  kernel.open_element("kiln_body");
  if (kernel.program.usage.coordinates) out.line("    _ind.set(i);");
  out.line("    kiln_returned = true;\n    do {{");
  out.user_code("operation", kernel.code().operation, ";");
  out.line("    }} while (false);\n    kiln_returned = false;\n  }};");
  kernel.write_call(call);
  out.line("  if (kiln_returned) return;");
  out.user_code("after_loop", kernel.code().after_loop, ";");
  out.line("  }}\n}}");
  return std::move(out).finish();
}

std::string emit_flat(KernelWriter kernel) {
  const Blocking& blocking = kernel.variant.blocking;
  kernel.write_head("kiln/map_flat.cuh");
  kernel.open_kernel(fmt::format("kiln::FlatLaunch<{}, {}, {}>", kernel.index_type(), blocking.rank,
                                 kernel.track_count()));
  const std::string call =
      fmt::format("kiln::map_flat<{}>(\n      kiln::Upto<{}>{{}}, kiln_launch, kiln_body",
                  blocking.lanes, blocking.slots);
  if (kernel.variant.wraps_threads) return wrap_threads(std::move(kernel), call);
  write_body(kernel);
  return std::move(kernel).finish(call);
}

/// Runs are realigned for the first parameter that is surely written.
std::string thread_order(const KernelWriter& kernel) {
  const Program& program = kernel.program;
  for (int at = 0; kernel.variant.blocking.realigned && at < program.parameter_count(); ++at) {
    const Parameter& output = kernel.parameter(at);
    if (!output.is_output || kernel.track_of(at) < 0) continue;
    return fmt::format("kiln::Realigned<{}, {}>{{kiln_data_{}}}", output.type, kernel.track_of(at),
                       output.name);
  }
  return "kiln::InOrder{}";
}

std::string emit_tiled(KernelWriter kernel) {
  const Blocking& blocking = kernel.variant.blocking;
  kernel.write_head("kiln/map_tiled.cuh");
  kernel.open_kernel(fmt::format("kiln::TiledLaunch<{}, {}, {}, {}>", kernel.index_type(),
                                 blocking.rank, kernel.track_count(), blocking.slots),
                     bytes_a_lane(kernel) <= 2
                         ? fmt::format("{}, {}", block_threads, least_blocks_macro)
                         : std::to_string(block_threads));
  write_body(kernel);
  const std::string call =
      fmt::format("kiln::map_tiled<{}>(\n      kiln::Upto<{}>{{}}, kiln_launch, {}, kiln_body",
                  blocking.lanes, blocking.slots, thread_order(kernel));
  return std::move(kernel).finish(call);
}

void write_accumulator_type(KernelWriter& kernel) {
  if (!kernel.code().reduce_type.empty()) {
    kernel.out.line("using _type_reduce =");
    kernel.out.user_code("reduce_type", kernel.code().reduce_type, ";");
    return;
  }
  const DType output = kernel.variant.bindings[kernel.program.input_count].dtype;

  kernel.out.line("using _type_reduce = {};", c_type_of(default_accumulator(output)));
}

/// A widened accumulator's identity is built in the output's type, where "-1" may mean 255.
void write_identity(KernelWriter& kernel) {
  SourceWriter& out = kernel.out;
  const Code& code = kernel.code();
  if (code.identity.empty()) {
    out.line("  const kiln::OptionalTotal<_type_reduce> kiln_identity{{}};");
    return;
  }
  out.line("  using KilnIdentity = {};", code.reduce_type.empty()
                                             ? kernel.parameter(kernel.program.input_count).type
                                             : "_type_reduce");
  out.line("  kiln::Total<_type_reduce> kiln_identity;");
  out.line("  kiln::value_of(kiln_identity) = static_cast<_type_reduce>(KilnIdentity(");
  out.user_code("identity", code.identity, "));");
}

void write_map_and_combine(KernelWriter& kernel) {
  SourceWriter& out = kernel.out;
  const Usage& usage = kernel.program.usage;
  kernel.open_element("kiln_map");
  if (usage.position && usage.kept_position && usage.sizes && !kernel.program.is_pointer_form) {
    out.line("    [[maybe_unused]] const ptrdiff_t _j = _J * _out_ind.size() + _i;");
  }
  out.line("    return static_cast<_type_reduce>(");
  out.user_code("map_expr", kernel.code().map_expr, ");");
  out.line("  }};");

  out.line("  const auto kiln_combine = [&](_type_reduce a, _type_reduce b) -> _type_reduce {{");
  out.line("    return (");
  out.user_code("reduce_expr", kernel.code().reduce_expr, ");");
  out.line("  }};");
}

void write_finish(KernelWriter& kernel) {
  SourceWriter& out = kernel.out;
  out.line(
      "  const auto kiln_finish = [&](_type_reduce a, const kiln::Owned<KilnLaunch>& kiln_at, int "
      "kiln_lane) {{");
  for (int at = kernel.program.input_count; at < kernel.program.parameter_count(); ++at) {
    out.line("    {0}& {1} = kiln_data_{1}[kiln::as_signed(kiln_at({2}, kiln_lane))];",
             kernel.parameter(at).type, kernel.parameter(at).name, kernel.track_of(at));
  }
  if (kernel.kept_position_track() >= 0) {
    out.line("    [[maybe_unused]] const ptrdiff_t _i = kiln_at({}, kiln_lane);",
             kernel.kept_position_track());
  }
  out.user_code("post_map_expr", kernel.code().post_map_expr, ";");
  out.line("  }};");
}

/// A thread with much to load gains from the registers. Large totals would not fit them.
std::string reduction_bounds(const KernelWriter& kernel) {
  constexpr int least_loaded_bytes = 32;
  constexpr int most_total_bytes = 32;
  const Blocking& blocking = kernel.variant.blocking;
  const int elements = blocking.lanes * blocking.slots * blocking.kept_slots;
  if (elements == 1 || elements * bytes_a_lane(kernel) < least_loaded_bytes)
    return std::to_string(block_threads);
  const int totals =
      blocking.kept_slots * (blocking.kind == ScheduleKind::rows ? 1 : blocking.lanes);
  return fmt::format("{}, sizeof(_type_reduce) <= {} ? {} : 0", block_threads,
                     most_total_bytes / totals, least_blocks_macro);
}

std::string emit_reduction(KernelWriter kernel) {
  const Blocking& blocking = kernel.variant.blocking;
  kernel.write_head(blocking.folded ? "kiln/reduce_folded.cuh" : "kiln/reduce.cuh");
  write_accumulator_type(kernel);
  kernel.out.line("using KilnLaunch = kiln::{}Launch<{}, {}, {}, {}, {}>;",
                  blocking.folded ? "Folded" : "Reduce", kernel.index_type(), blocking.kept_rank,
                  blocking.rank, blocking.slots, kernel.track_count());
  kernel.open_kernel("KilnLaunch", reduction_bounds(kernel));
  write_identity(kernel);
  write_map_and_combine(kernel);
  write_finish(kernel);
  // Columns of bytes are bound by instructions, which repays compiling their loop twice.
  const bool has_full_chunk_path =
      blocking.kind == ScheduleKind::columns && !blocking.unsplit &&
      std::ranges::all_of(kernel.lane_sizes(), [](int size) { return size == 1; });
  return std::move(kernel).finish(fmt::format(
      "kiln::Reduce<kiln::Direction::{}, {}, {}, {}, {}, {}>::run(\n"
      "      kiln_launch, kiln_scratch, kiln_identity, kiln_map, kiln_combine, kiln_finish",
      name_of(blocking.kind), blocking.lanes, blocking.slots, blocking.kept_slots,
      !blocking.unsplit, has_full_chunk_path));
}

}  // namespace

std::string entry_name(const Program& program) { return "kiln_" + program.name; }

std::string emit(const Program& program, const Variant& variant) {
  switch (variant.blocking.kind) {
    case ScheduleKind::flat: return emit_flat({program, variant});
    case ScheduleKind::tiled: return emit_tiled({program, variant});
    case ScheduleKind::rowwise:
    case ScheduleKind::rowwise_ragged:
    case ScheduleKind::rowwise_staged: return emit_rowwise({program, variant});
    case ScheduleKind::rows:
    case ScheduleKind::columns: break;
  }
  return emit_reduction({program, variant});
}

}  // namespace kiln::codegen
