# Each program is a test too: it fails if its result is wrong. This folder also builds by itself,
# against an installed Kiln.
cmake_minimum_required(VERSION 3.25)
if(NOT TARGET kiln::kiln)
  project(kiln_examples LANGUAGES CXX)
  find_package(kiln REQUIRED OPTIONAL_COMPONENTS cli mpi)
  enable_testing()
endif()

add_custom_target(examples)

# kiln_add_example(<name> <source>... [LAUNCHER <command>...])
function(kiln_add_example name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LAUNCHER")
  add_executable(example_${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(example_${name} PRIVATE kiln::kiln)
  add_dependencies(examples example_${name})
  add_test(NAME example_${name} COMMAND ${arg_LAUNCHER} $<TARGET_FILE:example_${name}>)
  if(COMMAND kiln_configure_target) # As a part of Kiln's own build.
    kiln_configure_target(example_${name})
    set_tests_properties(example_${name} PROPERTIES ENVIRONMENT
                         "KILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache;${KILN_MPI_TEST_ENVIRONMENT}")
  endif()
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  kiln_add_example(${name} ${source})
endforeach()

if(TARGET kiln::cli)
  kiln_add_example(bundled bundled/main.cpp)
  kiln_add_bundle(example_bundled FUNCTION bundled_kernels KERNELS bundled/kernels.json
                  ARCHS sm_75 sm_90 cpu)
endif()

enable_language(C)
kiln_add_example(from_c c/from_c.c)
set_target_properties(example_from_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  kiln_add_example(from_fortran fortran/kiln.f90 fortran/from_fortran.f90)
endif()

if(TARGET kiln::mpi)
  kiln_add_example(sharded_mean mpi/sharded_mean.cpp
                   LAUNCHER ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4)
  target_link_libraries(example_sharded_mean PRIVATE kiln::mpi)
endif()

find_package(CUDAToolkit QUIET)
if(TARGET CUDA::cublas AND TARGET CUDA::cudart)
  kiln_add_example(cublas cublas/main.cpp)
  target_link_libraries(example_cublas PRIVATE CUDA::cublas CUDA::cudart)
  set_tests_properties(example_cublas PROPERTIES SKIP_RETURN_CODE 77)
endif()
