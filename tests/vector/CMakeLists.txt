warpkit_test(vector_reduce SOURCES reduce.c arrays.c DEVICES cpu gpu)
warpkit_test(vector_transform SOURCES transform.c arrays.c DEVICES cpu gpu)
set_source_files_properties(reduce.c transform.c PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
warpkit_command_test(vector SCRIPT test_commands.py DEVICES cpu gpu)
