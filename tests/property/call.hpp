// The shapes and layouts of one call of a Subject.
#pragma once

#include "tests/property/subject.hpp"
#include "tests/support/placement.hpp"

namespace kiln::test {

/// How an input lies in the buffer of the first output, if it does.
enum class Overlap : std::uint8_t {
  none,
  in_place,
  shifted,  ///< As the output, but from its own offset.
  across,   ///< In its own way: transposed, reversed or broadcast.
};

struct Operand {
  Placement placement;
  unsigned broadcast_axes = 0;  ///< A bit for each axis of the loop on which its extent is 1.
  Overlap overlap = Overlap::none;
};

struct Call {
  Dims shape;
  unsigned reduced_axes = 0;
  /// Whether arrays keep the axes that they can do without: reduced ones, and leading ones.
  bool keeps_axes = false;
  std::vector<Operand> operands;  ///< One for each parameter.
};

Call draw_call(Dice& dice, const Subject& subject);
/// A call that differs in one respect.
Call vary(Dice& dice, const Subject& subject, Call call);

/// An array of a call.
struct View {
  View(const Subject& subject, const Call& call, std::size_t parameter);

  Placed placed;      ///< With a stride for each axis of the loop, 0 where it is broadcast.
  ArgumentSpec spec;  ///< As Kiln sees it.
};

CallOptions options_for(const Subject& subject, const Call& call);

/// What the call launches, in order, with the copies that overlaps need.
std::vector<FunctionStep> steps_of(const Engine& engine, const Subject& subject, const Call& call);

std::string describe(const Subject& subject, const Call& call);

}  // namespace kiln::test
