add_executable(warpkit-mpi ranks.c ../common.c ../data.c ../flow.c ../help.c ../main.c
  ../hints.c ../json_data.c ../messages.c ../options.c ../results.c ../sort.c)
target_link_libraries(warpkit-mpi PRIVATE warpkit_mpi_static warpkit_flags ${JANSSON_LIBRARY}
  ${PNG_ARCHIVE} ${INIH_ARCHIVE} ${UTF8PROC_ARCHIVE})
target_link_options(warpkit-mpi PRIVATE LINKER:--as-needed)
if(GOMP_ARCHIVE AND gomp IN_LIST OpenMP_C_LIB_NAMES)
  target_link_libraries(warpkit-mpi PRIVATE ${GOMP_ARCHIVE})
endif()
set_target_properties(warpkit-mpi PROPERTIES
  LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
