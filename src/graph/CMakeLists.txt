warpkit_sources(
  adopt.c depth_first.c graph.c make.c measures.c query.c randomness.c reach.c
  cpu/breadth_first.c cpu/build.c cpu/components.c cpu/counts.c cpu/depth_first.c cpu/pagerank.c
  cpu/passes.c cpu/row_sort.c cpu/shortest_paths.c
  CUDA cuda/breadth_first.cu cuda/build.cu cuda/components.cu cuda/counts.cu cuda/depth_first.cu
       cuda/euler_tour.cu cuda/forecast.cu cuda/pagerank.cu cuda/shortest_paths.cu)
