# kiln_export_only_api(<target>) leaves visible only what is both marked KILN_API and named for Kiln.
# So the copies of fmt, spdlog and Boost.Context inside can neither replace a host's nor be replaced.
function(kiln_export_only_api target)
  set(api kiln_* _ZN4kiln* _ZNK4kiln* _ZN[RO]4kiln* _ZNK[RO]4kiln* _ZT[ISV]N4kiln*)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "SHARED_LIBRARY")
    set(script ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
    file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${api}; local: *; };\n")
    target_link_options(${target} PRIVATE LINKER:--version-script=${script})
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
  else()
    add_custom_command(TARGET ${target} POST_BUILD
      COMMAND ${CMAKE_COMMAND} -DARCHIVE=$<TARGET_FILE:${target}> "-DAPI=${api}"
              -DDEPENDENCIES=${KILN_boost_context_LIBRARY} -DLINKER=${CMAKE_LINKER} -DNM=${CMAKE_NM}
              -DOBJCOPY=${CMAKE_OBJCOPY} -DAR=${CMAKE_AR}
              -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/SealArchive.cmake
      VERBATIM)
  endif()
endfunction()
