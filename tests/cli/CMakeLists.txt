warpkit_command_test(usage SCRIPT test_usage.py)
warpkit_command_test(sort_random SCRIPT test_sort_random.py DEVICES cpu gpu)
