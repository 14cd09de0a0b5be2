find_package(Catch2 REQUIRED)

# kiln_add_test(<folder> [LINK <target>...] [LAUNCHER <command>...]) builds every source in <folder>
# into <folder>_tests.
function(kiln_add_test folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINK;LAUNCHER")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  kiln_configure_target(${folder}_tests)
  # Test code is slow to optimise and gains nothing from it.
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_link_libraries(${folder}_tests PRIVATE kiln_test_support kiln_dep::fmt ${arg_LINK})
  add_test(NAME ${folder} COMMAND ${arg_LAUNCHER} $<TARGET_FILE:${folder}_tests>)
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
kiln_add_test(embedding LINK kiln kiln_dep::cuda)
kiln_add_test(soak LINK kiln kiln_dep::cuda)
# The library hides its insides, so these tests link the objects that it is made of.
set(whole_library $<FILTER:$<TARGET_OBJECTS:kiln>,EXCLUDE,cmake_pch>
                  kiln kiln_core kiln_codegen kiln_cache kiln_runtime)
kiln_add_test(property LINK ${whole_library})
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_FLAGS MATCHES -fsanitize=address)
  # Sanitized kernels are slow to compile and to run, so each goal gets one family.
  set_tests_properties(property PROPERTIES ENVIRONMENT
    "KILN_CXX=${CMAKE_CURRENT_SOURCE_DIR}/support/sanitizing-cxx;KILN_TEST_ROUNDS=1")
else()
  # The reference's loops.
  set_source_files_properties(property/buffer.cpp property/expression.cpp property/subject.cpp
                              PROPERTIES COMPILE_OPTIONS -O1)
endif()
kiln_add_test(engine LINK ${whole_library})
target_compile_definitions(engine_tests PRIVATE KILN_DEVICE_HEADERS_DIR="${PROJECT_SOURCE_DIR}/codegen/device")

# It saves an unoptimised build a third of its time, but clang-tidy cannot read GCC's result.
option(KILN_PRECOMPILE_HEADERS "Precompile the common headers of the library and its tests" OFF)
if(KILN_PRECOMPILE_HEADERS)
  set(common <algorithm> <complex> <filesystem> <future> <map> <ranges> <fmt/format.h>)
  foreach(target kiln kiln_cache kiln_codegen kiln_runtime)
    target_precompile_headers(${target} PRIVATE ${common})
  endforeach()
  foreach(suite codegen embedding engine property runtime)
    target_precompile_headers(${suite}_tests PRIVATE ${common} support/catch.hpp)
  endforeach()
endif()

add_executable(rival_host package/rival_host.cpp)
kiln_configure_target(rival_host)
target_include_directories(rival_host SYSTEM PRIVATE ${KILN_fmt_INCLUDE_DIR})
target_link_libraries(rival_host PRIVATE kiln::kiln)
add_test(NAME rival_host COMMAND rival_host)
set_tests_properties(rival_host PROPERTIES ENVIRONMENT KILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)

# Lets Open MPI run four ranks in a small container, as root, and keeps them off the network.
set(KILN_MPI_TEST_ENVIRONMENT
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
    OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_plm_rsh_agent=false)
set(KILN_MPI_TEST_ENVIRONMENT ${KILN_MPI_TEST_ENVIRONMENT} PARENT_SCOPE)

if(TARGET kiln::mpi)
  kiln_add_test(mpi LINK kiln::mpi LAUNCHER ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4)
  set_tests_properties(mpi PROPERTIES ENVIRONMENT "${KILN_MPI_TEST_ENVIRONMENT}" TIMEOUT 600)
endif()

# It shares the examples' cache of kernels, and compiles nothing of the library again.
if(KILN_INSTALL AND TARGET kiln::cli)
  add_test(NAME package COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check ${PROJECT_BINARY_DIR}
           -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
  set_tests_properties(package PROPERTIES
    ENVIRONMENT "KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/examples/cache;${KILN_MPI_TEST_ENVIRONMENT}")
endif()
