#include "engine/builder.hpp"

#include <fmt/core.h>

#include <atomic>
#include <chrono>

#include "cache/disk_store.hpp"
#include "cache/memory_store.hpp"
#include "codegen/device_headers.hpp"
#include "engine/user_headers.hpp"

namespace kiln::detail {
namespace {

using runtime::Binary;
using runtime::Target;

// About a thousand variants. Kernels keep their loaded code, so this only serves new kernel
// objects.
constexpr std::size_t memory_store_size = std::size_t{64} << 20;

std::size_t size_of(const Binary& binary) {
  return binary.image.size() + binary.ptx.size() + binary.log.size();
}

std::string encode(const Binary& binary) {
  return cache::FieldWriter()
      .field("image", binary.image)
      .field("ptx", binary.ptx)
      .field("log", binary.log)
      .fields("lowered_name", binary.lowered_names)
      .bytes();
}

Binary decode(std::string_view bytes) {
  cache::FieldReader reader(bytes);
  return {std::string(reader.field("image")), std::string(reader.field("ptx")),
          std::string(reader.field("log")), reader.fields("lowered_name")};
}

/// One binary that is wanted, and the headers that go into it.
struct Request {
  const Recipe& recipe;
  Target target;
  UserHeaders headers{recipe.definition, recipe.options};

  std::string label() const {
    return fmt::format("{} {} {}", recipe.kernel_name, target.name(), recipe.variant);
  }

  cache::Key key() const {
    return cache::Key(cache::FieldWriter()
                          .field("name", recipe.kernel_name)
                          .fields("definition", recipe.definition)
                          .fields("option", recipe.options)
                          .field("headers", headers.digest())
                          .field("variant", recipe.variant)
                          .field("target", target.name())
                          .field("generator", codegen::device_headers().digest));
  }
};

}  // namespace

class Builder::Impl {
 public:
  explicit Impl(const Settings& settings)
      : log_(settings.log),
        nvrtc_(runtime::make_nvrtc_compiler(settings.nvrtc)),
        host_compiler_(runtime::make_host_compiler(settings.cxx)),
        disk_({.folder = settings.cache_dir,
               .max_size = settings.cache_max_size,
               .warn = [log = log_](std::string_view message) { log.warn(message); }}) {}

  std::shared_ptr<const Binary> build(const Request& request) {
    if (!request.headers.is_complete()) {
      log_.info(request.label() + " is not cached: only a preprocessor could find its headers");
      return std::make_shared<const Binary>(compile(request));
    }
    const cache::Key key = request.key();
    bool was_in_memory = true;
    auto binary = memory_.find_or_make(key, [&] {
      was_in_memory = false;
      return load_or_compile(request, key);
    });
    if (was_in_memory) ++memory_hits_;
    return binary;
  }

  EngineStats stats() const {
    return {.compiles = compiles_, .memory_hits = memory_hits_, .disk_hits = disk_hits_};
  }

 private:
  const runtime::Compiler& compiler_for(Target target) const {
    return target.is_cpu() ? *host_compiler_ : *nvrtc_;
  }

  Binary load_or_compile(const Request& request, const cache::Key& key) {
    bool was_on_disk = true;
    const auto make = [&] {
      was_on_disk = false;
      return encode(compile(request));
    };
    const std::string bytes =
        disk_.find_or_make(key, {compiler_for(request.target).identity(), request.label(), make});
    if (was_on_disk) ++disk_hits_;
    return decode(bytes);
  }

  Binary compile(const Request& request) {
    const auto start = std::chrono::steady_clock::now();
    runtime::Source source = request.recipe.emit();
    source.builtin_headers = codegen::device_headers().files;
    request.headers.add_to(source);
    Binary binary = compiler_for(request.target).compile(source, request.target);
    ++compiles_;
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    log_.info(fmt::format("compiled {} in {:.0f} ms", request.label(), time.count()));
    return binary;
  }

  Log log_;
  std::unique_ptr<runtime::Compiler> nvrtc_;
  std::unique_ptr<runtime::Compiler> host_compiler_;
  cache::MemoryStore<Binary> memory_{memory_store_size, size_of};
  cache::DiskStore disk_;
  std::atomic<std::uint64_t> compiles_ = 0;
  std::atomic<std::uint64_t> memory_hits_ = 0;
  std::atomic<std::uint64_t> disk_hits_ = 0;
};

Builder::Builder(const Settings& settings) : impl_(std::make_unique<Impl>(settings)) {}
Builder::~Builder() = default;

std::shared_ptr<const Binary> Builder::build(const Recipe& recipe, Target target) {
  return impl_->build({recipe, target});
}

EngineStats Builder::stats() const { return impl_->stats(); }

}  // namespace kiln::detail
