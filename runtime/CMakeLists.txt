find_library(KILN_boost_context_LIBRARY libboost_context.a)
if(NOT KILN_boost_context_LIBRARY)
  message(FATAL_ERROR "libboost_context.a was not found. Install libboost-context-dev, or run scripts/setup.")
endif()
kiln_header_library(boost_context HEADER boost/context/detail/fcontext.hpp PACKAGE libboost-context-dev)
target_link_libraries(kiln_dep::boost_context INTERFACE ${KILN_boost_context_LIBRARY})

file(GLOB sources CONFIGURE_DEPENDS *.cpp cpu/*.cpp cuda/*.cpp)
file(GLOB_RECURSE shim_headers CONFIGURE_DEPENDS cpu/device/*)

kiln_add_module(runtime ${sources})
target_link_libraries(kiln_runtime PRIVATE
                      kiln_dep::boost_context kiln_dep::cuda Threads::Threads ${CMAKE_DL_LIBS})
kiln_embed(kiln_runtime FUNCTION kiln::runtime::cpu::shim_headers
           BASE ${CMAKE_CURRENT_SOURCE_DIR}/cpu/device FILES ${shim_headers}
           DIGEST_ALSO ${CMAKE_CURRENT_SOURCE_DIR}/cpu/host_compiler.cpp
                       ${CMAKE_CURRENT_SOURCE_DIR}/cpu/host_options.cpp)

# The last place where NVRTC is looked for at run time.
cmake_path(GET KILN_cuda_INCLUDE_DIR PARENT_PATH toolkit)
if(SKBUILD)
  # pip deletes its build environment, and anyone could then put a library at that path.
  set(toolkit /usr/local/cuda)
endif()
set_source_files_properties(cuda/nvrtc_search.cpp PROPERTIES
                            COMPILE_DEFINITIONS KILN_BUILD_TOOLKIT="${toolkit}")
