file(GLOB sources CONFIGURE_DEPENDS *.cpp *.hpp)
file(GLOB_RECURSE device_headers CONFIGURE_DEPENDS device/*)

kiln_add_module(codegen ${sources})
# The digest is in every cache key, so it also covers the code that decides what NVRTC makes.
list(APPEND sources ${PROJECT_SOURCE_DIR}/runtime/cuda/nvrtc_compiler.cpp
                    ${PROJECT_SOURCE_DIR}/runtime/cuda/negation_guard.cpp
                    ${PROJECT_SOURCE_DIR}/runtime/cuda/ptx.cpp)
kiln_embed(kiln_codegen FUNCTION kiln::codegen::device_headers
           BASE ${CMAKE_CURRENT_SOURCE_DIR}/device FILES ${device_headers} DIGEST_ALSO ${sources})
