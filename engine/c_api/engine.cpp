// Options, engines, streams and graphs.
#include "engine/c_api/boundary.hpp"

using namespace kiln;
using namespace kiln::c_api;

namespace {

void set_text(EngineOptions& options, std::string_view name, const char* value) {
  if (name == "device") {
    options.device = value;
  } else if (name == "cache_dir") {
    options.cache_dir = value;
  } else if (name == "record") {
    options.record = value;
  } else if (name == "nvrtc") {
    options.nvrtc = value;
  } else if (name == "cxx") {
    options.cxx = value;
  } else if (name == "log_level") {
    options.log_level = value;
  } else if (name == "bundle") {
    (options.bundles ? *options.bundles : options.bundles.emplace()).emplace_back(value);
  } else {
    fail(ErrorKind::value, "no option named '{}' takes text", name);
  }
}

void set_integer(EngineOptions& options, std::string_view name, const Scalar& value) {
  if (name == "cache_max_size") {
    options.cache_max_size = value.as<std::uint64_t>();
  } else if (name == "memory_limit") {
    options.memory_limit = value.as<std::uint64_t>();
  } else if (name == "copy_threads") {
    options.copy_threads = value.as<int>();
  } else if (name == "may_compile") {
    options.may_compile = value.as<bool>();
  } else if (name == "general_only") {
    options.general_only = value.as<bool>();
  } else if (name == "check_bounds") {
    options.check_bounds = value.as<bool>();
  } else {
    fail(ErrorKind::value, "no option named '{}' takes an integer", name);
  }
}

void* to_pointer(std::uintptr_t handle) { return reinterpret_cast<void*>(handle); }
std::uintptr_t to_handle(void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

}  // namespace

kiln_status kiln_options_create(kiln_options** options) {
  return create(options, [] { return EngineOptions(); });
}

void kiln_options_release(kiln_options* options) { delete options; }

kiln_status kiln_options_set(kiln_options* options, const char* name, const char* value) {
  return guard([&] { set_text(get(options), given(name, "the name"), given(value, "the value")); });
}

kiln_status kiln_options_set_integer(kiln_options* options, const char* name, int64_t value) {
  return guard([&] { set_integer(get(options), given(name, "the name"), value); });
}

kiln_status kiln_options_add_bundle(kiln_options* options, const void* bytes, size_t size) {
  return guard([&] {
    get(options).embedded_bundles.emplace_back(static_cast<const char*>(given(bytes, "the bundle")),
                                               size);
  });
}

kiln_status kiln_options_set_context(kiln_options* options, void* cu_context) {
  return guard([&] { get(options).context = to_handle(cu_context); });
}

kiln_status kiln_options_set_allocator(kiln_options* options, kiln_allocate_function allocate,
                                       kiln_free_function free, void* user) {
  return guard([&] {
    given(allocate, "the allocate function");
    given(free, "the free function");
    get(options).allocator = Allocator{[=](std::size_t bytes, std::uintptr_t stream) {
                                         return allocate(user, bytes, to_pointer(stream));
                                       },
                                       [=](void* memory, std::size_t bytes, std::uintptr_t stream) {
                                         free(user, memory, bytes, to_pointer(stream));
                                       }};
  });
}

kiln_status kiln_options_set_log_sink(kiln_options* options, kiln_log_function sink, void* user) {
  return guard([&] {
    given(sink, "the log sink");
    get(options).log_sink = [=](LogLevel level, std::string_view message) {
      sink(user, static_cast<int>(level), std::string(message).c_str());
    };
  });
}

kiln_status kiln_engine_create(const kiln_options* options, kiln_engine** engine) {
  return create(engine, [&] { return options != nullptr ? Engine(options->value) : Engine(); });
}

void kiln_engine_release(kiln_engine* engine) { delete engine; }

kiln_status kiln_engine_device(const kiln_engine* engine, int* ordinal) {
  return guard([&] {
    const DeviceInfo device = get(engine).device();
    *given(ordinal, "the place for the result") = device.is_gpu ? device.ordinal : -1;
  });
}

kiln_status kiln_engine_synchronize(const kiln_engine* engine) {
  return guard([&] { get(engine).synchronize(); });
}

kiln_status kiln_stream_create(const kiln_engine* engine, kiln_stream** stream) {
  return create(stream, [&] { return get(engine).create_stream(); });
}

kiln_status kiln_stream_borrow(const kiln_engine* engine, void* cu_stream, kiln_stream** stream) {
  return create(stream, [&] { return get(engine).borrow_stream(to_handle(cu_stream)); });
}

void kiln_stream_release(kiln_stream* stream) { delete stream; }

void* kiln_stream_handle(const kiln_stream* stream) {
  return stream != nullptr ? to_pointer(stream->value.handle()) : nullptr;
}

kiln_status kiln_stream_synchronize(const kiln_stream* stream) {
  return guard([&] { get(stream).synchronize(); });
}

kiln_status kiln_stream_begin_capture(const kiln_stream* stream) {
  return guard([&] { get(stream).begin_capture(); });
}

kiln_status kiln_stream_end_capture(const kiln_stream* stream, kiln_graph** graph) {
  return create(graph, [&] { return get(stream).end_capture(); });
}

kiln_status kiln_graph_launch(const kiln_graph* graph, const kiln_stream* stream) {
  return guard([&] { given(graph, "the graph")->value.launch(or_default(stream)); });
}

void kiln_graph_release(kiln_graph* graph) { delete graph; }
