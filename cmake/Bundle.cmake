# kiln_add_bundle(<target> FUNCTION <name> KERNELS <file>... ARCHS <arch>...)
#
# Precompiles kernel files at build time and embeds the bundle in <target>, whose sources can then
# include "<name>.hpp" and call `std::string_view <name>()`. Relative paths, those of the kernels'
# -I options too, start at the current source folder.
function(kiln_add_bundle target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FUNCTION" "KERNELS;ARCHS")
  if(NOT arg_FUNCTION OR NOT arg_KERNELS OR NOT arg_ARCHS OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: kiln_add_bundle(<target> FUNCTION <name> KERNELS <file>... ARCHS <arch>...)")
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}_bundles)
  set(stem ${folder}/${arg_FUNCTION})
  list(JOIN arg_ARCHS "," archs)

  # Only Kiln knows which headers the kernels include, so this runs on every build. It is quick
  # when nothing has changed, and then leaves the bundle untouched.
  add_custom_target(${target}_${arg_FUNCTION}_bundle
    COMMAND ${CMAKE_COMMAND} -E env KILN_CACHE_DIR=${folder}/cache
            $<TARGET_FILE:kiln::cli> precompile ${arg_KERNELS} --arch ${archs} --bundle ${stem}.kilnb
    BYPRODUCTS ${stem}.kilnb
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Precompiling ${arg_FUNCTION} for ${archs}"
    VERBATIM)
  add_dependencies(${target} ${target}_${arg_FUNCTION}_bundle)

  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/bundle.hpp.in ${stem}.hpp @ONLY)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/bundle.cpp.in ${stem}.cpp @ONLY)
  set_source_files_properties(${stem}.cpp TARGET_DIRECTORY ${target}
                              PROPERTIES OBJECT_DEPENDS ${stem}.kilnb)
  target_sources(${target} PRIVATE ${stem}.cpp)
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
