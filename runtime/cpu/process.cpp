#include "runtime/cpu/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "core/fail.hpp"

namespace kiln::runtime::cpu {
namespace {

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> child_environment(const TempFolder& scratch) {
  std::vector<std::string> variables = {"LC_ALL=C", "TMPDIR=" + scratch / ""};
  for (char** entry = environ; entry && *entry; ++entry) {
    const std::string_view variable = *entry;
    if (!variable.starts_with("LC_ALL=") && !variable.starts_with("TMPDIR=")) {
      variables.emplace_back(variable);
    }
  }
  return variables;
}

}  // namespace

Finished run_program(std::vector<std::string> command, const TempFolder& scratch) {
  std::vector<std::string> variables = child_environment(scratch);
  const std::vector<char*> environment = c_strings(variables);
  const std::vector<char*> arguments = c_strings(command);
  const std::string output = scratch.write("output", "");

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, arguments[0], &files, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    fail(ErrorKind::unavailable, "cannot run {}: {}", command[0], std::strerror(error));
  }

  // A host that ignores SIGCHLD gets no status. A failure then shows as a missing output file.
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  Finished finished{status == 0, scratch.read("output")};
  if (WIFSIGNALED(status)) finished.output += command[0] + ": " + strsignal(WTERMSIG(status));
  return finished;
}

}  // namespace kiln::runtime::cpu
