# Third-party code is compiled in, so that Kiln's binaries need only the C and C++ runtimes.

# kiln_header_library(<name> HEADER <file> PACKAGE <apt package> [DEFINES ...] [HINTS ...])
# defines the target kiln_dep::<name>. The packages' own CMake targets would link shared libraries.
function(kiln_header_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "HEADER;PACKAGE" "DEFINES;HINTS")
  find_path(KILN_${name}_INCLUDE_DIR ${arg_HEADER} HINTS ${arg_HINTS} PATH_SUFFIXES include)
  if(NOT KILN_${name}_INCLUDE_DIR)
    message(FATAL_ERROR "<${arg_HEADER}> was not found. Install ${arg_PACKAGE}, or run scripts/setup.")
  endif()
  add_library(kiln_dep::${name} INTERFACE IMPORTED)
  target_include_directories(kiln_dep::${name} INTERFACE ${KILN_${name}_INCLUDE_DIR})
  target_compile_definitions(kiln_dep::${name} INTERFACE ${arg_DEFINES})
endfunction()

kiln_header_library(fmt HEADER fmt/format.h PACKAGE libfmt-dev DEFINES FMT_HEADER_ONLY)
kiln_header_library(spdlog HEADER spdlog/spdlog.h PACKAGE libspdlog-dev DEFINES SPDLOG_FMT_EXTERNAL)
kiln_header_library(json HEADER nlohmann/json.hpp PACKAGE nlohmann-json3-dev)
kiln_header_library(xxhash HEADER xxhash.h PACKAGE libxxhash-dev DEFINES XXH_INLINE_ALL)
# On a machine that has no toolkit, scripts/setup fills .deps/cuda and pip its build environment.
list(TRANSFORM CMAKE_PREFIX_PATH APPEND /nvidia/cu13 OUTPUT_VARIABLE cuda_wheels)
kiln_header_library(cuda HEADER cudaTypedefs.h PACKAGE "the CUDA toolkit"
                    HINTS ${CUDAToolkit_ROOT} ${PROJECT_SOURCE_DIR}/.deps/cuda/nvidia/cu13 ${cuda_wheels}
                          ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda)
kiln_header_library(nvtx HEADER nvtx3/nvToolsExt.h PACKAGE "the CUDA toolkit's NVTX"
                    HINTS ${KILN_cuda_INCLUDE_DIR})

find_package(Threads REQUIRED)

# What a program links beside the static library and the C++ runtime.
set(KILN_SYSTEM_LIBRARIES m pthread ${CMAKE_DL_LIBS})

if(KILN_WITH_MPI)
  set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Leave out the C++ bindings that MPI 3 removed")
  find_package(MPI COMPONENTS CXX)
endif()
