warpkit_test(read SOURCES test_read.c)
