#pragma once

#include <kiln/definition.hpp>

#include <string>
#include <vector>

#include "codegen/parameters.hpp"

namespace kiln::codegen {

/// With the largest rank, this many operands just fit in a kernel's 32 KB of arguments.
inline constexpr int max_parameters = 48;

/// The user's strings. A map leaves the reduction's empty, and the reverse.
struct Code {
  std::string preamble;
  std::string loop_prep;
  std::string operation;
  std::string after_loop;
  std::string map_expr;
  std::string reduce_expr;
  std::string post_map_expr;
  std::string identity;
  std::string reduce_type;
};

struct ParameterUsage {
  bool in_memory = false;    ///< The code may reach other elements through its address.
  bool as_array = false;     ///< The code names `_raw_x`.
  bool assigned = false;     ///< A pointer that is surely written, as in `p[i] = 0`.
  bool outside_map = false;  ///< A reduction names it where only scalars are visible.
};

/// What the code asks of the generator. Each flag errs towards the safe schedule.
struct Usage {
  bool position = false;         ///< `i` in a map, `_J` in a reduction.
  bool kept_position = false;    ///< `_i`.
  bool sizes = false;            ///< `_ind`, `_in_ind` or `_out_ind`.
  bool coordinates = false;      ///< More of `_ind` than its size.
  bool threads = false;          ///< `threadIdx`, shared memory, barriers or shuffles.
  bool rows = false;             ///< `kiln_row`, with which fused code reduces along the last axis.
  bool only_at_i = false;        ///< Every pointer appears solely as `p[i]`.
  bool computes_with_i = false;  ///< `i` appears other than as `[i]`.
  bool branches = false;         ///< Some code may not run for every element.
  bool map_writes = false;       ///< A reduction's map may write through a pointer.
  std::vector<ParameterUsage> parameters;
  std::vector<std::string> identifiers;  ///< Sorted, each once.
};

/// The one form to which every kind of definition is lowered.
struct Program {
  std::string name;
  bool is_reduction = false;
  bool is_pointer_form = false;
  std::vector<Parameter> parameters;  ///< The inputs, then the outputs.
  int input_count = 0;
  Code code;
  /// The user's -D options, as "NAME=value". They are defined in the source after Kiln's own
  /// headers, which so stay safe from a macro named like one of their variables.
  std::vector<std::string> macros;
  std::vector<std::string> options;  ///< The others.
  Usage usage;

  int parameter_count() const { return static_cast<int>(parameters.size()); }
  int output_count() const { return parameter_count() - input_count; }
  /// Whether the code sees the loop's rank at compile time.
  bool sees_rank() const;
};

/// What a reduction accumulates in if it names no type: its first output's, widened to 32 bits.
DType default_accumulator(DType output);

/// Checks the name and the parameter lists, and reads what the code needs.
Program lower(const Definition& definition);

}  // namespace kiln::codegen
