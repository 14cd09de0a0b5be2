# What `cmake --install` and CPack give. No installed file names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kiln)
set(staging ${PROJECT_BINARY_DIR}/package)

install(TARGETS kiln EXPORT kiln INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY core/include/ engine/include/ TYPE INCLUDE)
install(DIRECTORY docs/ TYPE DOC)

if(TARGET kiln_cli)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(kiln_cli PROPERTIES EXPORT_NAME cli)
  if(BUILD_SHARED_LIBS)
    set_target_properties(kiln_cli PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
  endif()
  install(TARGETS kiln_cli EXPORT kiln)
endif()

install(EXPORT kiln NAMESPACE kiln:: FILE kiln-targets.cmake DESTINATION ${config_dir})
write_basic_package_version_file(${staging}/kiln-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/kiln-config.cmake ${staging}/kiln-config-version.cmake
              cmake/Bundle.cmake cmake/bundle.cpp.in cmake/bundle.hpp.in
        DESTINATION ${config_dir})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(NOT BUILD_SHARED_LIBS)
  list(JOIN KILN_SYSTEM_LIBRARIES " -l" system_libraries)
  string(PREPEND system_libraries " -lstdc++ -l")
endif()
configure_file(cmake/kiln.pc.in ${staging}/kiln.pc @ONLY)
install(FILES ${staging}/kiln.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
  set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  include(CPack)
endif()
