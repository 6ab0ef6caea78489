#include "opencl_peer.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/algorithm/detail/radix_sort.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/system.hpp>

#include <chrono>
#include <stdexcept>

namespace compute = boost::compute;

static compute::device device_named(const std::string &name)
{
    for (const compute::device &device : compute::system::devices())
        if (name.rfind(device.name(), 0) == 0)
            return device;
    throw std::runtime_error("Boost.Compute does not find " + name);
}

std::vector<double> time_boost_sort(const std::string &device_name, std::vector<uint32_t> &keys,
                                    bool pairs, int runs)
{
    compute::device device = device_named(device_name);
    compute::command_queue queue(compute::context(device), device);
    compute::vector<uint32_t> given(keys.begin(), keys.end(), queue);
    compute::vector<uint32_t> sorted(given, queue), values(given, queue);
    std::vector<double> times;
    for (int run = 0; run < runs; run++) {
        compute::copy(given.begin(), given.end(), sorted.begin(), queue);
        queue.finish();
        auto began = std::chrono::steady_clock::now();
        if (pairs)
            compute::detail::radix_sort_by_key(sorted.begin(), sorted.end(), values.begin(), queue);
        else
            compute::detail::radix_sort(sorted.begin(), sorted.end(), queue);
        queue.finish();
        std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - began;
        times.push_back(took.count());
    }
    compute::copy(sorted.begin(), sorted.end(), keys.begin(), queue);
    return times;
}
