// A reduction whose inputs come in parts: chunks of a host array, or shards on several ranks.
#pragma once

#include <kiln/kernel.hpp>

#include "codegen/call.hpp"

namespace kiln::detail {

struct DerivedKernels;

/// Splits a reduction in two. `reduce` leaves one part's totals in the user's accumulator type, and
/// `finish` combines them and runs the post-map, once. Arrays are on the device, and any number of
/// threads may call both.
class PartialReduction {
 public:
  /// What `_in_ind.size()` and `_out_ind.size()` are for the whole reduction.
  struct Sizes {
    std::int64_t inputs = 0;
    std::int64_t outputs = 0;
  };

  /// What a part's `_J` and `_i` start from. In PyCUDA's form, `i` and `n` are the part's own.
  struct Origin {
    std::int64_t term = 0;
    std::int64_t output = 0;
  };

  /// Only the dtypes of `call` matter. A `reduce_type` is measured on the device, the first time.
  PartialReduction(KernelState& kernel, const codegen::BoundCall& call, Sizes sizes);

  /// The size of the accumulator.
  std::int64_t total_bytes() const;

  /// The shape of the uint8 array that holds the totals: {parts, result..., total_bytes()}.
  Dims totals_shape(std::int64_t parts, const Dims& result) const;

  /// Reduces `inputs`, as `options` says, into `totals[part]`. With `accumulate`, which PyCUDA's
  /// form lacks, it adds to what is there. Without an identity, a part cannot be empty.
  void reduce(std::span<const Argument> inputs, const CallOptions& options, const Array& totals,
              std::int64_t part, Origin origin, bool accumulate = false) const;

  /// Combines all parts of `totals`, in an order that only its shape decides. `arguments` are the
  /// call's, whose plain input arrays are not read. Returns the outputs that it created.
  std::vector<Array> finish(const Array& totals, std::span<const Argument> arguments,
                            const Stream* stream, std::int64_t first_output = 0) const;

 private:
  Scalar converted(int parameter, const Argument& argument) const;
  void add_positions(std::vector<Argument>& arguments, Origin origin) const;

  const codegen::Program& program_;
  std::vector<DType> dtypes_;
  Sizes sizes_;
  const DerivedKernels& kernels_;
};

}  // namespace kiln::detail
