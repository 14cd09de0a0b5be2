find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 3.1 CONFIG HINTS ${nanobind_hint})
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "The Python module needs nanobind: ${Python_EXECUTABLE} -m pip install nanobind")
endif()

nanobind_add_module(kiln_python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN kiln
  array.cpp convert.cpp creation.cpp errors.cpp export.cpp foreign.cpp function_call.cpp
  functions.cpp indexing.cpp inspection.cpp kernels.cpp module.cpp numerics.cpp numpy.cpp
  operators.cpp raw.cpp session.cpp streams.cpp)
kiln_configure_target(kiln_python)
target_compile_definitions(kiln_python PRIVATE KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln_python PRIVATE kiln)

# The build folder holds a whole package, which PYTHONPATH=<build>/python imports.
set(package_dir ${PROJECT_BINARY_DIR}/python/kiln)
set_target_properties(kiln_python PROPERTIES
  OUTPUT_NAME _kiln LIBRARY_OUTPUT_DIRECTORY ${package_dir} INSTALL_RPATH $ORIGIN)
file(GLOB package_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/kiln
     kiln/*.py kiln/*.pyi kiln/py.typed)
foreach(file IN LISTS package_files)
  configure_file(kiln/${file} ${package_dir}/${file} COPYONLY)
endforeach()

if(SKBUILD)
  install(TARGETS kiln_python LIBRARY DESTINATION kiln COMPONENT python)
endif()
