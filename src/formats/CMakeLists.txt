warpkit_sources(
  body.c buffer.c compress.c csv.c destination.c encoding.c input.c input_options.c names.c
  npy.c number_text.cpp
  output.c read_array.c reader.c sniff.c source.c spelling.c spool.c stream.c whole_text.c write_array.c
  table/collation.c table/columns.c table/gnu_keys.c table/layout.c table/parts.c
  table/delimiter.c table/evidence.c table/header.c table/keys.c table/numbers.c
  table/rows.c table/sample.c table/table.c table/times.c table/values.c)

add_subdirectory(flow)
add_subdirectory(kernels)
add_subdirectory(graph)
