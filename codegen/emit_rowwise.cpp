#include "codegen/emit_rowwise.hpp"

#include <fmt/format.h>

#include "codegen/schedule_rowwise.hpp"

namespace kiln::codegen {

std::string emit_rowwise(KernelWriter kernel) {
  const Blocking& blocking = kernel.variant.blocking;
  std::string elements;
  std::string operands;
  for (int at = 0; at < kernel.program.parameter_count(); ++at) {
    if (kernel.track_of(at) < 0) continue;
    elements += fmt::format(", {}& {}", kernel.element_type(at), kernel.parameter(at).name);
    (operands += operands.empty() ? "" : ",\n               ") += kernel.array_operand(at);
  }

  SourceWriter& out = kernel.out;
  const bool staged = blocking.kind == ScheduleKind::rowwise_staged;
  kernel.write_head(staged ? "kiln/row_in_tile.cuh" : "kiln/row_in_packs.cuh");
  out.line("#define KILN_ELEMENT [&](int kiln_place, int _J{}) KILN_INLINE", elements);
  kernel.open_kernel(fmt::format("kiln::RowLaunch<{}, {}, {}>", kernel.index_type(), blocking.rank,
                                 kernel.track_count()),
                     std::to_string(most_row_threads));
  out.line("  const auto kiln_operands = [&](const auto& use) KILN_INLINE {{");
  out.line("    return use({});\n  }};", operands);
  out.line("  auto kiln_row = kiln::{}(kiln_launch, kiln_operands);",
           staged ? fmt::format("row_in_tile<{}>", blocking.slots)
                  : fmt::format("row_in_packs<{}, {}, {}>", blocking.lanes, blocking.slots,
                                blocking.kind == ScheduleKind::rowwise_ragged));
  if (!kernel.code().loop_prep.empty()) out.user_code("loop_prep", kernel.code().loop_prep, ";");
  out.user_code("operation", kernel.code().operation, ";");
  out.line("}}");
  return std::move(out).finish();
}

}  // namespace kiln::codegen
