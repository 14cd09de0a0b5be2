# find_package(kiln [COMPONENTS cli]) defines kiln::kiln, kiln::cli and kiln_add_bundle().
include(${CMAKE_CURRENT_LIST_DIR}/kiln-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake)

foreach(kiln_component IN LISTS kiln_FIND_COMPONENTS)
  if(TARGET kiln::${kiln_component})
    set(kiln_${kiln_component}_FOUND TRUE)
  elseif(kiln_FIND_REQUIRED_${kiln_component})
    set(kiln_FOUND FALSE)
    set(kiln_NOT_FOUND_MESSAGE "Kiln's component '${kiln_component}' is not available.")
  endif()
endforeach()
