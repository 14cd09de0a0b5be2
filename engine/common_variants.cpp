#include "engine/common_variants.hpp"

#include "codegen/plan.hpp"

namespace kiln::detail {
namespace {

using codegen::Passing;
using codegen::Program;

/// A call on C-ordered arrays.
struct Sample {
  Dims shape;
  std::optional<int> axis{};  ///< The reduced one, counted from the end; all of them if absent.
  int input_offset = 0;       ///< In elements, from an aligned address.
  int output_offset = 0;
};

constexpr std::int64_t large = std::int64_t{1} << 24;
constexpr std::int64_t past_32_bits = std::int64_t{3} << 31;

std::vector<Sample> aligned_samples(const Program& program) {
  if (!program.is_reduction) return {{{large}}};
  return {{{large}}, {{4096, 4096}, -1}, {{4096, 4096}, -2}};
}

std::vector<Sample> common_samples(const Program& program) {
  std::vector<Sample> samples{{{1000}}, {{large + 1}}, {{past_32_bits}}};
  for (const int output_offset : {0, 1}) samples.push_back({{large}, {}, 1, output_offset});
  if (!program.is_reduction) return samples;

  // Every short extent, and long ones of each alignment.
  std::vector<std::int64_t> extents;
  for (std::int64_t extent = 2; extent <= 40; ++extent) extents.push_back(extent);
  for (const std::int64_t base : {48, 64, 96, 128, 256, 1024, 8192, 1 << 20}) {
    for (const int over : {0, 1, 2, 4, 8}) extents.push_back(base + over);
  }
  for (const int axis : {-1, -2}) {
    samples.push_back({{past_32_bits / 4096, 4096}, axis});
    for (const std::int64_t extent : extents) {
      samples.push_back({{large / extent, extent}, axis});
      for (const int over : {0, 1, 2, 4, 8}) samples.push_back({{extent, (1 << 19) + over}, axis});
    }
  }
  // Narrow columns that are just too short to be folded.
  for (const std::int64_t extent : extents) {
    for (const std::int64_t rows : {790, 1590, 3190}) samples.push_back({{rows, extent}, -2});
  }
  return samples;
}

/// Axes of extent 1 bring the shape to the rank that the code is compiled for.
std::optional<Dims> loop_shape_of(const Sample& sample, std::optional<int> rank) {
  if (!rank) return sample.shape;
  if (*rank < sample.shape.size()) return std::nullopt;
  Dims shape = Dims::filled(*rank - sample.shape.size(), 1);
  for (const std::int64_t extent : sample.shape) shape.push_back(extent);
  return shape;
}

Dims result_shape_of(const Program& program, const Dims& loop_shape, std::optional<int> axis) {
  if (!program.is_reduction) return loop_shape;
  Dims result;
  for (int kept = 0; axis && kept < loop_shape.size(); ++kept) {
    if (kept != loop_shape.size() + *axis) result.push_back(loop_shape[kept]);
  }
  return result;
}

/// Nothing if the kernel cannot be called like that.
std::optional<codegen::Launch> plan(const Program& program, const Signature& signature,
                                    const Sample& sample, bool general) {
  const auto loop_shape = loop_shape_of(sample, signature.loop_rank);
  if (!loop_shape || (program.is_pointer_form && sample.axis)) return std::nullopt;
  LoopOptions loop;
  if (sample.axis) loop.axes = Dims{*sample.axis};
  if (!program.is_reduction && !program.is_pointer_form) loop.size = element_count(*loop_shape);

  std::vector<codegen::Operand> operands;
  for (int at = 0; at < program.parameter_count(); ++at) {
    const codegen::Parameter& parameter = program.parameters[at];
    const auto [dtype, is_scalar, rank] = signature.slots[at];
    codegen::Operand& operand = operands.emplace_back(codegen::Operand{dtype, is_scalar});
    if (is_scalar) continue;
    if (parameter.passing == Passing::raw) {
      operand.shape = Dims::filled(rank, 1);
    } else {
      loop.size.reset();
      operand.shape =
          parameter.is_output ? result_shape_of(program, *loop_shape, sample.axis) : *loop_shape;
      const int offset = parameter.is_written ? sample.output_offset : sample.input_offset;
      operand.address = static_cast<std::uintptr_t>(offset) * size_of(dtype);
    }
    operand.strides = c_strides(operand.shape, size_of(dtype));
  }
  // The size of the device shapes the grid, but never the variant.
  return codegen::plan_launch(program, codegen::bind(program, operands, loop), loop,
                              {.multiprocessors = 1, .general = general});
}

}  // namespace

std::set<std::string> common_variants(const Program& program, const Signature& signature) {
  std::set<std::string> names;
  const auto add = [&](const std::vector<Sample>& samples, bool general) {
    for (const Sample& sample : samples) {
      if (const auto launch = plan(program, signature, sample, general)) {
        names.insert(codegen::to_string(launch->variant));
      }
    }
  };
  add({{Dims::filled(signature.loop_rank.value_or(1), 1)}}, true);
  if (program.usage.rows) return names;  // A fused kernel plans its own samples.
  if (signature.reach >= Signature::Reach::aligned_layouts) add(aligned_samples(program), false);
  if (signature.reach >= Signature::Reach::common_layouts) add(common_samples(program), false);
  return names;
}

}  // namespace kiln::detail
