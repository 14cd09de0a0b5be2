file(GLOB sources CONFIGURE_DEPENDS *.cpp *.hpp)

add_library(kiln ${sources})
add_library(kiln::kiln ALIAS kiln)
kiln_configure_target(kiln)
target_include_directories(kiln PUBLIC include ${PROJECT_SOURCE_DIR}/core/include)
target_link_libraries(kiln PRIVATE kiln_core kiln_codegen kiln_cache kiln_runtime
                                   kiln_dep::fmt kiln_dep::spdlog kiln_dep::xxhash kiln_dep::json)
