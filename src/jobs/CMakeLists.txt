add_subdirectory(flow)
add_subdirectory(graph)
add_subdirectory(kernels)
add_subdirectory(sort)
