#include <kiln/inspect.hpp>
#include <nlohmann/json.hpp>

#include "codegen/code_fields.hpp"
#include "codegen/raw_source.hpp"
#include "codegen/schedule.hpp"
#include "core/fail.hpp"
#include "engine/access.hpp"
#include "engine/disassembler.hpp"
#include "engine/kernel_state.hpp"
#include "engine/line_map.hpp"
#include "engine/raw_state.hpp"
#include "engine/resources.hpp"
#include "engine/suggestion.hpp"

namespace kiln {
namespace {

using detail::Access;
using detail::LineMap;

// Line information goes into a second compile, so that all else describes the code that runs.
constexpr const char* with_lines = "-lineinfo";

LineMap::Strings strings_of(const codegen::Program& program) {
  LineMap::Strings strings;
  for (const auto& [name, text] : codegen::code_fields) {
    strings.emplace(fmt::format("{}.{}", program.name, name), program.code.*text);
  }
  return strings;
}

bool asks_for_float64(const codegen::Program& program, const codegen::Variant& variant) {
  return program.code.reduce_type.find("double") != std::string::npos ||
         std::ranges::any_of(variant.bindings, [](const codegen::Binding& binding) {
           return binding.dtype == DType::float64 || binding.dtype == DType::complex128;
         });
}

/// Fills in what the compiler's log and PTX tell.
void read_code(Inspection& inspection, std::string_view entry, const LineMap& lines,
               bool expects_float64) {
  inspection.resources = detail::read_resources(inspection.code.log, entry, inspection.plan,
                                                runtime::Target::parse(inspection.arch));
  inspection.interleaved_ptx = lines.interleaved();
  if (!expects_float64) inspection.findings = lines.find_float64();
  if (const auto& used = inspection.resources; used && used->spill_store_bytes > 0) {
    inspection.findings.push_back(
        {"spill", fmt::format("{} registers are too few: each thread spills {} bytes to memory",
                              used->registers, used->spill_store_bytes)});
  }
}

}  // namespace

Inspection inspect(const Kernel& kernel, std::span<const ArgumentSpec> arguments,
                   const CallOptions& options, std::string_view arch) {
  const detail::KernelState& state = *Access::state(kernel);
  const runtime::Target target = state.engine->target(arch);
  Inspection inspection{kernel.name(), target.name(), kernel.plan(arguments, options, arch)};
  const std::string& variant = inspection.plan.variant;
  if (variant.empty()) fail(ErrorKind::value, "{}: the call has no elements", kernel.name());
  inspection.source = kernel.source(variant);
  inspection.code = kernel.compile(variant, inspection.arch);
  if (target.is_cpu()) return inspection;

  const codegen::Variant parsed = codegen::parse_variant(state.program, variant);
  Definition definition = state.definition;
  std::visit([](auto& form) { form.options.emplace_back(with_lines); }, definition);
  const auto twin = Access::make<Kernel>(
      std::make_shared<detail::KernelState>(state.engine, std::move(definition)));
  read_code(inspection, "",
            LineMap(twin.compile(variant, inspection.arch).ptx, strings_of(state.program)),
            asks_for_float64(state.program, parsed));
  if (inspection.resources && parsed.blocking.may_split()) {
    inspection.plan =
        state.plan(arguments, options, arch,
                   detail::resident_blocks(*inspection.resources, codegen::block_threads, target));
  }
  return inspection;
}

Inspection inspect(const RawModule& module, std::string_view function, const RawLaunch& launch,
                   std::string_view arch) {
  const detail::RawModuleState& state = *Access::state(module);
  if (!state.has_source()) fail(ErrorKind::value, "a module that is only a binary has no source");
  const runtime::Target target = state.engine().target(arch);
  const auto binary = state.binary(target);
  RawDefinition definition = state.definition();

  std::vector<std::string> names = definition.name_expressions;
  std::vector<std::string> entries = binary->lowered_names;
  for (auto* list : {&names, &entries}) {
    list->insert(list->end(), binary->kernels.begin(), binary->kernels.end());
  }
  const auto found = std::ranges::find(names, function);
  if (found == names.end()) {
    fail(ErrorKind::value, "the module has no kernel '{}'; {}", function,
         detail::suggest(function, names));
  }

  Inspection inspection{.kernel = std::string(function),
                        .arch = target.name(),
                        .plan = {.schedule = "raw",
                                 .reason = "the caller chooses the grid and the block",
                                 .grid = launch.grid,
                                 .block = launch.block,
                                 .dynamic_shared_bytes = launch.shared_bytes},
                        .source = module.source(target.name()),
                        .code = {binary->image, binary->ptx, binary->log}};
  if (target.is_cpu()) return inspection;

  const LineMap::Strings strings{{std::string(codegen::raw_source_name), definition.code}};
  const bool names_double =
      (definition.code + inspection.kernel).find("double") != std::string::npos;
  definition.options.emplace_back(with_lines);
  const std::string ptx = detail::RawModuleState(state.engine().shared_from_this(), definition,
                                                 detail::RawModuleState::Loading::own)
                              .binary(target)
                              ->ptx;
  read_code(inspection, entries[found - names.begin()], LineMap(ptx, strings), names_double);
  return inspection;
}

std::string Inspection::sass() const {
  if (!resources) fail(ErrorKind::value, "{}: there is no SASS for {}", kernel, arch);
  if (code.image == code.ptx) {
    fail(ErrorKind::value, "{}: there is no SASS, since the driver assembles its PTX", kernel);
  }
  return detail::disassemble(code.image);
}

std::string Inspection::summary_json() const {
  using Json = nlohmann::ordered_json;
  const auto list = [](const Dim3& size) { return Json::array({size.x, size.y, size.z}); };
  Json json{{"kernel", kernel},        {"arch", arch},
            {"variant", plan.variant}, {"schedule", plan.schedule},
            {"reason", plan.reason},   {"access_bytes", plan.access_bytes},
            {"grid", list(plan.grid)}, {"block", list(plan.block)}};
  if (resources) {
    json.update({{"registers", resources->registers},
                 {"stack_bytes", resources->stack_bytes},
                 {"spill_store_bytes", resources->spill_store_bytes},
                 {"spill_load_bytes", resources->spill_load_bytes},
                 {"shared_bytes", resources->shared_bytes},
                 {"occupancy", resources->occupancy ? Json(*resources->occupancy) : Json()}});
  }
  Json& listed = json["findings"] = Json::array();
  for (const auto& [kind, message, file, line, text] : findings) {
    listed.push_back(
        {{"kind", kind}, {"message", message}, {"file", file}, {"line", line}, {"text", text}});
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace kiln
