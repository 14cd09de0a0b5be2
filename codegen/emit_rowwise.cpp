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
  kernel.write_head("kiln/rowwise.cuh");
  out.line("#define KILN_ELEMENT [&](int kiln_place, int _J{}) KILN_INLINE", elements);
  kernel.open_kernel(fmt::format("kiln::RowLaunch<{}, {}, {}>", kernel.index_type(), blocking.rank,
                                 kernel.track_count()),
                     most_row_threads);
  out.line("  const auto kiln_operands = [&](const auto& use) KILN_INLINE {{");
  out.line("    return use({});\n  }};", operands);
  out.line("  const auto kiln_row =");
  out.line("      kiln::hold_row<kiln::RowKind::{}, {}, {}>(kiln_launch, kiln_operands);",
           name_of(blocking.kind), blocking.lanes, blocking.slots);
  out.user_code("loop_prep", kernel.code().loop_prep, ";");
  out.user_code("operation", kernel.code().operation, ";");
  out.line("}}");
  return std::move(out).finish();
}

}  // namespace kiln::codegen
