warpkit_sources(
  edge_list.c edge_row.c headers.c lines.c metis.c recognise.c vertex_names.c weights.c
  write_graph.c write_table.c)
