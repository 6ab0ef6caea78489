add_executable(bench_sort_cpu_qsort sort_cpu_qsort.c)
target_link_libraries(bench_sort_cpu_qsort PRIVATE warpkit_static warpkit_flags)

add_executable(bench_graph graph.c)
target_link_libraries(bench_graph PRIVATE warpkit_static warpkit_flags)

add_executable(bench_integrate integrate.c)
target_link_libraries(bench_integrate PRIVATE warpkit_static warpkit_flags)
if(WARPKIT_HAVE_CUDA)
  add_executable(bench_vector vector.cu)
  target_link_libraries(bench_vector PRIVATE warpkit_static warpkit_flags)
  add_executable(bench_sort_gpu sort_gpu.cu sort_gpu_peer.cu)
  target_link_libraries(bench_sort_gpu PRIVATE warpkit_static warpkit_flags)
endif()

foreach(name sort_records sort_sides)
  add_executable(bench_${name} ${name}.c)
  target_link_libraries(bench_${name} PRIVATE warpkit_static warpkit_flags)
endforeach()
if(WARPKIT_HAVE_CUDA)
  add_executable(bench_sort_algorithms sort_algorithms.cu sort_algorithms_peers.cu)
  target_link_libraries(bench_sort_algorithms PRIVATE warpkit_static warpkit_flags)
endif()

add_executable(bench_placement placement.c)
target_link_libraries(bench_placement PRIVATE warpkit_static warpkit_flags)

add_executable(bench_flow flow.c)
target_link_libraries(bench_flow PRIVATE warpkit_static warpkit_flags)

if(WARPKIT_HAVE_MPI)
  add_executable(bench_mpi mpi/flow.c mpi/main.c mpi/sort.c)
  target_link_libraries(bench_mpi PRIVATE warpkit_mpi_static warpkit_flags)
endif()
