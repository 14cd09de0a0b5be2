file(GLOB fuzzers CONFIGURE_DEPENDS *.cpp)
set(dependencies kiln_dep::fmt kiln_dep::json kiln_dep::xxhash)

if(NOT KILN_BUILD_FUZZERS)
  # Never built: it puts the sources in the compile database, for clang-tidy.
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL ${fuzzers})
  kiln_configure_target(fuzz_sources)
  target_link_libraries(fuzz_sources PRIVATE kiln ${dependencies})
  return()
endif()

# No fuzzer reaches a device or a compiler. So most of the engine, which is slow to instrument, is
# left out, and calls to it stay unresolved.
set(root ${PROJECT_SOURCE_DIR})
file(GLOB parts CONFIGURE_DEPENDS ${root}/engine/fusion/*.cpp)
foreach(part IN ITEMS array array_views bundles external_memory host_copy json_text kernel_file
                      kernel_json log request storage suggestion)
  list(APPEND parts ${root}/engine/${part}.cpp)
endforeach()
add_library(kiln_fuzzed STATIC ${parts} ${root}/runtime/target.cpp ${root}/tools/cli/npy.cpp)
kiln_configure_target(kiln_fuzzed)
file(GLOB_RECURSE shim_headers CONFIGURE_DEPENDS ${root}/runtime/cpu/device/*)
kiln_embed(kiln_fuzzed FUNCTION kiln::runtime::cpu::shim_headers
           BASE ${root}/runtime/cpu/device FILES ${shim_headers})
target_include_directories(kiln_fuzzed PUBLIC ${root}/engine/include)
target_link_libraries(kiln_fuzzed PUBLIC kiln_core kiln_codegen kiln_cache kiln_dep::spdlog ${dependencies})

add_custom_target(fuzzers)
foreach(source IN LISTS fuzzers)
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  kiln_configure_target(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE kiln_fuzzed)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer -no-pie LINKER:--unresolved-symbols=ignore-all)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
