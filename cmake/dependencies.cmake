# What the library's code uses. Sets:
#   warpkit_dependencies        all of it, to link
#   warpkit_dependency_headers  its include folders
#   warpkit_merged              the archives that go into the installed static libraries
#   warpkit_left_to_link        what the users of those must still link, by name or by path
set(warpkit_dependency_headers "")
set(warpkit_left_to_link "")

# Adds a library to warpkit_left_to_link: by name if the linker would find it so.
macro(warpkit_leave_to_link name path)
  cmake_path(SET folder "${path}")
  cmake_path(GET folder PARENT_PATH folder)
  if(folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    list(APPEND warpkit_left_to_link ${name})
  else()
    list(APPEND warpkit_left_to_link ${path})
  endif()
endmacro()

# warpkit_depend(NAME HEADER MERGE): libNAME, as an archive and merged if MERGE is true.
macro(warpkit_depend name header merge)
  find_path(WARPKIT_HEADERS_${name} ${header} REQUIRED)
  list(APPEND warpkit_dependency_headers ${WARPKIT_HEADERS_${name}})
  if(${merge})
    find_library(WARPKIT_ARCHIVE_${name} lib${name}.a REQUIRED)
    list(APPEND warpkit_dependencies ${WARPKIT_ARCHIVE_${name}})
    list(APPEND warpkit_merged ${WARPKIT_ARCHIVE_${name}})
  else()
    find_library(WARPKIT_LIBRARY_${name} ${name} REQUIRED)
    list(APPEND warpkit_dependencies ${WARPKIT_LIBRARY_${name}})
    warpkit_leave_to_link(${name} ${WARPKIT_LIBRARY_${name}})
  endif()
endmacro()

set(warpkit_dependencies "")
set(warpkit_merged "")
warpkit_depend(iberty libiberty/demangle.h TRUE)
warpkit_depend(png png.h WARPKIT_SELF_CONTAINED)
warpkit_depend(inih ini.h WARPKIT_SELF_CONTAINED)
warpkit_depend(jansson jansson.h WARPKIT_SELF_CONTAINED)
warpkit_depend(utf8proc utf8proc.h WARPKIT_SELF_CONTAINED)
warpkit_depend(lz4 lz4.h WARPKIT_SELF_CONTAINED)
warpkit_depend(zstd zstd.h WARPKIT_SELF_CONTAINED)
warpkit_depend(z zlib.h WARPKIT_SELF_CONTAINED)
find_path(WARPKIT_HEADERS_fast_float fast_float/fast_float.h REQUIRED)
find_path(WARPKIT_HEADERS_opencl CL/cl.h REQUIRED)
list(APPEND warpkit_dependency_headers ${WARPKIT_HEADERS_fast_float} ${WARPKIT_HEADERS_opencl})

list(APPEND warpkit_dependencies OpenMP::OpenMP_C Threads::Threads ${CMAKE_DL_LIBS} m)
if(WARPKIT_HAVE_CUDA)
  list(APPEND warpkit_dependencies CUDA::cudart_static)
  list(APPEND warpkit_merged $<TARGET_FILE:CUDA::cudart_static>)
endif()

if(WARPKIT_SELF_CONTAINED)
  find_library(WARPKIT_ARCHIVE_stdcxx libstdc++.a HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES}
               REQUIRED)
  add_library(warpkit_streams OBJECT ${PROJECT_SOURCE_DIR}/packaging/streams.c)
  target_link_libraries(warpkit_streams PRIVATE warpkit_flags)
  set(warpkit_wrap_streams --wrap=stdin --wrap=stderr)
  list(APPEND warpkit_merged ${WARPKIT_ARCHIVE_stdcxx} $<TARGET_OBJECTS:warpkit_streams>)
else()
  list(APPEND warpkit_left_to_link stdc++)
endif()
foreach(name ${OpenMP_C_LIB_NAMES})
  warpkit_leave_to_link(${name} ${OpenMP_${name}_LIBRARY})
endforeach()
list(APPEND warpkit_left_to_link pthread ${CMAKE_DL_LIBS} rt m)
list(REMOVE_DUPLICATES warpkit_left_to_link)

# What a shared library needs in order to take those archives in.
function(warpkit_self_contain library)
  if(WARPKIT_SELF_CONTAINED)
    list(TRANSFORM warpkit_wrap_streams PREPEND LINKER: OUTPUT_VARIABLE wrap)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:warpkit_streams>)
    target_link_options(${library} PRIVATE ${wrap} -static-libstdc++)
  endif()
endfunction()
