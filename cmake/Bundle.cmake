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

  # The names go into a script, since a build tool would hand the `$(x)` in one to the shell.
  set(command "precompile --arch [==[${archs}]==] --bundle [==[${stem}.kilnb]==] --")
  foreach(file IN LISTS arg_KERNELS)
    string(APPEND command " [==[${file}]==]")
  endforeach()
  file(GENERATE OUTPUT ${stem}-$<CONFIG>.cmake CONTENT "
    set(ENV{KILN_CACHE_DIR} [==[${folder}/cache]==])
    execute_process(COMMAND [==[$<TARGET_FILE:kiln::cli>]==] ${command}
                    WORKING_DIRECTORY [==[${CMAKE_CURRENT_SOURCE_DIR}]==] COMMAND_ERROR_IS_FATAL ANY)")

  # Only Kiln knows which headers the kernels include, so this runs on every build. It is quick
  # when nothing has changed, and then leaves the bundle untouched.
  add_custom_target(${target}_${arg_FUNCTION}_bundle
    COMMAND ${CMAKE_COMMAND} -P ${stem}-$<CONFIG>.cmake
    BYPRODUCTS ${stem}.kilnb
    COMMENT "Precompiling ${arg_FUNCTION} for ${archs}"
    VERBATIM)
  add_dependencies(${target}_${arg_FUNCTION}_bundle kiln::cli)
  add_dependencies(${target} ${target}_${arg_FUNCTION}_bundle)

  string(REGEX REPLACE "[\"\\]" "\\\\\\0" escaped_stem "${stem}")
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/bundle.hpp.in ${stem}.hpp @ONLY)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/bundle.cpp.in ${stem}.cpp @ONLY)
  set_source_files_properties(${stem}.cpp TARGET_DIRECTORY ${target}
                              PROPERTIES OBJECT_DEPENDS ${stem}.kilnb)
  target_sources(${target} PRIVATE ${stem}.cpp)
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
