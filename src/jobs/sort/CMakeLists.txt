warpkit_sources(
  by_algorithm.c disorder.c elements.c file_sort.c groups.c job.c last_axis.c merge.c preaggregate.c
  quantiles.c rows.c runs.c select.c writer.c)
