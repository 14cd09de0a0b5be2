#include <charconv>

#include "core/fail.hpp"
#include "runtime/compiler.hpp"

namespace kiln::runtime {

std::string Target::name() const { return is_cpu() ? "cpu" : "sm_" + std::to_string(sm); }

Target Target::parse(std::string_view name) {
  if (name == "cpu") return {};
  Target target;
  if (name.starts_with("sm_")) std::from_chars(name.begin() + 3, name.end(), target.sm);
  if (target.sm < 10 || target.name() != name) {
    fail(ErrorKind::value, "'{}' is not a target: use 'cpu', or an architecture such as 'sm_90'",
         name);
  }
  return target;
}

}  // namespace kiln::runtime
