# kiln_embed(<target> FUNCTION <name> BASE <folder> FILES <file>... [DIGEST_ALSO <file>...])
#
# Compiles text files into <target> and defines `const kiln::EmbeddedFiles& <name>()`, which lists
# them by their paths below BASE. Its digest covers FILES and DIGEST_ALSO.
function(kiln_embed target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FUNCTION;BASE" "FILES;DIGEST_ALSO")
  string(MAKE_C_IDENTIFIER ${arg_FUNCTION} stem)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cpp)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WriteEmbedded.cmake)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DFUNCTION=${arg_FUNCTION} -DBASE=${arg_BASE}
            "-DFILES=${arg_FILES}" "-DDIGEST_ALSO=${arg_DIGEST_ALSO}" -P ${script}
    DEPENDS ${arg_FILES} ${arg_DIGEST_ALSO} ${script}
    COMMENT "Embedding files for ${arg_FUNCTION}"
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()
