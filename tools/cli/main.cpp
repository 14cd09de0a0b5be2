#include <CLI/CLI.hpp>

#include <cstdio>
#include <cstring>

#include "tools/cli/commands.hpp"
#include "tools/cli/errors.hpp"

namespace kiln::cli {
namespace {

constexpr int failure = 1;
constexpr int bad_usage = 2;

/// The command line's grammar. Parsing runs the command that it names.
class Program {
 public:
  Program() {
    app_.set_version_flag("--version", "kiln " KILN_VERSION);
    app_.footer("Example:\n  kiln run kernels.json l2norm x=in.npy --axis 1");
    app_.require_subcommand(0, 1);
    add_run();
    add_inspect();
    add_bench();
    add_precompile();
    add_cache();
    add_doctor();
  }

  int main(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : bad_usage;
    }
    if (status_) return *status_;
    fmt::print(stderr, "{}", app_.help());
    return bad_usage;
  }

 private:
  template <typename Request>
  CLI::App& add_command(CLI::App& parent, const char* name, const char* purpose,
                        const char* examples, int (*command)(const Request&),
                        const Request& request) {
    return *parent.add_subcommand(name, purpose)
                ->footer(fmt::format("Example:\n{}", examples))
                ->callback([this, command, &request] { status_ = command(request); });
  }

  /// An option that takes "1,2,3", and leaves the words after it alone.
  template <typename Value>
  static CLI::Option* add_list(CLI::App& command, const char* name, std::vector<Value>& values,
                               const char* help) {
    return command.add_option(name, values, help)->delimiter(',')->allow_extra_args(false);
  }

  static void add_json(CLI::App& command, bool& json) {
    command.add_flag("--json", json, "Print JSON");
  }

  static void add_call(CLI::App& command, CallRequest& call) {
    command.add_option("file", call.file, "A kernel file or a bundle")->required();
    command.add_option("kernel", call.kernel, "The kernel's name")->required();
    command.add_option("operands", call.operands,
                       "NAME=FILE.npy, NAME=NUMBER, or NAME=DTYPE[SHAPE] for a new array");
    add_list(command, "--type", call.types, "Bind placeholders, as T=float32");
    add_list(command, "--axis", call.axes, "Reductions: the axes to reduce; all by default");
    command.add_flag("--keepdims", call.keepdims, "Reductions: keep the reduced axes");
    command.add_option("--size", call.size, "Maps with no plain array: the number of elements");
    add_list(command, "--grid", call.grid, "Raw kernels: blocks, as X[,Y[,Z]]");
    add_list(command, "--block", call.block, "Threads a block, as X[,Y[,Z]]");
    command.add_option("--shared", call.shared_bytes, "Raw kernels: dynamic shared bytes");
  }

  static void add_device(CLI::App& command, CallRequest& call) {
    command.add_option("--device", call.engine.device, "auto, cuda, cuda:N or cpu");
  }

  static void add_shape(CLI::App& command, CallRequest& call) {
    add_list(command, "--shape", call.shape, "The shape of each input that is not given");
  }

  void add_run() {
    CLI::App& command =
        add_command(app_, "run", "Run a kernel on .npy files",
                    "  kiln run kernels.json axpy a=2.0 x=x.npy y=y.npy --out z=z.npy\n"
                    "  kiln run kernels.json l2norm x=x.npy --axis 1\n"
                    "  kiln run kernels.json iota 'out=int32[256]' n=256 --grid 2 --block 128",
                    run, run_);
    add_call(command, run_);
    command.add_option("-o,--out", run_.saves, "Save an output, as NAME=FILE.npy, not print it")
        ->allow_extra_args(false);
    add_device(command, run_);
  }

  void add_inspect() {
    CLI::App& command = add_command(
        app_, "inspect", "Show a kernel's schedule, resources and code; needs no GPU",
        "  kiln inspect kernels.json l2norm --type T=float32 --shape 100000,3 --axis 1\n"
        "  kiln inspect kernels.json axpy --arch sm_80 --show ptx --interleave",
        inspect, inspect_);
    add_call(command, inspect_);
    add_shape(command, inspect_);
    command.add_option("--arch", inspect_.arch, "As sm_80 or cpu; by default the GPU's, or sm_90");
    command.add_option("--show", inspect_.show, "What to print; the summary by default")
        ->check(CLI::IsMember({"summary", "source", "ptx", "sass"}));
    command.add_flag("--interleave", inspect_.interleave, "Put your own lines into the PTX");
    add_json(command, inspect_.json);
  }

  void add_bench() {
    CLI::App& command =
        add_command(app_, "bench", "Time a kernel against the device's copy bandwidth",
                    "  kiln bench kernels.json l2norm --type T=float32 --shape 32768,4096 --axis 1",
                    bench, bench_);
    add_call(command, bench_);
    add_shape(command, bench_);
    command.add_option("--repeats", bench_.repeats, "Timings to take the median of; 20 by default")
        ->check(CLI::Range(1U, 1'000'000U));
    add_device(command, bench_);
    add_json(command, bench_.json);
  }

  void add_precompile() {
    CLI::App& command =
        add_command(app_, "precompile", "Compile kernels into the cache or a bundle; needs no GPU",
                    "  kiln precompile kernels.json --arch sm_80,sm_90 --bundle kernels.kilnb",
                    precompile, precompile_);
    command.add_option("files", precompile_.files, "Kernel files or bundles")->required();
    add_list(command, "--arch", precompile_.archs, "As sm_80,sm_90,cpu; by default the device's");
    command.add_option("--bundle", precompile_.bundle, "The bundle file to write");
    command.add_option("-j,--jobs", precompile_.jobs, "Compiles at once; by default one a core");
  }

  void add_cache() {
    CLI::App& cache = *app_.add_subcommand("cache", "Look after the disk cache")
                           ->footer("Example:\n  kiln cache stats")
                           ->require_subcommand(1);
    const auto add = [&](const char* name, const char* purpose, const char* example,
                         int (*action)(const CacheRequest&)) -> CLI::App& {
      CLI::App& command = add_command(cache, name, purpose, example, action, cache_);
      add_json(command, cache_.json);
      return command;
    };
    add("stats", "Show the folder, its size and its cap", "  kiln cache stats --json", cache_stats);
    add("list", "List the entries, the least recently used first", "  kiln cache list", cache_list);
    add("verify", "Check every entry", "  kiln cache verify || kiln cache prune", cache_verify);
    add("prune", "Delete damaged entries, and the least recently used beyond a size",
        "  kiln cache prune --max-size 200M", cache_prune)
        .add_option("--max-size", cache_.max_size, "Bytes, or with K, M or G; the cap by default")
        ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false).description(""));
    add("clear", "Delete every entry", "  kiln cache clear", cache_clear);
  }

  void add_doctor() {
    CLI::App& command = add_command(app_, "doctor", "Check the driver, the compilers and the cache",
                                    "  kiln doctor --json", doctor, doctor_);
    add_json(command, doctor_.json);
  }

  CLI::App app_{"Kiln runs, inspects and precompiles GPU kernels written as strings.", "kiln"};
  RunRequest run_;
  InspectRequest inspect_;
  BenchRequest bench_;
  PrecompileRequest precompile_;
  CacheRequest cache_;
  DoctorRequest doctor_;
  std::optional<int> status_;
};

int report(const char* message, int status) {
  std::fprintf(stderr, "kiln: %s\n", message);
  return status;
}

}  // namespace
}  // namespace kiln::cli

int main(int argc, char** argv) {
  using namespace kiln::cli;
  try {
    const int status = Program().main(argc, argv);
    if (std::fflush(stdout) != 0) fail_file("cannot write the result: {}", std::strerror(errno));
    return status;
  } catch (const UsageError& error) {
    return report(error.what(), bad_usage);
  } catch (const std::bad_alloc&) {
    return report("out of host memory", failure);
  } catch (const std::exception& error) {
    return report(error.what(), failure);
  }
}
