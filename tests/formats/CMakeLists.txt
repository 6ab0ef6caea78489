warpkit_test(read SOURCES test_read.c)
warpkit_test(file_sort SOURCES test_file_sort.c)
warpkit_fuzzer(array SOURCES fuzz_array.c SEEDS seeds/array)
warpkit_fuzzer(table SOURCES fuzz_table.c SEEDS seeds/table)
