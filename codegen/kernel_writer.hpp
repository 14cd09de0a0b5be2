#pragma once

#include <string>
#include <vector>

#include "codegen/kernel_parameters.hpp"
#include "codegen/schedule.hpp"
#include "codegen/source_writer.hpp"
#include "codegen/user_code.hpp"

namespace kiln::codegen {

/// Writes what the sources of all schedules share: the includes, the kernel's parameters, and the
/// operands that carry elements to the user's code.
class KernelWriter {
 public:
  KernelWriter(const Program& emitted, const Variant& chosen);

  const Program& program;
  const Variant& variant;
  SourceWriter out;

  const Code& code() const { return user_code_.code; }
  const Parameter& parameter(int at) const { return program.parameters[at]; }
  std::string_view index_type() const;
  std::string element_type(int at) const;
  /// The object that loads and stores a parameter with a track.
  std::string array_operand(int at) const;
  /// The element size of each operand that takes registers for every lane of a pack.
  std::vector<int> lane_sizes() const;

  /// These two give -1 if there is no such track.
  int track_of(int parameter) const { return tracks_[parameter]; }
  int kept_position_track() const { return kept_position_track_; }
  int track_count() const { return track_count_; }

  /// The includes, the user's macros, the placeholders and the preamble.
  void write_head(std::string_view schedule_header);
  /// `bounds` are the arguments of `__launch_bounds__`, if it is wanted.
  void open_kernel(std::string_view launch_type, std::string_view bounds = {});
  /// Opens the lambda that runs for each element.
  void open_element(std::string_view name);
  /// Writes `head`, and then the operands that the lambda takes.
  void write_call(std::string_view head);
  /// Ends the kernel with that call.
  std::string finish(std::string_view head) &&;

 private:
  Access access(int at) const { return variant.bindings[at].access; }
  int slots() const { return variant.blocking.slots * variant.blocking.kept_slots; }
  bool takes(KernelParameter::Kind kind) const;
  bool is_operand(int at) const;
  bool is_mutable(int at) const;
  std::string fetch_view_type(int at) const;
  std::string declare_array(int at, int rank, std::string_view prefix) const;
  std::string declare(const KernelParameter& declared, std::string_view launch_type) const;

  UserCode user_code_;
  std::vector<KernelParameter> parameters_;
  std::vector<int> tracks_;
  int track_count_ = 0;
  int position_track_ = -1;
  int kept_position_track_ = -1;
  std::vector<std::string> operands_;
};

}  // namespace kiln::codegen
