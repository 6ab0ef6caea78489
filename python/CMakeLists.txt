# What pip builds (see pyproject.toml): the shared library and the extension module, to lie
# inside the package.
cmake_minimum_required(VERSION 3.22)
project(warpkit_wheel LANGUAGES C CXX)

# Says all that is missing at once, since pip shows only the end of a failed build.
set(missing "")
set(have_archives ON)
foreach(need fast_float/fast_float.h::libfast-float-dev libiberty/demangle.h:iberty:libiberty-dev
             ini.h:inih:libinih-dev jansson.h:jansson:libjansson-dev lz4.h:lz4:liblz4-dev
             png.h:png:libpng-dev utf8proc.h:utf8proc:libutf8proc-dev
             zstd.h:zstd:libzstd-dev zlib.h:z:zlib1g-dev CL/cl.h::opencl-c-headers)
  string(REGEX MATCH "(.*):(.*):(.*)" need ${need})
  find_path(header_${CMAKE_MATCH_3} ${CMAKE_MATCH_1})
  if(NOT header_${CMAKE_MATCH_3})
    string(APPEND missing " ${CMAKE_MATCH_3}")
  elseif(CMAKE_MATCH_2)
    find_library(archive_${CMAKE_MATCH_2} lib${CMAKE_MATCH_2}.a)
    if(NOT archive_${CMAKE_MATCH_2})
      set(have_archives OFF)
    endif()
  endif()
endforeach()
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
if(NOT Python_Development.Module_FOUND)
  string(APPEND missing " python3-dev")
endif()
if(missing)
  message(FATAL_ERROR "warpkit needs libraries that this machine lacks. On Debian or Ubuntu:\n"
                      "  apt-get install${missing}\n"
                      "Elsewhere, install their like, or use a wheel built on another machine.")
endif()

option(WARPKIT_SELF_CONTAINED "Link in all but libc and OpenMP" ${have_archives})
set(WARPKIT_PYTHON_MODULE ON CACHE BOOL "" FORCE)
add_subdirectory(.. library EXCLUDE_FROM_ALL)
add_custom_target(package_library ALL DEPENDS warpkit_python)

# A wheel holds no symbolic links, so there is one file, without a version in its name.
set_property(TARGET warpkit_shared PROPERTY VERSION)
set_property(TARGET warpkit_shared PROPERTY SOVERSION)
set_property(TARGET warpkit_shared PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS warpkit_shared warpkit_python DESTINATION warpkit COMPONENT warpkit)

# Loaded only on a machine that has no OpenMP runtime of its own.
if(WARPKIT_SELF_CONTAINED AND OpenMP_gomp_LIBRARY)
  file(REAL_PATH ${OpenMP_gomp_LIBRARY} gomp)
  install(FILES ${gomp} RENAME libgomp.so.1 DESTINATION warpkit COMPONENT warpkit)
endif()

set(CMAKE_INSTALL_DOCDIR warpkit)
get_directory_property(WARPKIT_HAVE_CUDA DIRECTORY .. DEFINITION WARPKIT_HAVE_CUDA)
if(WARPKIT_HAVE_CUDA)
  get_directory_property(CUDAToolkit_BIN_DIR DIRECTORY .. DEFINITION CUDAToolkit_BIN_DIR)
  get_directory_property(CUDAToolkit_INCLUDE_DIRS DIRECTORY .. DEFINITION CUDAToolkit_INCLUDE_DIRS)
endif()
include(../packaging/notices.cmake)
