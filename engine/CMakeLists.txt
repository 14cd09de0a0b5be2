file(GLOB sources CONFIGURE_DEPENDS *.cpp *.hpp c_api/*.cpp c_api/*.hpp fusion/*.cpp fusion/*.hpp)

add_library(kiln ${sources})
add_library(kiln::kiln ALIAS kiln)
kiln_configure_target(kiln)
target_include_directories(kiln PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                       $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core/include>)
set(parts kiln_core kiln_codegen kiln_cache kiln_runtime
          kiln_dep::fmt kiln_dep::spdlog kiln_dep::xxhash kiln_dep::json kiln_dep::nvtx)
target_link_libraries(kiln PRIVATE "$<BUILD_INTERFACE:${parts}>")

set_target_properties(kiln PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
kiln_export_only_api(kiln)
if(NOT BUILD_SHARED_LIBS)
  target_link_libraries(kiln INTERFACE $<$<NOT:$<LINK_LANGUAGE:CXX>>:stdc++> ${KILN_SYSTEM_LIBRARIES})
endif()

if(KILN_WITH_MPI AND MPI_CXX_FOUND)
  add_library(kiln_mpi INTERFACE)
  add_library(kiln::mpi ALIAS kiln_mpi)
  target_link_libraries(kiln_mpi INTERFACE kiln MPI::MPI_CXX)
endif()
