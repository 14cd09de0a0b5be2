#include <fmt/ranges.h>

#include "tools/cli/call.hpp"
#include "tools/cli/errors.hpp"
#include "tools/cli/output_files.hpp"
#include "tools/cli/print.hpp"

namespace kiln::cli {
namespace {

/// For each operand, the file to save it in, or an empty path.
std::vector<std::filesystem::path> destinations(const Call& call, const RunRequest& request) {
  std::vector<std::filesystem::path> paths(call.operands.size());
  for (const std::string& save : request.saves) {
    const auto [name, file] = split_assignment(save, "--out NAME=FILE.npy");
    const auto operand = std::ranges::find(call.operands, name, &Operand::name);
    if (operand == call.operands.end() || !operand->is_output) {
      std::vector<std::string_view> outputs;
      for (const Operand& other : call.operands) {
        if (other.is_output) outputs.emplace_back(other.name);
      }
      fail_usage("{} has no output '{}'; its outputs are: {}", call.name, name,
                 fmt::to_string(fmt::join(outputs, ", ")));
    }
    const std::filesystem::path path = destination_of(file);
    if (std::ranges::count(paths, path) != 0) fail_usage("--out names {} twice", file);
    if (!std::exchange(paths[operand - call.operands.begin()], path).empty()) {
      fail_usage("--out names '{}' twice", name);
    }
  }
  return paths;
}

}  // namespace

int run(const RunRequest& request) {
  const Call call(request, Purpose::run);
  const auto paths = destinations(call, request);
  LoadedCall loaded(
      call, [&](const Dims& shape, DType dtype) { return call.engine.zeros(shape, dtype); });
  loaded.launch();
  call.engine.synchronize();

  std::vector<OutputFile> saves;
  for (std::size_t at = 0; at < paths.size(); ++at) {
    if (!paths[at].empty()) {
      saves.push_back({paths[at], loaded.arrays()[at].download()});
    } else if (call.operands[at].is_output && request.saves.empty()) {
      print_array(call.operands[at].name, loaded.arrays()[at].download());
    }
  }
  save_all(saves);
  return 0;
}

}  // namespace kiln::cli
