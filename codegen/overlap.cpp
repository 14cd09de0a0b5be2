#include "codegen/overlap.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace kiln::codegen {
namespace {

/// Looks for counts such that the sum of count * stride falls in a given range.
class StrideSum {
 public:
  StrideSum(const Operand& a, const Operand& b) {
    std::map<std::int64_t, std::int64_t> max_counts;
    for (const Operand* array : {&a, &b}) {
      for (int axis = 0; axis < array->shape.size(); ++axis) {
        if (array->strides[axis] == 0 || array->shape[axis] == 1) continue;
        max_counts[std::abs(array->strides[axis])] += array->shape[axis] - 1;
      }
    }
    for (const auto& [stride, max_count] : max_counts) {
      const Term& smaller = terms_.back();
      terms_.push_back({stride, max_count, smaller.reach + stride * max_count,
                        std::gcd(smaller.divisor, stride)});
    }
  }

  bool may_reach(std::int64_t low, std::int64_t high) {
    return search(terms_.size() - 1, low, high);
  }

 private:
  /// `reach` and `divisor` cover this term and the smaller ones.
  struct Term {
    std::int64_t stride, max_count, reach, divisor;
  };

  bool search(std::size_t at, std::int64_t low, std::int64_t high) {
    const Term& term = terms_[at];
    if (high < 0 || low > term.reach) return false;
    if (at == 0 || --steps_left_ < 0) return true;
    if (high / term.divisor * term.divisor < low) return false;
    for (std::int64_t count = std::min(term.max_count, high / term.stride); count >= 0; --count) {
      const std::int64_t used = count * term.stride;
      if (low - used > terms_[at - 1].reach) break;
      if (search(at - 1, low - used, high - used)) return true;
    }
    return false;
  }

  std::vector<Term> terms_{Term{}};
  int steps_left_ = 1000;
};

bool steps_alike(const Operand& a, const Operand& b, const Dims& shape) {
  const Dims a_strides = broadcast_strides(a, shape);
  const Dims b_strides = broadcast_strides(b, shape);
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && a_strides[axis] != b_strides[axis]) return false;
  }
  return size_of(a.dtype) == size_of(b.dtype);
}

}  // namespace

ByteRange byte_range(const Operand& array) {
  if (element_count(array.shape) == 0) return {};
  ByteRange range{0, size_of(array.dtype)};
  for (int axis = 0; axis < array.shape.size(); ++axis) {
    const std::int64_t span = (array.shape[axis] - 1) * array.strides[axis];
    (span < 0 ? range.begin : range.end) += span;
  }
  return range;
}

bool overlaps(const Operand& a, const Operand& b) {
  if (element_count(a.shape) == 0 || element_count(b.shape) == 0) return false;
  // Counting up from a's lowest byte and down from b's highest makes every stride positive.
  const std::int64_t distance = static_cast<std::int64_t>(b.address - a.address) +
                                byte_range(b).end - 1 - byte_range(a).begin;
  return StrideSum(a, b).may_reach(distance - size_of(a.dtype) - size_of(b.dtype) + 2, distance);
}

std::vector<Hazard> find_hazards(const Program& program, const BoundCall& call, int passed) {
  std::vector<Hazard> hazards;
  for (int writer = 0; writer < passed; ++writer) {
    const Parameter& written = program.parameters[writer];
    // What the code writes by hand is its own business, unless Kiln moves it into registers.
    const bool moved = written.passing == Passing::plain || program.usage.only_at_i;
    if (!written.is_written || !moved) continue;
    for (int other = 0; other < passed; ++other) {
      if (other == writer || call.operands[other].is_scalar) continue;
      const Parameter& parameter = program.parameters[other];
      const bool plain_input = parameter.passing == Passing::plain && !parameter.is_output;
      const bool copy_other = plain_input || (program.is_reduction && !parameter.is_written);
      const bool may_coincide =
          plain_input && !program.is_reduction && !program.usage.parameters[other].in_memory &&
          steps_alike(call.operands[writer], call.operands[other], call.loop_shape);
      hazards.push_back({writer, other, byte_range(call.operands[writer]),
                         byte_range(call.operands[other]), copy_other, may_coincide});
    }
  }
  return hazards;
}

}  // namespace kiln::codegen
