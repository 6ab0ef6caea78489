# find_package(warpkit) gives warpkit::warpkit and warpkit::static.
# With COMPONENTS mpi it also gives warpkit::mpi and warpkit::mpi_static, which hold all of warpkit.
include("${CMAKE_CURRENT_LIST_DIR}/warpkit-targets.cmake")

if("mpi" IN_LIST warpkit_FIND_COMPONENTS AND
   EXISTS "${CMAKE_CURRENT_LIST_DIR}/warpkit-mpi-targets.cmake")
  find_package(MPI QUIET COMPONENTS C)
  if(MPI_C_FOUND)
    include("${CMAKE_CURRENT_LIST_DIR}/warpkit-mpi-targets.cmake")
    set(warpkit_mpi_FOUND TRUE)
  endif()
endif()

foreach(warpkit_component IN LISTS warpkit_FIND_COMPONENTS)
  if(warpkit_FIND_REQUIRED_${warpkit_component} AND NOT warpkit_${warpkit_component}_FOUND)
    set(warpkit_FOUND FALSE)
    string(CONCAT warpkit_NOT_FOUND_MESSAGE "The component ${warpkit_component} is not available. "
           "The only one is mpi, which needs MPI for C, and libwarpkit_mpi beside libwarpkit.")
  endif()
endforeach()
