#include <algorithm>

#include "codegen/emit.hpp"
#include "codegen/plan.hpp"
#include "core/fail.hpp"
#include "engine/dispatch.hpp"
#include "engine/kernel_state.hpp"

namespace kiln {
namespace {

std::uint64_t next_kernel_id() {
  static std::atomic<std::uint64_t> count = 0;
  return ++count;
}

std::vector<ParameterInfo> describe(const codegen::Program& program) {
  using enum codegen::Passing;
  std::vector<ParameterInfo> described;
  for (int at = 0; at < program.parameter_count(); ++at) {
    const codegen::Parameter& parameter = program.parameters[at];
    const bool plain_input = parameter.passing == plain && !parameter.is_output;
    described.push_back(
        {.name = parameter.name,
         .type = parameter.dtype ? std::string(name_of(*parameter.dtype)) : parameter.type,
         .is_output = parameter.is_output,
         .is_written = parameter.is_written,
         .is_raw = parameter.passing == raw || parameter.passing == pointer,
         .is_scalar = parameter.passing == scalar ||
                      (plain_input && program.usage.parameters[at].outside_map)});
  }
  return described;
}

codegen::Operand operand_of(const ArgumentSpec& spec) {
  if (!spec.shape) return {.dtype = spec.dtype, .is_scalar = true};
  const int size = size_of(spec.dtype);
  const Dims strides = spec.strides.value_or(c_strides(*spec.shape, size));
  const auto misaligned = [&](std::int64_t bytes) { return bytes % size != 0; };
  if (strides.size() != spec.shape->size() || std::ranges::any_of(strides, misaligned) ||
      misaligned(spec.offset)) {
    fail(ErrorKind::value, "strides {} and offset {} do not fit a {} array of shape {}",
         to_string(strides), spec.offset, name_of(spec.dtype), to_string(*spec.shape));
  }
  return {spec.dtype, false, *spec.shape, strides, static_cast<std::uintptr_t>(spec.offset)};
}

int widest_access(const codegen::Variant& variant) {
  int widest = 0;
  for (const codegen::Binding& binding : variant.bindings) {
    if (binding.access == codegen::Access::scalar) continue;
    const int lanes = binding.access == codegen::Access::vector ? variant.blocking.lanes : 1;
    widest = std::max(widest, std::max(lanes, binding.fetch.lanes) * size_of(binding.dtype));
  }
  return widest;
}

}  // namespace

detail::KernelState::KernelState(std::shared_ptr<EngineState> owner, Definition written)
    : engine(std::move(owner)),
      id(next_kernel_id()),
      definition(std::move(written)),
      program(lower_with_headers(*engine, definition)),
      parameters(describe(program)),
      variants(*engine, definition, program) {}

const detail::DerivedKernels& detail::KernelState::derived(
    const std::string& key, const std::function<DerivedKernels()>& make) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = derived_.find(key); found != derived_.end()) return found->second;
  }
  const DerivedKernels made = make();  // It may wait for the device, so it holds no lock.
  const std::scoped_lock lock(mutex_);
  return derived_.try_emplace(key, made).first->second;
}

std::vector<Array> Kernel::launch(std::span<const Argument> arguments,
                                  const CallOptions& options) const {
  return detail::dispatch(*state_, arguments, options);
}

void Kernel::launch_for(std::span<Array> outputs, std::span<const Argument> arguments,
                        const CallOptions& options) const {
  const codegen::Program& program = state_->program;
  const int count = program.output_count();
  const int wanted = static_cast<int>(outputs.size());
  const bool would_lose_some = wanted < count && std::ssize(arguments) == program.input_count;
  if (would_lose_some || wanted > std::max(count, 1)) {
    fail(ErrorKind::type, "{}: has {} outputs, which call<{}>() returns", program.name, count,
         count);
  }
  std::vector<Array> created = launch(arguments, options);
  for (int at = 0; at < std::min(wanted, count); ++at) {
    if (created.empty()) {
      outputs[at] = *arguments[program.input_count + at].array();
    } else {
      outputs[at] = std::move(created[at]);
    }
  }
}

std::future<void> Kernel::warm_up(std::vector<ArgumentSpec> arguments,
                                  const CallOptions& options) const {
  return std::async(std::launch::async, [state = state_, specs = std::move(arguments), options] {
    std::vector<codegen::Operand> operands;
    std::ranges::transform(specs, std::back_inserter(operands), operand_of);
    state->variants.load(codegen::bind(state->program, operands, options), options,
                         {.multiprocessors = state->engine->device().properties().multiprocessors,
                          .general = state->engine->settings().general_only});
  });
}

const std::string& Kernel::name() const { return state_->program.name; }
const Definition& Kernel::definition() const { return state_->definition; }
const std::vector<ParameterInfo>& Kernel::parameters() const { return state_->parameters; }

Plan Kernel::plan(std::span<const ArgumentSpec> arguments, const CallOptions& options,
                  std::string_view arch) const {
  return state_->plan(arguments, options, arch, std::nullopt);
}

Plan detail::KernelState::plan(std::span<const ArgumentSpec> arguments, const CallOptions& options,
                               std::string_view arch, std::optional<int> resident_blocks) const {
  // An architecture does not say how large the GPU is. That shapes the grid, but never the variant.
  constexpr int h100_multiprocessors = 132;
  engine->target(arch);
  codegen::PlanOptions plan_options{
      .multiprocessors =
          arch.empty() ? engine->device().properties().multiprocessors : h100_multiprocessors,
      .general = engine->settings().general_only};
  if (resident_blocks) plan_options.resident_blocks = *resident_blocks;

  std::vector<codegen::Operand> operands;
  std::ranges::transform(arguments, std::back_inserter(operands), operand_of);
  const std::optional<codegen::Launch> launch = codegen::plan_launch(
      program, codegen::bind(program, operands, options), options, plan_options);
  if (!launch) return {.reason = "the call has no elements"};
  return {.variant = codegen::to_string(launch->variant),
          .schedule = std::string(codegen::name_of(launch->variant.blocking.kind)),
          .reason = std::string(launch->reason),
          .access_bytes = widest_access(launch->variant),
          .grid = launch->grid,
          .block = launch->block};
}

std::string Kernel::source(std::string_view variant) const {
  return codegen::emit(state_->program, codegen::parse_variant(state_->program, variant));
}

CompiledVariant Kernel::compile(std::string_view variant, std::string_view arch) const {
  const codegen::Variant parsed = codegen::parse_variant(state_->program, variant);
  const runtime::Target target = state_->engine->target(arch);
  std::shared_ptr<const runtime::Binary> binary;
  state_->engine->settings().run_blocking([&] { binary = state_->variants.build(parsed, target); });
  return {binary->image, binary->ptx, binary->log};
}

}  // namespace kiln
