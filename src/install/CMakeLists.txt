# The component `runtime` is libc3l and its modules, which is all that a binding needs.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/c3l)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pkgconfig_to_include
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

install(TARGETS c3l EXPORT c3lTargets
  LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
foreach(module c3l_cuda c3l_sparse c3l_cudss)
  if(TARGET ${module})
    install(TARGETS ${module} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT runtime)
  endif()
endforeach()
if(SKBUILD)
  return()
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/c3l TYPE INCLUDE)
install(EXPORT c3lTargets NAMESPACE c3l:: DESTINATION ${package_folder})
if(TARGET c3l_mpi)
  set_target_properties(c3l_mpi PROPERTIES EXPORT_NAME mpi INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS c3l_mpi EXPORT c3lMpiTargets)
  install(EXPORT c3lMpiTargets NAMESPACE c3l:: DESTINATION ${package_folder})
endif()
if(C3L_FORTRAN_SOURCES)
  install(DIRECTORY ${C3L_FORTRAN_SOURCES}/ DESTINATION ${CMAKE_INSTALL_DATADIR}/c3l/fortran)
  install(FILES ../fortran/c3lFortran.cmake DESTINATION ${package_folder})
endif()

configure_package_config_file(c3lConfig.cmake.in c3lConfig.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_DATADIR)
# Every release serves the programs of all earlier ones.
write_basic_package_version_file(c3lConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(c3l.pc.in c3l.pc @ONLY)
set(made ${CMAKE_CURRENT_BINARY_DIR})
install(FILES ${made}/c3lConfig.cmake ${made}/c3lConfigVersion.cmake DESTINATION ${package_folder})
install(FILES ${made}/c3l.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
              ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC PATTERN *.py EXCLUDE)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME commands)
foreach(program c3l_command c3l-bench c3l_mpi_command c3l_mat)
  if(TARGET ${program})
    set_target_properties(${program} PROPERTIES
      INSTALL_RPATH $ORIGIN/${bin_to_lib} INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS ${program} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endforeach()
if(TARGET c3l_command AND NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT c3l.1 command.md DEPENDS c3l_command manual_page.cmake
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:c3l_command> -DVERSION=${PROJECT_VERSION}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/manual_page.cmake)
  add_custom_target(c3l_manual_page ALL DEPENDS c3l.1)
  install(FILES ${made}/c3l.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The c3l project")
  set(CPACK_PACKAGE_DESCRIPTION "Capacity-constrained prediction, fleets and replay buffers.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS gnuplot-nox)
  # The dependencies are read from the files, and NVIDIA's libraries add none unless they come
  # from a package. A stub stands in for the driver.
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${made})
  if(TARGET c3l_cuda)
    file(CREATE_LINK ${CUDA_cuda_driver_LIBRARY} ${made}/libcuda.so.1 SYMBOLIC)
  endif()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libopenblas0-openmp)
  include(CPack)
endif()
