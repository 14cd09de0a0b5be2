// Everything about a call that its code depends on. No extent is among it.
#pragma once

#include <kiln/dtype.hpp>

#include <string>
#include <vector>

#include "codegen/program.hpp"

namespace kiln::codegen {

enum class ScheduleKind : std::uint8_t {
  flat,
  tiled,
  // Maps that reduce along their rows: see device/kiln/rowwise.cuh.
  rowwise,
  rowwise_ragged,
  rowwise_staged,
  rows,
  columns,
};

constexpr bool is_rowwise(ScheduleKind kind) {
  return kind >= ScheduleKind::rowwise && kind <= ScheduleKind::rowwise_staged;
}

/// How a parameter reaches the user's code.
enum class Access : std::uint8_t {
  // The same for every element.
  scalar,
  pointer,
  raw,
  raw_strided,
  // An element at a time: see device/kiln/operands.cuh.
  vector,
  shifted,
  splat,
  strided,
  gather,
  staged,  ///< Through shared memory.
  memory,  ///< By reference.
};

constexpr bool has_track(Access access) { return access >= Access::vector; }

/// The compile-time shape of a schedule.
struct Blocking {
  ScheduleKind kind = ScheduleKind::flat;
  int lanes = 1;       ///< Neighbouring elements in a pack.
  int slots = 1;       ///< Packs that a thread has in flight (for each of its outputs).
  int kept_slots = 1;  ///< Reductions: outputs, or packs of them, that a thread owns.
  int rank = 0;        ///< Of the walk (the reduced one); 0 leaves it to run time.
  int kept_rank = 0;
  bool wide = true;        ///< 64-bit indices.
  bool unsplit = false;    ///< Reductions: leaves out the code that shares an output among blocks.
  bool folded = false;     ///< Columns: several belong to one output.
  bool realigned = false;  ///< Tiles: rotates the output's runs onto whole sectors.

  bool is_general() const { return rank == 0; }
  bool may_split() const { return kind >= ScheduleKind::rows && !unsplit; }
  friend bool operator==(const Blocking&, const Blocking&) = default;
};

/// How a staged input is read from memory.
struct Fetch {
  int lanes = 0;
  bool shifted = false;

  friend bool operator==(const Fetch&, const Fetch&) = default;
};

struct Binding {
  DType dtype = DType::float32;
  Access access = Access::scalar;
  int rank = 0;   ///< Of a raw array.
  Fetch fetch{};  ///< Of a staged one.

  friend bool operator==(const Binding&, const Binding&) = default;
};

struct Variant {
  Blocking blocking;
  std::vector<Binding> bindings;  ///< One for each parameter.
  int loop_rank = 0;              ///< Stays 0 unless the program sees it.
  bool signed_i = false;          ///< PyCUDA's `i` is a `long` when a range limits it.
  bool wraps_threads = false;     ///< `loop_prep` and `after_loop` run in idle threads too.

  friend bool operator==(const Variant&, const Variant&) = default;
};

std::string_view name_of(ScheduleKind kind);
std::string_view name_of(Access access);

/// As "flat 4x1 rank 1: float32 scalar, float32 vector".
std::string to_string(const Variant& variant);

/// The reverse. Throws a value error unless the text names a variant of `program`.
Variant parse_variant(const Program& program, std::string_view text);

}  // namespace kiln::codegen
