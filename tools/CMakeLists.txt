# kiln_add_tool(<target> <source>...) builds a program that may use fmt.
function(kiln_add_tool target)
  add_executable(${target} ${ARGN})
  kiln_configure_target(${target})
  target_link_libraries(${target} PRIVATE kiln_dep::fmt)
endfunction()

kiln_header_library(cli11 HEADER CLI/CLI.hpp PACKAGE libcli11-dev)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
kiln_add_tool(kiln_cli ${cli_sources})
add_executable(kiln::cli ALIAS kiln_cli)
set_target_properties(kiln_cli PROPERTIES OUTPUT_NAME kiln)
target_link_libraries(kiln_cli PRIVATE kiln::kiln kiln_dep::cli11 kiln_dep::json)
target_compile_definitions(kiln_cli PRIVATE KILN_VERSION="${PROJECT_VERSION}")

kiln_add_tool(bench_cache_lookup cache_bench/lookup.cpp)
target_link_libraries(bench_cache_lookup PRIVATE kiln_cache kiln_core)
kiln_add_tool(bench_precompile cache_bench/precompile.cpp)
target_link_libraries(bench_precompile PRIVATE kiln::kiln)
add_subdirectory(bench)
