#include <kiln/inspect.hpp>

#include "tools/cli/call.hpp"
#include "tools/cli/errors.hpp"
#include "tools/cli/json.hpp"

namespace kiln::cli {
namespace {

/// Empty for the engine's own GPU, whose size then shapes the grid.
std::string default_arch(const Engine& engine) {
  try {
    Engine({.device = "cuda"}).device();
    if (engine.device().is_gpu) return "";
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unavailable) throw;
  }
  return "sm_90";
}

std::string source_of(const Call& call, const std::string& arch) {
  if (call.module) return call.module->source(arch);
  std::string source;
  for (const auto& [kernel, arguments, options] : call.steps) {
    source += kernel.source(kernel.plan(arguments, options, arch).variant);
  }
  return source;
}

/// One for each kernel that the call launches.
std::vector<Inspection> inspect_call(const Call& call, const std::string& arch) {
  if (call.module) return {kiln::inspect(*call.module, call.name, call.raw_launch, arch)};
  std::vector<Inspection> inspections;
  inspections.reserve(call.steps.size());
  for (const auto& [kernel, arguments, options] : call.steps) {
    inspections.push_back(kiln::inspect(kernel, arguments, options, arch));
  }
  return inspections;
}

std::string describe(const Dim3& size) {
  if (size.z != 1) return fmt::format("{} x {} x {}", size.x, size.y, size.z);
  return size.y != 1 ? fmt::format("{} x {}", size.x, size.y) : std::to_string(size.x);
}

template <typename... Args>
void print_row(std::string_view heading, fmt::format_string<const Args&...> format,
               const Args&... args) {
  fmt::print("{:<11}{}\n", heading, fmt::format(format, args...));
}

void print_summary(const Call& call, const Inspection& inspection) {
  const Plan& plan = inspection.plan;
  print_row("kernel", "{} for {}", inspection.kernel, inspection.arch);
  for (const Operand& operand : call.operands) {
    print_row("", "{}: {} {}{}", operand.name, name_of(operand.dtype),
              operand.shape ? to_string(*operand.shape) : "scalar",
              operand.is_transposed ? ", transposed" : "");
  }
  if (!call.module) {
    print_row("schedule", "{}: {}", plan.schedule, plan.reason);
    print_row("variant", "{}", plan.variant);
    print_row("access", "{} bytes", plan.access_bytes);
  }
  print_row("launch", "{} blocks of {} threads", describe(plan.grid), describe(plan.block));
  if (const auto& used = inspection.resources) {
    print_row("registers", "{} a thread", used->registers);
    print_row("spills", "{} bytes stored, {} loaded; {} bytes of stack", used->spill_store_bytes,
              used->spill_load_bytes, used->stack_bytes);
    print_row("shared", "{} bytes a block", used->shared_bytes);
    if (used->occupancy) print_row("occupancy", "{:.0f}%", 100 * *used->occupancy);
  }
  for (const Finding& finding : inspection.findings) {
    if (finding.file.empty()) {
      fmt::print("\n{}: {}\n", inspection.kernel, finding.message);
    } else {
      fmt::print("\n{}({}): {}\n  {}\n", finding.file, finding.line, finding.message, finding.text);
    }
  }
}

std::string code_to_show(const InspectRequest& request, const Inspection& inspection) {
  if (request.show == "source") return inspection.source;
  if (inspection.code.ptx.empty()) {
    fail_usage("the CPU device has no {}; give an --arch such as sm_90", request.show);
  }
  if (request.show == "sass") return inspection.sass();
  return request.interleave ? inspection.interleaved_ptx : inspection.code.ptx;
}

}  // namespace

int inspect(const InspectRequest& request) {
  if (request.interleave && request.show != "ptx") fail_usage("--interleave needs --show ptx");
  const Call call(request, Purpose::inspect);
  const std::string arch = request.arch.empty() ? default_arch(call.engine) : request.arch;
  if (request.show == "source" && !request.json) {
    fmt::print("{}", source_of(call, arch));  // It is wanted most when it does not compile.
    return 0;
  }

  const std::vector<Inspection> inspections = inspect_call(call, arch);
  Json list = Json::array();
  for (const Inspection& inspection : inspections) {
    if (request.json) {
      Json& json = list.emplace_back(Json::parse(inspection.summary_json()));
      if (request.show != "summary") json[request.show] = code_to_show(request, inspection);
    } else if (request.show == "summary") {
      if (&inspection != inspections.data()) fmt::print("\n");
      print_summary(call, inspection);
    } else {
      fmt::print("{}", code_to_show(request, inspection));
    }
  }
  // However many kernels these shapes need, a fused function gives a list.
  const bool is_fused = call.function && call.function->kind() == Function::Kind::fused;
  if (request.json) print_json(is_fused ? list : list.front());
  return 0;
}

}  // namespace kiln::cli
