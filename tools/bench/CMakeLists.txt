file(GLOB sources CONFIGURE_DEPENDS *.cpp)
kiln_add_tool(kiln_bench ${sources})
target_link_libraries(kiln_bench PRIVATE kiln::kiln kiln_dep::cli11 kiln_dep::cuda kiln_dep::json)
