#include "engine/consensus.hpp"

#include <fmt/format.h>
#include <kiln/error.hpp>

#include <algorithm>
#include <array>
#include <exception>

namespace kiln::detail {
namespace {

/// How a step went on one rank. It has a fixed size, so that one exchange carries it.
struct Report {
  std::size_t hash = 0;  ///< Of the whole text.
  bool has_failed = false;
  ErrorKind kind = ErrorKind::value;
  std::array<char, 1014> text{};

  Report() = default;
  explicit Report(std::string_view whole) : hash(std::hash<std::string_view>()(whole)) {
    whole.copy(text.data(), text.size() - 1);
  }
  Report(ErrorKind failure, std::string_view message) : Report(message) {
    has_failed = true;
    kind = failure;
  }
};

Report attempt(const std::function<std::string()>& step, std::exception_ptr& thrown) {
  try {
    return Report(step());
  } catch (const Error& error) {
    thrown = std::current_exception();
    return {error.kind(), error.what()};
  } catch (const std::bad_alloc&) {
    return {ErrorKind::out_of_memory, "out of host memory"};
  } catch (...) {
    thrown = std::current_exception();
    return {ErrorKind::device, "an exception that is not Kiln's was thrown"};
  }
}

Report judge(const std::string& kernel, const std::vector<Report>& reports) {
  const auto failed = std::ranges::find_if(reports, &Report::has_failed);
  if (failed != reports.end()) {
    return {failed->kind,
            fmt::format("on rank {}: {}", failed - reports.begin(), failed->text.data())};
  }
  const auto odd = std::ranges::find_if(
      reports, [&](const Report& report) { return report.hash != reports[0].hash; });
  if (odd == reports.end()) return {};
  return {ErrorKind::value,
          fmt::format("{}: rank 0 has {}, but rank {} has {}", kernel, reports[0].text.data(),
                      odd - reports.begin(), odd->text.data())};
}

}  // namespace

void run_together(const ProcessGroup& group, const std::string& kernel,
                  const std::function<std::string()>& step) {
  std::vector<Report> reports(group.rank == 0 ? group.size : 0);
  std::exception_ptr thrown;
  const Report mine = attempt(step, thrown);
  group.gather(std::as_bytes(std::span(&mine, 1)), std::as_writable_bytes(std::span(reports)));
  Report verdict = group.rank == 0 ? judge(kernel, reports) : Report();
  group.broadcast(std::as_writable_bytes(std::span(&verdict, 1)));
  if (thrown) std::rethrow_exception(thrown);
  if (verdict.has_failed) throw Error(verdict.kind, verdict.text.data());
}

}  // namespace kiln::detail
