warpkit_sources(
  vertex_names.c write_graph.c write_table.c)
