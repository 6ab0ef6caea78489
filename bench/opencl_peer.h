/* Boost.Compute's radix sort, which is what its sort takes on a GPU. */
#ifndef BENCH_OPENCL_PEER_H
#define BENCH_OPENCL_PEER_H

#include <cstdint>
#include <string>
#include <vector>

/* Sorts a fresh copy of the keys so many times on the device whose name begins device_name, with
 * the keys again as values if pairs. Gives the times in ms, and leaves the keys sorted. */
std::vector<double> time_boost_sort(const std::string &device_name, std::vector<uint32_t> &keys,
                                    bool pairs, int runs);

#endif
