add_library(warpkit_mpi_objects OBJECT
  fields.c file.c flow.c group.c halo.c job.c job_files.c node.c partition.c pieces.c rounds.c
  seams.c sort.c sort_buckets.c sort_files.c sort_runs.c opencl/relay.c)
target_link_libraries(warpkit_mpi_objects PRIVATE warpkit_flags MPI::MPI_C)
if(WARPKIT_HAVE_CUDA)
  target_sources(warpkit_mpi_objects PRIVATE cuda/relay.c)
  target_link_libraries(warpkit_mpi_objects PRIVATE CUDA::cudart_static)
endif()

add_library(warpkit_mpi_static STATIC $<TARGET_OBJECTS:warpkit_mpi_objects>)
target_link_libraries(warpkit_mpi_static PUBLIC warpkit_static MPI::MPI_C)

# libwarpkit.so hides the inner functions that this code calls, so the shared library holds all of
# warpkit, and comes first when both are linked.
add_library(warpkit_mpi_shared SHARED $<TARGET_OBJECTS:warpkit_mpi_objects>)
target_include_directories(warpkit_mpi_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(warpkit_mpi_shared PUBLIC MPI::MPI_C PRIVATE
  -Wl,--whole-archive $<TARGET_FILE:warpkit_static> -Wl,--no-whole-archive warpkit_static)
target_link_options(warpkit_mpi_shared PRIVATE LINKER:--version-script=${exports})
set_target_properties(warpkit_mpi_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${exports})

set_target_properties(warpkit_mpi_shared warpkit_mpi_static PROPERTIES
  OUTPUT_NAME warpkit_mpi LINKER_LANGUAGE CXX
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
