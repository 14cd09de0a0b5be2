# Settings shared by every target that the project builds.
function(kiln_configure_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow
                         $<$<COMPILE_LANGUAGE:CXX>:-Wno-missing-field-initializers>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    # False alarms inside fmt 9.
    target_compile_options(${target} PRIVATE -Wno-array-bounds -Wno-stringop-overflow)
  endif()
  set_target_properties(${target} PROPERTIES
    COMPILE_WARNING_AS_ERROR ${KILN_WARNINGS_AS_ERRORS}
    INTERPROCEDURAL_OPTIMIZATION OFF # The static library is sealed as machine code.
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
  if(CMAKE_CXX_FLAGS MATCHES -flto)
    target_compile_options(${target} PRIVATE -fno-lto)
  endif()
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
endfunction()

# kiln_add_module(<name> <source>...) defines kiln_<name>. Modules are object libraries, which the
# engine joins into the one library that users link.
function(kiln_add_module name)
  add_library(kiln_${name} OBJECT ${ARGN})
  kiln_configure_target(kiln_${name})
  target_link_libraries(kiln_${name} PRIVATE kiln_dep::fmt)
  if(NOT name STREQUAL "core")
    target_link_libraries(kiln_${name} PUBLIC kiln_core)
  endif()
endfunction()
