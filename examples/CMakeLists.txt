# Each program is a test too: it fails if its result is wrong.
add_custom_target(examples)

function(kiln_add_example name)
  add_executable(example_${name} ${ARGN})
  kiln_configure_target(example_${name})
  target_link_libraries(example_${name} PRIVATE kiln::kiln)
  add_dependencies(examples example_${name})
  add_test(NAME example_${name} COMMAND example_${name})
  set_tests_properties(example_${name} PROPERTIES
                       ENVIRONMENT KILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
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
