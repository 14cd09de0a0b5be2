#include "codegen/emit.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "codegen/dialect.hpp"
#include "codegen/kernel_parameters.hpp"
#include "codegen/schedule.hpp"
#include "codegen/source_writer.hpp"
#include "codegen/user_code.hpp"

namespace kiln::codegen {
namespace {

/// The type that a reduction accumulates in when its definition names none.
std::string_view default_accumulator(DType output) {
  if (size_of(output) >= 4 || output == DType::boolean) return c_type_of(output);
  return c_type_of(*find_dtype(kind_of(output), 4));
}

class Emitter {
 public:
  Emitter(const Program& program, const Variant& variant)
      : program_(program),
        user_code_(program, variant),
        variant_(variant),
        blocking_(variant.blocking),
        parameters_(kernel_parameters(program, variant)),
        out_(program.name) {
    for (const Binding& binding : variant.bindings) {
      tracks_.push_back(has_track(binding.access) ? track_count_++ : -1);
    }
    const PositionTracks positions = position_tracks(program, track_count_ > 0);
    if (positions.position) position_track_ = track_count_++;
    if (positions.kept_position) kept_position_track_ = track_count_++;
  }

  std::string emit() && {
    out_.line("// {}, as {}", program_.name, to_string(variant_));
    write_includes();
    write_definitions();
    std::vector<std::string> declarations;
    for (const KernelParameter& parameter : parameters_) declarations.push_back(declare(parameter));
    const bool bounded = blocking_.kind != ScheduleKind::flat;
    out_.line("\nextern \"C\" __global__ void {}{}(\n    {}) {{",
              bounded ? fmt::format("__launch_bounds__({}) ", block_threads) : "",
              entry_name(program_), fmt::format("{}", fmt::join(declarations, ",\n    ")));
    if (program_.is_pointer_form && program_.usage.sizes && !has_parameter("n")) {
      out_.line("  const size_t n = {}.size();", program_.is_reduction ? "_in_ind" : "_ind");
    }
    program_.is_reduction ? write_reduction() : write_map();
    out_.line("}}");
    return std::move(out_).finish();
  }

 private:
  const Parameter& parameter(int at) const { return program_.parameters[at]; }
  Access access(int at) const { return variant_.bindings[at].access; }
  std::string_view index_type() const { return blocking_.wide ? "unsigned long long" : "unsigned"; }
  int slots() const { return blocking_.slots * blocking_.kept_slots; }

  bool has_parameter(std::string_view name) const {
    return std::ranges::count(program_.parameters, name, &Parameter::name) > 0;
  }

  bool takes(KernelParameter::Kind kind) const {
    return std::ranges::count(parameters_, kind, &KernelParameter::kind) > 0;
  }

  /// Whether the schedule loads the parameter for each element.
  bool is_operand(int at) const {
    return tracks_[at] >= 0 && !(program_.is_reduction && parameter(at).is_output);
  }

  bool is_mutable(int at) const {
    return parameter(at).is_written && !(program_.is_reduction && is_operand(at));
  }

  std::string element_type(int at) const {
    return (is_mutable(at) ? "" : "const ") + parameter(at).type;
  }

  void write_includes() {
    using enum KernelParameter::Kind;
    const auto include = [&](std::string_view header) { out_.line("#include <{}>", header); };
    if (program_.is_reduction) {
      include("kiln/reduce.cuh");
    } else {
      include(fmt::format("kiln/map_{}.cuh", name_of(blocking_.kind)));
    }
    if (takes(raw_array) || takes(broadcast_array) || takes(indexer)) include("kiln/carray.cuh");
    if (takes(loop_size)) include("kiln/loop_size.cuh");
    std::set<std::string_view> operand_headers;
    for (int at = 0; at < program_.parameter_count(); ++at) {
      if (!is_operand(at)) continue;
      if (access(at) == Access::memory) operand_headers.insert("kiln/in_memory.cuh");
      if (program_.is_pointer_form) operand_headers.insert("kiln/pointer_operands.cuh");
    }
    std::ranges::for_each(operand_headers, include);
    out_.line("{}", user_code_.prelude);
  }

  void write_definitions() {
    for (const std::string_view macro : program_.macros) {
      const std::size_t equals = macro.find('=');
      out_.line("#define {} {}", macro.substr(0, equals),
                equals == std::string_view::npos ? "1" : macro.substr(equals + 1));
    }
    std::set<std::string_view> placeholders;
    for (int at = 0; at < program_.parameter_count(); ++at) {
      if (parameter(at).dtype || !placeholders.insert(parameter(at).type).second) continue;
      out_.line("typedef {} {};", c_type_of(variant_.bindings[at].dtype), parameter(at).type);
    }
    if (!code_.preamble.empty()) out_.user_code("preamble", code_.preamble, "");
    if (!program_.is_reduction) return;
    if (code_.reduce_type.empty()) {
      out_.line("typedef {} _type_reduce;",
                default_accumulator(variant_.bindings[program_.input_count].dtype));
    } else {
      out_.line("using _type_reduce =");
      out_.user_code("reduce_type", code_.reduce_type, ";");
    }
  }

  std::string launch_type() const {
    if (program_.is_reduction) {
      return fmt::format("kiln::ReduceLaunch<{}, {}, {}, {}>", index_type(), blocking_.kept_rank,
                         blocking_.rank, track_count_);
    }
    if (blocking_.kind == ScheduleKind::tiled) {
      return fmt::format("kiln::TiledLaunch<{}, {}, {}, {}>", index_type(), blocking_.rank,
                         track_count_, slots());
    }
    return fmt::format("kiln::FlatLaunch<{}, {}, {}>", index_type(), blocking_.rank, track_count_);
  }

  std::string fetch_view_type(int at) const {
    return fmt::format("kiln::TileView<{}, {}, 2, {}>", index_type(), blocking_.rank,
                       blocking_.lanes * slots() / variant_.bindings[at].fetch_lanes);
  }

  std::string declare_array(int at, int rank, std::string_view prefix) const {
    return fmt::format("{}CArray<{}, {}, {}> {}{}", is_mutable(at) ? "" : "const ",
                       parameter(at).type, rank, access(at) == Access::raw, prefix, parameter(at).name);
  }

  std::string declare(const KernelParameter& declared) const {
    using enum KernelParameter::Kind;
    const int at = declared.parameter;
    switch (declared.kind) {
      case launch: return fmt::format("const __grid_constant__ {} kiln_launch", launch_type());
      case scratch: return "kiln::Scratch* kiln_scratch";
      case indexer: return fmt::format("CIndexer<{}> _ind", variant_.loop_rank);
      case loop_size:
        return program_.is_reduction ? "const kiln::LoopSize _in_ind" : "const kiln::LoopSize _ind";
      case result_size: return "const kiln::LoopSize _out_ind";
      case scalar: return fmt::format("const {} {}", parameter(at).type, parameter(at).name);
      case address:
        return fmt::format("{}* {}{}", element_type(at), tracks_[at] >= 0 ? "kiln_data_" : "",
                           parameter(at).name);
      case raw_array: return declare_array(at, variant_.bindings[at].rank, "");
      case broadcast_array: return declare_array(at, variant_.loop_rank, "_raw_");
      case fetch_view: break;
    }
    return fmt::format("const __grid_constant__ {} kiln_view_{}", fetch_view_type(at),
                       parameter(at).name);
  }

  std::string array_operand(int at) const {
    const Parameter& array = parameter(at);
    if (access(at) == Access::memory) {
      return fmt::format("kiln::InMemory<{}, {}, {}>(kiln_data_{})", element_type(at), tracks_[at],
                         slots(), array.name);
    }
    if (access(at) == Access::staged) {
      return fmt::format("kiln::Staged<{}, {}, {}, {}, {}, {}>(kiln_data_{}, kiln_view_{})",
                         array.type, tracks_[at], blocking_.lanes, slots(),
                         variant_.bindings[at].fetch_lanes, fetch_view_type(at), array.name,
                         array.name);
    }
    const bool surely_written = array.is_output || program_.usage.parameters[at].assigned;
    const std::string_view mutable_kind = surely_written ? "Output" : "MaybeOutput";
    return fmt::format("kiln::{}<{}, {}, kiln::Access::{}, {}, {}>(kiln_data_{})",
                       is_mutable(at) ? mutable_kind : "Input", array.type, tracks_[at],
                       name_of(access(at)), blocking_.lanes, slots(), array.name);
  }

  /// Opens the lambda that runs for each element, and lists the operands that feed it.
  void open_element(std::string_view name) {
    std::vector<std::string> declarations;
    for (int at = 0; at < program_.parameter_count(); ++at) {
      if (!is_operand(at)) continue;
      declarations.push_back(fmt::format("{}& {}{}", element_type(at),
                                         program_.is_pointer_form ? "kiln_at_" : "",
                                         parameter(at).name));
      operands_.push_back(array_operand(at));
    }
    const auto add_position = [&](int track, std::string_view type, std::string_view variable) {
      if (track < 0) return;
      declarations.push_back(fmt::format("{} {}", type, variable));
      operands_.push_back(fmt::format("kiln::Position<{}, {}, {}, {}>()", type, track,
                                      blocking_.lanes, slots()));
    };
    if (program_.is_pointer_form) {
      add_position(position_track_, variant_.signed_i ? "long" : "size_t", "i");
    } else if (program_.is_reduction) {
      add_position(position_track_, blocking_.wide ? "long long" : "int", "_J");
    } else {
      add_position(position_track_, "ptrdiff_t", "i");
    }
    add_position(kept_position_track_, "ptrdiff_t", "_i");

    out_.line("  const auto {} = [&]({}) {{", name, fmt::format("{}", fmt::join(declarations, ", ")));
    for (int at = 0; at < program_.parameter_count() && program_.is_pointer_form; ++at) {
      if (!is_operand(at)) continue;
      out_.line("    const kiln::OnlyElement<{0}> {1}{{kiln_at_{1}}};", element_type(at),
                parameter(at).name);
    }
  }

  void write_call(std::string_view head) {
    out_.line("  {},\n      {});", head, fmt::format("{}", fmt::join(operands_, ",\n      ")));
  }

  /// `loop_prep` and `after_loop` run around each element, as if it had a thread to itself.
  void write_map() {
    open_element("kiln_body");
    if (program_.usage.coordinates) out_.line("    _ind.set(i);");
    if (!code_.loop_prep.empty()) {
      out_.line("    {{");
      out_.user_code("loop_prep", code_.loop_prep, ";");
    }
    out_.line("    do {{");
    out_.user_code("operation", code_.operation, ";");
    out_.line("    }} while (false);");
    if (!code_.after_loop.empty()) out_.user_code("after_loop", code_.after_loop, ";");
    if (!code_.loop_prep.empty()) out_.line("    }}");
    out_.line("  }};");
    write_call(fmt::format("kiln::map_{}<{}, {}>(\n      kiln_launch, kiln_body",
                           name_of(blocking_.kind), blocking_.lanes, blocking_.slots));
  }

  /// A widened accumulator's identity is built in the output's type, where "-1" may mean 255.
  void write_identity() {
    if (code_.identity.empty()) return out_.line("  const kiln::OptionalTotal<_type_reduce> kiln_empty{{}};");
    out_.line("  using kiln_identity_type = {};", code_.reduce_type.empty()
                                                     ? parameter(program_.input_count).type
                                                     : "_type_reduce");
    out_.line("  kiln::Total<_type_reduce> kiln_empty;");
    out_.line("  kiln_empty.value = static_cast<_type_reduce>(kiln_identity_type(");
    out_.user_code("identity", code_.identity, "));");
  }

  void write_reduction() {
    write_identity();
    open_element("kiln_map");
    if (kept_position_track_ >= 0 && position_track_ >= 0 && program_.usage.sizes &&
        !program_.is_pointer_form) {
      out_.line("    [[maybe_unused]] const ptrdiff_t _j = _J * _out_ind.size() + _i;");
    }
    out_.line("    return static_cast<_type_reduce>(");
    out_.user_code("map_expr", code_.map_expr, ");");
    out_.line("  }};");

    out_.line("  const auto kiln_combine = [&](_type_reduce a, _type_reduce b) -> _type_reduce {{");
    out_.line("    return (");
    out_.user_code("reduce_expr", code_.reduce_expr, ");");
    out_.line("  }};");

    out_.line("  const auto kiln_finish = [&](_type_reduce a, const kiln::Site<{}>& kiln_site) {{", index_type());
    for (int at = program_.input_count; at < program_.parameter_count(); ++at) {
      out_.line("    {0}& {1} = kiln_data_{1}[kiln::as_signed(kiln_site.offset({2}))];",
                parameter(at).type, parameter(at).name, tracks_[at]);
    }
    if (kept_position_track_ >= 0) {
      out_.line("    [[maybe_unused]] const ptrdiff_t _i = kiln_site.offset({});", kept_position_track_);
    }
    out_.user_code("post_map_expr", code_.post_map_expr, ";");
    out_.line("  }};");
    write_call(fmt::format("kiln::reduce<kiln::Direction::{}, {}, {}, {}>(\n      kiln_launch, "
                           "kiln_scratch, kiln_empty, kiln_map, kiln_combine, kiln_finish",
                           name_of(blocking_.kind), blocking_.lanes, blocking_.slots,
                           blocking_.kept_slots));
  }

  const Program& program_;
  const UserCode user_code_;
  const Code& code_ = user_code_.code;
  const Variant& variant_;
  const Blocking& blocking_;
  std::vector<KernelParameter> parameters_;
  std::vector<int> tracks_;  ///< For each parameter; -1 if it has none.
  int track_count_ = 0;
  int position_track_ = -1;
  int kept_position_track_ = -1;
  std::vector<std::string> operands_;
  SourceWriter out_;
};

}  // namespace

std::string entry_name(const Program& program) { return "kiln_" + program.name; }

std::string emit(const Program& program, const Variant& variant) {
  return Emitter(program, variant).emit();
}

}  // namespace kiln::codegen
