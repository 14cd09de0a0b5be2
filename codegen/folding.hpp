// The host's half of device/kiln/reduce_folded.cuh: a reduction of narrow elements that fill no
// packs, seen as one down many more columns, which do.
#pragma once

#include <optional>

#include "codegen/reduction_shape.hpp"

namespace kiln::codegen {

class Folding {
 public:
  /// Nothing unless the inputs lie densely over a short reduced axis, if there is one, and then a
  /// kept one, and each of those places has many terms.
  static std::optional<Folding> find(const ScheduleRequest& request);

  /// The same elements, with a kept axis of all the columns first.
  ScheduleRequest as_columns() const;
  ReductionShape shape() const;
  /// A block takes all the columns of some outputs.
  std::int64_t packs_a_block() const { return packs_of(outputs_a_block_); }

  /// Adds the fields that FoldedLaunch has beyond ReduceLaunch.
  void add_to(LaunchWords& words, const Blocking& blocking, std::int64_t threads) const;

 private:
  explicit Folding(const ScheduleRequest& request);

  bool is_dense_along(const Axis& axis, std::int64_t step) const;
  std::int64_t row_columns() const { return run_.extent * kept_.extent; }
  std::int64_t packs_of(std::int64_t outputs) const;
  std::int64_t choose_rows() const;
  std::int64_t choose_outputs() const;

  const ScheduleRequest* request_;
  Axis run_;  ///< The fastest axis if it is reduced, and else one of extent 1.
  Axis kept_;
  std::vector<Axis> outer_;
  std::int64_t rows_ = 1;  ///< Steps along the first outer axis that count as further columns.
  std::int64_t outputs_a_block_ = 1;
};

}  // namespace kiln::codegen
