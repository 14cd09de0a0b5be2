#include "codegen/kernel_writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "codegen/dialect.hpp"
#include "codegen/emit.hpp"
#include "codegen/schedule.hpp"
#include "codegen/tokenizer.hpp"

namespace kiln::codegen {

KernelWriter::KernelWriter(const Program& emitted, const Variant& chosen)
    : program(emitted),
      variant(chosen),
      out(program.name),
      user_code_(program, variant),
      parameters_(kernel_parameters(program, variant)) {
  for (const Binding& binding : variant.bindings) {
    tracks_.push_back(has_track(binding.access) ? track_count_++ : -1);
  }
  const PositionTracks positions = position_tracks(program, track_count_ > 0);
  if (positions.position) position_track_ = track_count_++;
  if (positions.kept_position) kept_position_track_ = track_count_++;
}

std::string_view KernelWriter::index_type() const {
  return variant.blocking.wide ? "unsigned long long" : "unsigned";
}

bool KernelWriter::takes(KernelParameter::Kind kind) const {
  return std::ranges::count(parameters_, kind, &KernelParameter::kind) > 0;
}

/// Whether the schedule loads the parameter for each element.
bool KernelWriter::is_operand(int at) const {
  return tracks_[at] >= 0 && !(program.is_reduction && parameter(at).is_output);
}

std::vector<int> KernelWriter::lane_sizes() const {
  std::vector<int> sizes;
  for (int at = 0; at < program.parameter_count(); ++at) {
    if (is_operand(at) && access(at) != Access::splat)
      sizes.push_back(size_of(variant.bindings[at].dtype));
  }
  return sizes;
}

bool KernelWriter::is_mutable(int at) const {
  return parameter(at).is_written && !(program.is_reduction && is_operand(at));
}

std::string KernelWriter::element_type(int at) const {
  return (is_mutable(at) ? "" : "const ") + parameter(at).type;
}

void KernelWriter::write_head(std::string_view schedule_header) {
  using enum KernelParameter::Kind;
  out.line("// {}, as {}", program.name, to_string(variant));
  const auto include = [&](std::string_view header) { out.line("#include <{}>", header); };
  include(schedule_header);
  if (takes(raw_array) || takes(broadcast_array) || takes(indexer)) include("kiln/carray.cuh");
  if (takes(loop_size)) include("kiln/loop_size.cuh");
  std::set<std::string_view> operand_headers;
  for (int at = 0; at < program.parameter_count(); ++at) {
    if (!is_operand(at)) continue;
    if (access(at) == Access::memory) operand_headers.insert("kiln/in_memory.cuh");
    if (program.is_pointer_form) operand_headers.insert("kiln/pointer_operands.cuh");
  }
  std::ranges::for_each(operand_headers, include);
  out.line("{}", user_code_.prelude);
  for (const std::string_view macro : program.macros) {
    const std::size_t equals = macro.find('=');
    out.line("#define {} {}", macro.substr(0, equals),
             equals == std::string_view::npos ? "1" : macro.substr(equals + 1));
  }
  std::set<std::string_view> placeholders;
  for (int at = 0; at < program.parameter_count(); ++at) {
    if (parameter(at).dtype || !placeholders.insert(parameter(at).type).second) continue;
    out.line("typedef {} {};", c_type_of(variant.bindings[at].dtype), parameter(at).type);
  }
  if (!code().preamble.empty()) out.user_code("preamble", code().preamble, "");
}

void KernelWriter::open_kernel(std::string_view launch_type, std::string_view bounds) {
  std::vector<std::string> declarations;
  declarations.reserve(parameters_.size());
  for (const KernelParameter& declared : parameters_)
    declarations.push_back(declare(declared, launch_type));
  out.line("\nextern \"C\" __global__ void {}{}(\n    {}) {{",
           bounds.empty() ? "" : fmt::format("__launch_bounds__({}) ", bounds), entry_name(program),
           fmt::format("{}", fmt::join(declarations, ",\n    ")));
  if (program.is_pointer_form && program.usage.sizes &&
      std::ranges::count(program.parameters, "n", &Parameter::name) == 0) {
    out.line("  const size_t n = {}.size();", program.is_reduction ? "_in_ind" : "_ind");
  }
}

std::string KernelWriter::fetch_view_type(int at) const {
  return fmt::format("kiln::TileView<{}, {}, 2, {}>", index_type(), variant.blocking.rank,
                     variant.blocking.lanes * slots() / variant.bindings[at].fetch.lanes);
}

std::string KernelWriter::declare_array(int at, int rank, std::string_view prefix) const {
  return fmt::format("{}CArray<{}, {}, {}> {}{}", is_mutable(at) ? "" : "const ",
                     parameter(at).type, rank, access(at) == Access::raw, prefix,
                     parameter(at).name);
}

std::string KernelWriter::declare(const KernelParameter& declared,
                                  std::string_view launch_type) const {
  using enum KernelParameter::Kind;
  const int at = declared.parameter;
  switch (declared.kind) {
    case launch: return fmt::format("const __grid_constant__ {} kiln_launch", launch_type);
    case scratch: return "kiln::Scratch* kiln_scratch";
    case indexer: return fmt::format("CIndexer<{}> _ind", variant.loop_rank);
    case loop_size:
      return program.is_reduction ? "const kiln::LoopSize _in_ind" : "const kiln::LoopSize _ind";
    case result_size: return "const kiln::LoopSize _out_ind";
    case scalar: return fmt::format("const {} {}", parameter(at).type, parameter(at).name);
    case address:
      return fmt::format("{}* {}{}", element_type(at), tracks_[at] >= 0 ? "kiln_data_" : "",
                         parameter(at).name);
    case raw_array: return declare_array(at, variant.bindings[at].rank, "");
    case broadcast_array: return declare_array(at, variant.loop_rank, "_raw_");
    case fetch_view: break;
  }
  return fmt::format("const __grid_constant__ {} kiln_view_{}", fetch_view_type(at),
                     parameter(at).name);
}

std::string KernelWriter::array_operand(int at) const {
  const Parameter& array = parameter(at);
  if (access(at) == Access::memory) {
    return fmt::format("kiln::InMemory<{}, {}, {}>(kiln_data_{})", element_type(at), tracks_[at],
                       slots(), array.name);
  }
  if (access(at) == Access::staged) {
    const Fetch& fetch = variant.bindings[at].fetch;
    return fmt::format(
        "kiln::Staged<{}, {}, {}, {}, kiln::Access::{}, {}, {}>(kiln_data_{}, kiln_view_{})",
        array.type, tracks_[at], variant.blocking.lanes, slots(),
        name_of(fetch.shifted ? Access::shifted : Access::vector), fetch.lanes, fetch_view_type(at),
        array.name, array.name);
  }
  const bool surely_written = array.is_output || program.usage.parameters[at].assigned;
  const std::string_view mutable_kind = surely_written ? "Output" : "MaybeOutput";
  return fmt::format("kiln::{}<{}, {}, kiln::Access::{}, {}, {}>(kiln_data_{})",
                     is_mutable(at) ? mutable_kind : "Input", array.type, tracks_[at],
                     name_of(access(at)), variant.blocking.lanes, slots(), array.name);
}

void KernelWriter::open_element(std::string_view name) {
  std::vector<std::string> declarations;
  for (int at = 0; at < program.parameter_count(); ++at) {
    if (!is_operand(at)) continue;
    declarations.push_back(fmt::format("{}& {}{}", element_type(at),
                                       program.is_pointer_form ? "kiln_at_" : "",
                                       parameter(at).name));
    operands_.push_back(array_operand(at));
  }
  const auto add_position = [&](int track, std::string_view type, std::string_view variable) {
    if (track < 0) return;
    declarations.push_back(fmt::format("{} {}", type, variable));
    operands_.push_back(fmt::format("kiln::Position<{}, {}, {}, {}>()", type, track,
                                    variant.blocking.lanes, slots()));
  };
  if (program.is_pointer_form) {
    add_position(position_track_, variant.signed_i ? "long" : "size_t", "i");
  } else if (program.is_reduction) {
    add_position(position_track_, variant.blocking.wide ? "long long" : "int", "_J");
  } else {
    add_position(position_track_, "ptrdiff_t", "i");
  }
  add_position(kept_position_track_, "ptrdiff_t", "_i");

  out.line("  const auto {} = [&]({}) {{", name, fmt::format("{}", fmt::join(declarations, ", ")));
  for (int at = 0; at < program.parameter_count() && program.is_pointer_form; ++at) {
    if (!is_operand(at)) continue;
    out.line("    const kiln::OnlyElement<{0}> {1}{{kiln_at_{1}}};", element_type(at),
             parameter(at).name);
  }
}

void KernelWriter::write_call(std::string_view head) {
  const std::string call =
      fmt::format("  {},\n      {});", head, fmt::format("{}", fmt::join(operands_, ",\n      ")));
  // The user's code is all above, and may have made a macro of a name such as `rows`.
  const std::vector<Token> tokens = tokenize(call);
  std::set<std::string_view> at_risk;
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    if (tokens[at - 1] == "::" &&
        std::ranges::binary_search(program.usage.identifiers, tokens[at].text))
      at_risk.insert(tokens[at].text);
  }
  for (const std::string_view name : at_risk) out.line("#undef {}", name);
  out.line("{}", call);
}

std::string KernelWriter::finish(std::string_view head) && {
  write_call(head);
  out.line("}}");
  return std::move(out).finish();
}

}  // namespace kiln::codegen
