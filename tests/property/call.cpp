#include "tests/property/call.hpp"

#include <fmt/format.h>

#include <bit>
#include <numeric>

#include "codegen/overlap.hpp"

namespace kiln::test {
namespace {

using Form = Parameter::Form;

bool has_axis(unsigned axes, int axis) { return (axes >> axis & 1U) != 0; }

std::size_t first_output(const Subject& subject) {
  return std::ranges::find_if(subject.parameters, &Parameter::is_output) -
         subject.parameters.begin();
}

/// Most loops are small, and a few are large enough to be split over blocks.
std::int64_t draw_budget(Dice& dice) {
  return dice.pick<std::int64_t>({500, 5000, 5000, 20'000, 50'000, 50'000, largest_loop});
}

/// Schedules change at powers of two and at three quarters of them, so most extents lie near one.
std::int64_t draw_extent(Dice& dice, std::int64_t most) {
  if (most <= 1) return 1;
  const auto bits = std::bit_width(static_cast<std::uint64_t>(most));
  const std::int64_t power = std::int64_t{2} << dice.below(bits);
  const std::int64_t near = dice.one_in(3) ? power * 3 / 4 : power;
  const std::int64_t extent =
      near + dice.pick<std::int64_t>({0, 0, 0, -1, 1, dice.between(-9, 9),
                                      std::int64_t{8} * dice.between(-4, 4), -dice.below(near)});
  return extent >= 1 && extent <= most ? extent : draw_extent(dice, most);
}

Dims draw_shape(Dice& dice, int rank) {
  Dims shape;
  for (std::int64_t budget = draw_budget(dice); shape.size() < rank;) {
    const int axes_left = rank - 1 - shape.size();
    // The last axis to be drawn often takes what is left, or large loops would be rare.
    std::int64_t extent = draw_extent(dice, budget >> axes_left);
    for (int tries = axes_left == 0 ? dice.below(6) : 0; tries > 0; --tries) {
      extent = std::max(extent, draw_extent(dice, budget));
    }
    shape.push_back(extent);
    budget /= extent;
  }
  dice.shuffle(shape);
  return shape;
}

Placement draw_placement(Dice& dice, int rank, bool may_repeat) {
  Placement placement{Dims::filled(rank, 0), Dims::filled(rank, 1)};
  std::iota(placement.order.begin(), placement.order.end(), 0);
  if (dice.one_in(3)) return placement;
  if (dice.one_in(2)) dice.shuffle(placement.order);
  for (int changes = rank > 0 ? dice.pick({0, 0, 1, 1, 2}) : 0; changes > 0; --changes) {
    const int step = dice.pick({-1, -1, -1, 2, -2, 3, may_repeat ? 0 : -1});
    placement.steps[dice.below(rank)] = step;
  }
  if (dice.one_in(4)) placement.padding = dice.pick({1, 2, 3, 4, 7, 8, 16});
  if (dice.one_in(3)) placement.offset = dice.below(33);
  return placement;
}

Operand draw_operand(Dice& dice, const Subject& subject, std::size_t at, int rank) {
  const Parameter& parameter = subject.parameters[at];
  Operand operand{draw_placement(dice, rank, !parameter.is_output())};
  if (parameter.form != Form::array) return operand;
  if (at > 0 && dice.one_in(2)) operand.broadcast_axes = dice.below(1U << rank);
  const bool may_overlap =
      !subject.fused_axis && parameter.dtype == subject.parameters[first_output(subject)].dtype;
  if (may_overlap && dice.one_in(6)) {
    operand.overlap = subject.is_reduction
                          ? Overlap::across
                          : dice.pick({Overlap::in_place, Overlap::shifted, Overlap::across});
    if (operand.overlap == Overlap::shifted) operand.placement.offset = dice.below(33);
  }
  return operand;
}

unsigned draw_axes(Dice& dice, const Subject& subject, int rank) {
  if (subject.fused_axis) return 1U << (*subject.fused_axis + rank) % rank;
  return subject.is_reduction ? dice.below(1U << rank) : 0;
}

/// Where an array lies, once overlaps and the kind of its parameter have had their say.
Operand settled(const Subject& subject, const Call& call, std::size_t at) {
  const Operand& operand = call.operands[at];
  if (subject.parameters[at].is_output()) {
    if (subject.fused_axis) return {};
    return {operand.placement, subject.is_reduction ? call.reduced_axes : 0};
  }
  if (operand.overlap == Overlap::none || operand.overlap == Overlap::across) return operand;
  Operand alike = call.operands[first_output(subject)];
  if (operand.overlap == Overlap::shifted) alike.placement.offset = operand.placement.offset;
  return alike;
}

Dims shape_of(const Operand& operand, Dims shape) {
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (has_axis(operand.broadcast_axes, axis)) shape[axis] = 1;
  }
  return shape;
}

/// Whether Kiln will copy the input before the call, and so plan for the copy's layout.
bool is_copied(const ArgumentSpec& input, const ArgumentSpec& output, Overlap overlap) {
  const auto operand = [](const ArgumentSpec& spec) {
    return codegen::Operand{spec.dtype, false, *spec.shape, *spec.strides,
                            static_cast<std::uintptr_t>(spec.offset)};
  };
  const bool coincides = input.offset == output.offset && input.shape == output.shape &&
                         input.strides == output.strides;
  return overlap != Overlap::none && !coincides &&
         codegen::overlaps(operand(input), operand(output));
}

}  // namespace

Call draw_call(Dice& dice, const Subject& subject) {
  const int lowest_rank = subject.fused_axis ? dice.pick({1, 2, 2, 2}) : 0;
  const int rank =
      std::max(dice.pick({0, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 6, dice.between(7, 9)}),
               lowest_rank);
  Call call{draw_shape(dice, rank), draw_axes(dice, subject, rank), dice.one_in(2)};
  // The widest packs need every operand to agree, which chance alone would seldom bring about.
  const bool is_tidy = dice.one_in(3);
  for (std::size_t at = 0; at < subject.parameters.size(); ++at) {
    Placement& placement =
        call.operands.emplace_back(draw_operand(dice, subject, at, rank)).placement;
    if (!is_tidy) continue;
    std::ranges::sort(placement.order);
    std::ranges::fill(placement.steps, 1);
  }
  return call;
}

Call vary(Dice& dice, const Subject& subject, Call call) {
  const int rank = call.shape.size();
  const std::size_t at = dice.below(call.operands.size());
  switch (dice.below(8)) {
    case 0: call.shape = draw_shape(dice, rank); break;
    case 1: call.reduced_axes = draw_axes(dice, subject, rank); break;
    case 2: call.operands[at] = draw_operand(dice, subject, at, rank); break;
    case 3: call.operands[at].placement.offset = dice.below(33); break;
    default:
      if (rank == 0) break;
      std::int64_t& extent = call.shape[dice.below(rank)];
      const std::int64_t others = element_count(call.shape) / extent;
      const std::int64_t nudged =
          extent + dice.pick<std::int64_t>({-16, -8, -4, -2, -1, 1, 2, 4, 8, 16});
      const bool nudges = dice.one_in(2) && nudged > 0 && nudged * others <= largest_loop;
      extent = nudges ? nudged : draw_extent(dice, draw_budget(dice) / others);
  }
  return call;
}

View::View(const Subject& subject, const Call& call, std::size_t parameter)
    : placed(shape_of(settled(subject, call, parameter), call.shape),
             settled(subject, call, parameter).placement),
      spec{subject.parameters[parameter].dtype} {
  if (subject.parameters[parameter].form == Form::scalar) return;
  const int size = size_of(spec.dtype);
  spec = {spec.dtype, Dims{}, Dims{}, placed.first * size};
  const unsigned broadcast_axes = settled(subject, call, parameter).broadcast_axes;
  for (int axis = 0; axis < call.shape.size(); ++axis) {
    const bool is_broadcast = has_axis(broadcast_axes, axis);
    const bool is_needless = subject.parameters[parameter].is_output() || spec.shape->empty();
    if (!is_broadcast || !is_needless || call.keeps_axes) {
      spec.shape->push_back(is_broadcast ? 1 : call.shape[axis]);
      spec.strides->push_back(placed.strides[axis] * size);
    }
    if (is_broadcast) placed.strides[axis] = 0;
  }
}

CallOptions options_for(const Subject& subject, const Call& call) {
  CallOptions options;
  if (!subject.is_reduction) return options;
  options.keepdims = call.keeps_axes;
  options.axes = Dims{};
  for (int axis = 0; axis < call.shape.size(); ++axis) {
    if (has_axis(call.reduced_axes, axis)) options.axes->push_back(axis);
  }
  return options;
}

std::vector<FunctionStep> steps_of(const Engine& engine, const Subject& subject, const Call& call) {
  std::vector<ArgumentSpec> specs;
  specs.reserve(call.operands.size());
  for (std::size_t at = 0; at < call.operands.size(); ++at) {
    specs.push_back(View(subject, call, at).spec);
  }
  const std::span inputs = std::span(specs).first(first_output(subject));
  if (const auto* const function = std::get_if<Function>(&subject.code)) {
    return function->plan(engine, inputs).steps;
  }
  std::vector<FunctionStep> steps;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (!is_copied(inputs[at], specs[inputs.size()], call.operands[at].overlap)) continue;
    const ArgumentSpec copy{inputs[at].dtype, inputs[at].shape};
    steps.push_back({engine.elementwise({"copy", "T x", "T y", "y = x"}),
                     {std::exchange(inputs[at], copy), copy}});
  }
  steps.push_back({std::get<Kernel>(subject.code), specs, options_for(subject, call)});
  return steps;
}

std::string describe(const Subject& subject, const Call& call) {
  std::string text = fmt::format("{}\nloop {}", subject.text, to_string(call.shape));
  if (const auto axes = options_for(subject, call).axes) text += " over " + to_string(*axes);
  for (std::size_t at = 0; at < call.operands.size(); ++at) {
    const ArgumentSpec spec = View(subject, call, at).spec;
    text += fmt::format("\n{} {}", name_of(spec.dtype), subject.parameters[at].name);
    if (!spec.shape) continue;
    text += fmt::format(" {}, strides {}, at byte {}{}", to_string(*spec.shape),
                        to_string(*spec.strides), spec.offset,
                        call.operands[at].overlap != Overlap::none ? " of y0's buffer" : "");
  }
  return text;
}

}  // namespace kiln::test
