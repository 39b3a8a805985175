include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS binlane binlane_shared binlane_static)
install(DIRECTORY include/binlane TYPE INCLUDE)

if(TARGET manual)
  install(FILES ${MANUAL_FOLDER}/binlane.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${MANUAL_FOLDER}/binlane.bash RENAME binlane
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES ${MANUAL_FOLDER}/_binlane DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endif()

set(PACKAGE_FOLDER ${CMAKE_INSTALL_LIBDIR}/cmake/binlane)
configure_package_config_file(
  cmake/binlane-config.cmake.in binlane-config.cmake
  INSTALL_DESTINATION ${PACKAGE_FOLDER}
  PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(binlane-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/binlane-config.cmake
              ${PROJECT_BINARY_DIR}/binlane-config-version.cmake
        DESTINATION ${PACKAGE_FOLDER})

# The prefix is filled in last, since `cmake --install --prefix` can still change it.
foreach(folder LIBDIR INCLUDEDIR)
  set(PC_${folder} ${CMAKE_INSTALL_${folder}})
  if(NOT IS_ABSOLUTE ${PC_${folder}})
    set(PC_${folder} "\${prefix}/${PC_${folder}}")
  endif()
endforeach()
list(JOIN BINLANE_REQUIRES " " PC_REQUIRES)
string(CONCAT PC_PREFIX "@" CMAKE_INSTALL_PREFIX "@")
configure_file(cmake/binlane.pc.in binlane.pc.in @ONLY)
install(CODE "configure_file(\"${PROJECT_BINARY_DIR}/binlane.pc.in\"
                             \"${PROJECT_BINARY_DIR}/binlane.pc\" @ONLY)")
install(FILES ${PROJECT_BINARY_DIR}/binlane.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
