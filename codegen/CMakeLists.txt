file(GLOB sources CONFIGURE_DEPENDS *.cpp *.hpp)
file(GLOB_RECURSE device_headers CONFIGURE_DEPENDS device/*)

kiln_add_module(codegen ${sources})
kiln_embed(kiln_codegen FUNCTION kiln::codegen::device_headers
           BASE ${CMAKE_CURRENT_SOURCE_DIR}/device FILES ${device_headers} DIGEST_ALSO ${sources})
