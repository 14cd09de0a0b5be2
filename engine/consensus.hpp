#pragma once

#include <kiln/sharded.hpp>

#include <functional>
#include <string>

namespace kiln::detail {

/// Runs `step` on every rank of a call to `kernel`. All of them throw if it throws on any, or if
/// the descriptions that it returns differ. So no rank is left waiting for one that has given up.
void run_together(const ProcessGroup& group, const std::string& kernel,
                  const std::function<std::string()>& step);

}  // namespace kiln::detail
