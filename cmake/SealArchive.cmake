# The build step of kiln_export_only_api() for a static library. Hidden visibility means nothing
# within one link, so the archive becomes a single object whose other symbols are all local.
function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

cmake_path(REPLACE_EXTENSION ARCHIVE .o OUTPUT_VARIABLE object)

# COMDAT groups are dissolved, or the host's linker would drop ours for its own of the same name.
run(${LINKER} -r --force-group-allocation -z noexecstack -o ${object}
    --whole-archive ${ARCHIVE} --no-whole-archive ${DEPENDENCIES})

# GCC gives the statics of inline functions a "unique" binding. Only once weak can they be local.
run(${NM} --portability --defined-only ${object})
string(REGEX MATCHALL "[^ \n]+ u " unique "${output}")
list(TRANSFORM unique REPLACE "(.*) u " "--weaken-symbol=\\1")
run(${OBJCOPY} ${unique} ${object})

list(TRANSFORM API PREPEND --keep-global-symbol=)
run(${OBJCOPY} --localize-hidden --wildcard ${API} ${object})

file(REMOVE ${ARCHIVE})
run(${AR} rcs ${ARCHIVE} ${object})
file(REMOVE ${object})
