// Ufuncs and fused functions in kernel files.
#include "engine/fusion/function_entry.hpp"

#include "codegen/schedule_rowwise.hpp"
#include "core/fail.hpp"
#include "engine/fusion/ufunc.hpp"
#include "engine/kernel_json.hpp"
#include "engine/signatures.hpp"

namespace kiln {
namespace detail {
namespace {

/// Lengths of the last axis that reach each variant of a row's schedule, and one that is too long.
std::vector<std::int64_t> sample_lengths() {
  std::vector<std::int64_t> lengths{4096};
  for (std::int64_t length = 2; length < 2 * codegen::longest_held_row(1);
       length += length / 16 + 1) {
    lengths.insert(lengths.end(), {length, length | 1, (length + 15) / 16 * 16});
  }
  return lengths;
}

/// Arrays line up by their last axes. An expression that adds axes may need them all equal.
std::vector<ArgumentSpec> sample_inputs(const Signature& signature, std::int64_t rows,
                                        std::int64_t length, bool is_square) {
  std::vector<ArgumentSpec> inputs;
  for (const auto& [dtype, is_scalar, rank] : signature.slots) {
    ArgumentSpec& input = inputs.emplace_back(ArgumentSpec{dtype});
    if (is_scalar) continue;
    input.shape = Dims::filled(rank, length);
    for (int axis = 0; axis < rank - 1 && !is_square; ++axis) {
      (*input.shape)[axis] = axis == rank - 2 ? rows : 3;
    }
  }
  return inputs;
}

std::vector<Signature> ufunc_signatures(const KernelEntry& entry, const UfuncDefinition& ufunc) {
  std::vector<Signature> signatures;
  const std::vector<std::string> scalars = entry.scalars.value_or(std::vector<std::string>{});
  for (const UfuncLoop& loop : ufunc.loops) {
    Signature& signature = signatures.emplace_back();
    for (const DType dtype : parse_loop(ufunc.name, loop.types).inputs) {
      const std::string name = fmt::format("in{}", signature.slots.size());
      signature.slots.push_back({dtype, std::ranges::count(scalars, name) > 0, 1});
    }
    if (std::ranges::count(signature.slots, true, &Signature::Slot::is_scalar) !=
        std::ssize(scalars)) {
      fail(ErrorKind::value, "key 'scalars': a ufunc's inputs are named in0, in1 and so on");
    }
  }
  return signatures;
}

/// Raw parameters are the ones that `ndim` gives ranks to, so the list is read as if all were raw.
std::vector<Signature> fused_signatures(KernelEntry entry, const FusedDefinition& fused) {
  codegen::Program program =
      codegen::lower(ElementwiseDefinition{.name = fused.name, .in_params = fused.in_params});
  for (codegen::Parameter& parameter : program.parameters)
    parameter.passing = codegen::Passing::raw;
  if (!entry.scalars) entry.scalars.emplace();
  std::vector<Signature> signatures = signatures_of(entry, program);
  std::erase_if(signatures, [](const auto& one) { return one.reach == Signature::Reach::general; });
  return signatures;
}

class Collector {
 public:
  Collector(const KernelEntry& entry, const Engine& engine, const std::string& arch)
      : entry_(entry), function_(*function_of(entry)), engine_(engine), arch_(arch) {}

  void add(const Signature& signature) {
    try {
      add(signature, false);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::value) throw;
      add(signature, true);
    }
  }

  std::vector<KernelEntry> kernels() && {
    std::vector<KernelEntry> list;
    list.reserve(kernels_.size());
    for (auto& [text, kernel] : kernels_) list.push_back(std::move(kernel));
    return list;
  }

 private:
  void add(const Signature& signature, bool is_square) {
    for (const std::int64_t length : sample_lengths()) {
      // Few rows and many have variants of their own.
      for (const std::int64_t rows : {std::int64_t{31}, (1 << 21) / length + 1021}) {
        const FunctionPlan plan =
            function_.plan(engine_, sample_inputs(signature, rows, length, is_square));
        std::ranges::for_each(plan.steps, [&](const FunctionStep& step) { add_step(step); });
      }
      if (function_.kind() == Function::Kind::ufunc) break;
    }
  }

  void add_step(const FunctionStep& step) {
    KernelEntry kernel{entry_.name, step.kernel.definition(), entry_.file};
    kernel.scalars.emplace();
    for (std::size_t at = 0; at < step.arguments.size(); ++at) {
      if (!step.arguments[at].shape) kernel.scalars->push_back(step.kernel.parameters()[at].name);
    }
    const std::string text = to_json({&kernel, 1});
    std::vector<std::string>& variants = kernels_.try_emplace(text, kernel).first->second.variants;
    const std::string variant = step.kernel.plan(step.arguments, step.options, arch_).variant;
    if (std::ranges::count(variants, variant) == 0) variants.push_back(variant);
  }

  const KernelEntry& entry_;
  Function function_;
  const Engine& engine_;
  const std::string& arch_;
  std::map<std::string, KernelEntry> kernels_;
};

}  // namespace

std::vector<KernelEntry> kernels_of_function(const KernelEntry& entry, const Engine& engine,
                                             const std::string& arch) {
  const auto* const ufunc = std::get_if<UfuncDefinition>(&entry.definition);
  Collector collector(entry, engine, arch);
  std::optional<Error> refusal;
  for (const Signature& signature :
       ufunc != nullptr ? ufunc_signatures(entry, *ufunc)
                        : fused_signatures(entry, std::get<FusedDefinition>(entry.definition))) {
    try {
      collector.add(signature);
    } catch (const Error& error) {
      // Of the ranks that are tried by default, an expression may take only some.
      const bool wants_other_rank =
          error.kind() == ErrorKind::axis || error.kind() == ErrorKind::index;
      if (!wants_other_rank || !entry.ndim.empty()) throw;
      refusal = error;
    }
  }
  std::vector<KernelEntry> kernels = std::move(collector).kernels();
  if (kernels.empty() && refusal) throw Error(*refusal);
  return kernels;
}

}  // namespace detail

std::optional<Function> function_of(const KernelEntry& entry) {
  if (const auto* written = std::get_if<UfuncDefinition>(&entry.definition)) return ufunc(*written);
  if (const auto* written = std::get_if<FusedDefinition>(&entry.definition)) return fuse(*written);
  return std::nullopt;
}

}  // namespace kiln
