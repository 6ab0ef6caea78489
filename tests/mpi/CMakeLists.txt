add_executable(test_mpi_flow flow.c groups.c)
add_executable(test_mpi_sort sort.c groups.c ../sort/reference.c)
foreach(program test_mpi_flow test_mpi_sort)
  target_link_libraries(${program} PRIVATE warpkit_mpi_static flow_cases)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()

warpkit_command_test(mpi SCRIPT test_ranks.py DEVICES cpu gpu opencl)
set_property(TEST command_mpi.cpu command_mpi.gpu command_mpi.opencl APPEND PROPERTY ENVIRONMENT
  MPIEXEC=${MPIEXEC_EXECUTABLE})
warpkit_command_test(mpi_model SCRIPT test_model.py)
