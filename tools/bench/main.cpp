#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <fstream>
#include <nlohmann/json.hpp>

#include "tools/bench/call_latency.hpp"
#include "tools/bench/graph_replay.hpp"
#include "tools/bench/runner.hpp"

namespace kiln::bench {
namespace {

/// Several times any GPU's L2 cache, so that memory alone sets the pace.
constexpr std::int64_t large_case_bytes = 256'000'000;

struct Arguments {
  std::uint64_t seed = 1;
  int cases = 400;
  std::int64_t megabytes = 600;
  std::string only;
  std::string json;
  bool check = false;
};

void print_summary(const std::vector<Result>& results) {
  std::vector<double> shares;
  for (const Result& result : results) {
    if (result.bytes > large_case_bytes) shares.push_back(100 * result.share);
  }
  if (shares.empty()) return;
  std::ranges::sort(shares);
  fmt::print(
      "{} cases above 256 MB: median {:.1f}%, tenth percentile {:.1f}%, worst {:.1f}%, {} under "
      "70%\n",
      shares.size(), shares[shares.size() / 2], shares[shares.size() / 10], shares.front(),
      std::ranges::lower_bound(shares, 70) - shares.begin());
}

void write_json(const Arguments& arguments, const Runner& runner,
                const std::vector<Result>& results) {
  nlohmann::ordered_json report{{"device", runner.engine().device().name},
                                {"seed", arguments.seed},
                                {"copy_bytes_per_second", runner.copy_bandwidth()}};
  for (const Result& result : results) {
    report["cases"].push_back({{"name", result.name},
                               {"schedule", result.plan.schedule},
                               {"variant", result.plan.variant},
                               {"grid", {result.plan.grid.x, result.plan.grid.y}},
                               {"block", result.plan.block.x},
                               {"bytes", result.bytes},
                               {"microseconds", result.microseconds},
                               {"share", result.share}});
  }
  if (!(std::ofstream(arguments.json) << report.dump(1) << '\n' << std::flush)) {
    throw Error(ErrorKind::file, "cannot write " + arguments.json);
  }
}

void run_cases(std::vector<Case> cases, const Arguments& arguments) {
  std::erase_if(
      cases, [&](const Case& test) { return test.name.find(arguments.only) == std::string::npos; });
  const Runner runner(arguments.megabytes * 1'000'000);
  fmt::print("{}, copy {:.0f} GB/s\n", runner.engine().device().name,
             runner.copy_bandwidth() / 1e9);
  runner.compile(cases, arguments.check);

  std::vector<Result> results;
  for (const Case& test : cases) {
    const Result& result = results.emplace_back(runner.run(test, arguments.check));
    fmt::print("{:5.1f}% {:7.0f} MB {:8.1f} µs  {:8} {}\n", 100 * result.share,
               static_cast<double>(result.bytes) / 1e6, result.microseconds, result.plan.schedule,
               result.name);
    if (result.mismatches.value_or(0) > 0) {
      throw Error(ErrorKind::device,
                  fmt::format("{} elements differ from the general variant's in {}",
                              *result.mismatches, result.plan.variant));
    }
  }
  print_summary(results);
  if (!arguments.json.empty()) write_json(arguments, runner, results);
}

int run(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Kiln's benchmarks. Speeds are shares of the bandwidth of a copy in the same run.");
  app.require_subcommand(1);
  CLI::App* const named = app.add_subcommand("named", "Everyday kernels on large arrays");
  CLI::App* const sweep = app.add_subcommand("sweep", "Random types, shapes, layouts and axes");
  CLI::App* const calls = app.add_subcommand("calls", "The host's cost of a warm call");
  CLI::App* const graph = app.add_subcommand("graph", "Replays of a chain of small kernels");
  sweep->add_option("--seed", arguments.seed, "Draws the cases")->capture_default_str();
  sweep->add_option("--cases", arguments.cases)->check(CLI::PositiveNumber)->capture_default_str();
  sweep->add_option("--megabytes", arguments.megabytes, "Of a typical case")
      ->check(CLI::Range(1, 20000))
      ->capture_default_str();
  for (CLI::App* const command : {named, sweep}) {
    command->add_option("--only", arguments.only, "Runs the cases whose name holds this text");
    command->add_option("--json", arguments.json, "Writes the results to this file");
    command->add_flag("--check", arguments.check,
                      "Compares each result with the general variant's");
  }
  CLI11_PARSE(app, argc, argv);

  if (*named) run_cases(named_cases(), arguments);
  if (*sweep)
    run_cases(random_cases(arguments.seed, arguments.cases, arguments.megabytes * 1'000'000),
              arguments);
  if (*calls) report_call_latency();
  if (*graph) report_graph_replay();
  return 0;
}

}  // namespace
}  // namespace kiln::bench

int main(int argc, char** argv) {
  try {
    return kiln::bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kiln_bench: %s\n", error.what());
    return 1;
  }
}
