// Compiling costs far more than calling, so cases come in families that share their variants.
#pragma once

#include "tests/property/call.hpp"

namespace kiln::test {

/// What the test must reach: each schedule, its special forms, and each kind of overlap.
struct Goal {
  std::string name;
  DrawSubject* draw;
};

const std::vector<Goal>& goals();

/// A random subject, and an endless series of calls of it. Families take the goals in turn. They
/// depend on nothing but their seed and number, so a case is the same on every device.
class Family {
 public:
  Family(std::int64_t seed, std::int64_t number);

  const Engine& engine() const { return engine_; }
  const Subject& subject() const { return *subject_; }
  const Call& call() const { return call_; }

  /// Wanders to another call that has the same variants, and reaches the same goal.
  void advance();

  /// The names of the goals that the call reaches on the engine's own device.
  std::vector<std::string> reached() const;
  /// One line for each kernel that the call launches there.
  std::string variants() const;

  /// Throws if NVRTC refuses the family's variants. It needs no GPU.
  void compile_for_gpu() const;

 private:
  std::vector<Plan> plans_for(const Call& call, std::string_view arch) const;
  bool is_at_goal(const Call& call, const std::vector<Plan>& plans) const;

  Dice dice_;
  const Goal& goal_;
  const Engine& engine_;
  std::optional<Subject> subject_;
  Call call_;
  std::string variants_;
};

}  // namespace kiln::test
