# libwarpkit.so and libwarpkit.a, from one set of objects that each subject's folder adds to.
add_library(warpkit_objects OBJECT)
add_library(warpkit_shared SHARED $<TARGET_OBJECTS:warpkit_objects>)
add_library(warpkit_static STATIC $<TARGET_OBJECTS:warpkit_objects>)
target_link_libraries(warpkit_objects PRIVATE warpkit_flags)

foreach(library warpkit_shared warpkit_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME warpkit LINKER_LANGUAGE CXX)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:warpkit_flags>)
endforeach()

set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(warpkit_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})
target_link_options(warpkit_shared PRIVATE LINKER:--version-script=${exports})
# See src/core/gomp.c. The static library here is the plain archive, which only the project links.
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  set(warpkit_wrap_regions --wrap=GOMP_parallel)
  target_link_options(warpkit_shared PRIVATE LINKER:${warpkit_wrap_regions})
  target_link_options(warpkit_static INTERFACE LINKER:${warpkit_wrap_regions}
                      LINKER:--undefined=__wrap_GOMP_parallel)
endif()
add_library(warpkit::warpkit ALIAS warpkit_shared)

foreach(library warpkit_objects warpkit_shared warpkit_static)
  target_link_libraries(${library} PRIVATE ${warpkit_dependencies})
endforeach()
target_include_directories(warpkit_objects SYSTEM PRIVATE ${warpkit_dependency_headers})
warpkit_self_contain(warpkit_shared)

# warpkit_sources(FILE... [CUDA FILE...]): the files after CUDA are built only where there is nvcc.
function(warpkit_sources)
  cmake_parse_arguments(PARSE_ARGV 0 only "" "" CUDA)
  target_sources(warpkit_objects PRIVATE ${only_UNPARSED_ARGUMENTS})
  if(WARPKIT_HAVE_CUDA AND only_CUDA)
    target_sources(warpkit_objects PRIVATE ${only_CUDA})
  endif()
endfunction()

# warpkit_opencl_kernels(FILE.cl...): each becomes the text wki_FILE_cl, which is built at run time.
function(warpkit_opencl_kernels)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed_opencl.cmake)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  set(texts)
  foreach(file ${ARGN})
    cmake_path(GET file STEM name)
    set(text ${PROJECT_BINARY_DIR}/generated/${name}_cl.c)
    add_custom_command(OUTPUT ${text} DEPENDS ${script} ${file} DEPFILE ${text}.d
      COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DSOURCE=${folder}/${file}
              -DOUTPUT=${text} -P ${script})
    list(APPEND texts ${text})
  endforeach()
  add_custom_target(warpkit_${folder}_kernels DEPENDS ${texts})
  add_dependencies(warpkit_objects warpkit_${folder}_kernels)
  target_sources(warpkit_objects PRIVATE ${texts})
endfunction()
