warpkit_sources(dictionary.c edge_rows.c file.c load.c name_order.c numbering.c pieces.c)
