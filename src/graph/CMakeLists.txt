warpkit_sources(
  adopt.c depth_first.c graph.c make.c query.c randomness.c reach.c
  cpu/breadth_first.c cpu/build.c cpu/components.c cpu/depth_first.c cpu/passes.c cpu/row_sort.c
  cpu/shortest_paths.c
  GPU gpu/breadth_first.cu gpu/build.cu gpu/components.cu gpu/depth_first.cu gpu/euler_tour.cu
      gpu/forecast.cu gpu/shortest_paths.cu
  NO_GPU gpu/absent.c)
