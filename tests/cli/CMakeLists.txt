warpkit_command_test(usage SCRIPT test_usage.py)
warpkit_command_test(sort_random SCRIPT test_sort_random.py DEVICES cpu gpu)
warpkit_command_test(sort_files SCRIPT test_sort_files.py)
warpkit_command_test(sort_tables SCRIPT test_sort_tables.py)
