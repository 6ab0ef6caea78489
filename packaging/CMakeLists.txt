# What cmake --install and CPack deliver: the component "warpkit", and "mpi" where that is built.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/warpkit)
add_custom_target(installable)

# pkg-config's files find the prefix from their own place, so that the tree can be moved.
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_to_prefix "${pc_to_prefix}")
file(RELATIVE_PATH prefix_to_lib ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH prefix_to_include ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM warpkit_left_to_link REPLACE "^[^/].*" "-l\\0" OUTPUT_VARIABLE static_needs)
list(JOIN static_needs " " static_needs)

# install_libraries(COMPONENT NAME SHARED STATIC DESCRIPTION)
function(install_libraries component name shared static description)
  set_target_properties(${shared} PROPERTIES EXPORT_NAME ${component})
  set_target_properties(${static} PROPERTIES EXCLUDE_FROM_ALL OFF)
  set_target_properties(${shared} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ${keep_link_path})
  add_dependencies(installable ${shared} ${static})
  install(TARGETS ${shared} ${static} EXPORT ${name}-targets COMPONENT ${component}
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${name}-targets NAMESPACE warpkit:: DESTINATION ${cmake_folder}
          COMPONENT ${component})

  get_target_property(file_name ${shared} OUTPUT_NAME)
  set(libraries -l${file_name})
  configure_file(warpkit.pc.in ${name}.pc @ONLY)
  set(libraries "-l:lib${file_name}.a ${static_needs}")
  string(APPEND description ", linked statically")
  configure_file(warpkit.pc.in ${name}-static.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc ${CMAKE_CURRENT_BINARY_DIR}/${name}-static.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT ${component})
endfunction()

function(install_command component name)
  if(NOT TARGET ${name})
    return()
  endif()
  set(manual ${PROJECT_BINARY_DIR}/manual)
  set(data ${CMAKE_INSTALL_DATAROOTDIR})
  set_target_properties(${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ${keep_link_path})
  add_dependencies(installable ${name} ${name}_manual)
  install(TARGETS ${name} COMPONENT ${component})
  install(FILES ${manual}/${name}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT ${component})
  install(FILES ${manual}/${name}.bash RENAME ${name}
          DESTINATION ${data}/bash-completion/completions COMPONENT ${component})
  install(FILES ${manual}/${name}.zsh RENAME _${name}
          DESTINATION ${data}/zsh/site-functions COMPONENT ${component})
  install(FILES ${manual}/${name}.fish
          DESTINATION ${data}/fish/vendor_completions.d COMPONENT ${component})
endfunction()

# An MPI or OpenMP outside the system's folders is found again, except by what leaves this machine.
set(keep_link_path ON)
if(WARPKIT_SELF_CONTAINED)
  set(keep_link_path OFF)
endif()

set(summary "GPU algorithms for C, with the same answers on the CPU")
install_libraries(warpkit warpkit warpkit_shared warpkit_sealed_static "${summary}")
install_command(warpkit warpkit)
install(DIRECTORY ../include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT warpkit
        PATTERN warpkit_mpi.h EXCLUDE)
install(FILES ../README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT warpkit)
install(DIRECTORY ../docs ../examples DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT warpkit
        PATTERN CMakeLists.txt EXCLUDE)

write_basic_package_version_file(warpkit-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES warpkit-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/warpkit-config-version.cmake
        DESTINATION ${cmake_folder} COMPONENT warpkit)

if(WARPKIT_HAVE_MPI)
  install_libraries(mpi warpkit-mpi warpkit_mpi_shared warpkit_sealed_mpi_static
                    "warpkit with sort and flow over MPI ranks, for mpicc")
  install_command(mpi warpkit-mpi)
  install(FILES ../include/warpkit_mpi.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT mpi)
endif()

include(notices.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cpack.cmake)
endif()
