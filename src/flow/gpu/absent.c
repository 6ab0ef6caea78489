/* A build without CUDA never places a solver on a GPU. */
#include "flow/solver.h"

const wki_flow_back_end wki_flow_gpu = {0}, wki_flow_slabs = {0};
