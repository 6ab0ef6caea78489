warpkit_sources(
  dictionary.c edge_list.c edge_rows.c file.c headers.c lines.c metis.c name_order.c numbering.c
  pieces.c reader.c recognise.c weights.c)
