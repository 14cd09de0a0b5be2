find_package(Catch2 REQUIRED)

# kiln_add_test(<folder> [LINK <target>...]) builds every source in <folder> into <folder>_tests.
function(kiln_add_test folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINK")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  kiln_configure_target(${folder}_tests)
  # Test code is slow to optimise and gains nothing from it.
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_link_libraries(${folder}_tests PRIVATE kiln_test_support kiln_dep::fmt ${arg_LINK})
  add_test(NAME ${folder} COMMAND ${folder}_tests)
endfunction()

add_library(kiln_test_support OBJECT support/main.cpp)
kiln_configure_target(kiln_test_support)
target_compile_options(kiln_test_support PRIVATE -O0)
target_link_libraries(kiln_test_support PUBLIC Catch2::Catch2)

kiln_add_test(core LINK kiln_core)
kiln_add_test(codegen LINK kiln_codegen kiln_core)
kiln_add_test(cache LINK kiln_cache kiln_core)
target_compile_definitions(cache_tests PRIVATE KILN_GOLDEN_DIR="${CMAKE_CURRENT_SOURCE_DIR}/cache/golden")
kiln_add_test(runtime LINK kiln_runtime kiln_core kiln_dep::cuda)
add_test(NAME runtime_fault COMMAND runtime_tests [.fault])
# The library hides its insides, so these tests link the objects that it is made of.
kiln_add_test(engine LINK $<TARGET_OBJECTS:kiln> kiln kiln_core kiln_codegen kiln_cache kiln_runtime)
target_compile_definitions(engine_tests PRIVATE KILN_DEVICE_HEADERS_DIR="${PROJECT_SOURCE_DIR}/codegen/device")
