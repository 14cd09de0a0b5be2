#pragma once

namespace kiln::runtime::cpu {

/// While it lives, an integer division by zero on a thread that is `Covered` gives some value, as
/// on a GPU, where x86 would end the process. There may be one guard at a time.
class DivisionGuard {
 public:
  DivisionGuard();
  DivisionGuard(const DivisionGuard&) = delete;
  DivisionGuard& operator=(const DivisionGuard&) = delete;
  ~DivisionGuard();

  struct Covered {
    Covered();
    Covered(const Covered&) = delete;
    Covered& operator=(const Covered&) = delete;
    ~Covered();
  };
};

}  // namespace kiln::runtime::cpu
