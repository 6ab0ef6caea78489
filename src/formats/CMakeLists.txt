warpkit_sources(
  body.c buffer.c compress.c destination.c encoding.c input.c names.c npy.c number_text.cpp
  output.c read_array.c reader.c sniff.c source.c spool.c stream.c write_array.c
  table/columns.c table/delimiter.c table/evidence.c table/header.c table/keys.c table/numbers.c
  table/rows.c table/sample.c table/table.c table/times.c table/values.c)
warpkit_sources(
  sort/by_algorithm.c sort/disorder.c sort/elements.c sort/file_sort.c sort/job.c sort/last_axis.c
  sort/merge.c sort/order_rows.c sort/runs.c sort/select.c sort/writer.c)

add_subdirectory(flow)
add_subdirectory(kernels)
add_subdirectory(graph)
