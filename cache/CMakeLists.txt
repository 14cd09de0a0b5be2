file(GLOB sources CONFIGURE_DEPENDS *.cpp *.hpp)

kiln_add_module(cache ${sources})
target_link_libraries(kiln_cache PRIVATE kiln_dep::xxhash PUBLIC Threads::Threads)
