warpkit_sources(
  edge_list.c edge_row.c edge_sample.c headers.c lines.c metis.c recognise.c vertex_names.c weights.c
  write_graph.c write_table.c)
