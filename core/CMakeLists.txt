kiln_add_module(core dims.cpp dtype.cpp error.cpp half.cpp scalar.cpp slice.cpp)
target_include_directories(kiln_core PUBLIC include)
