typedef float real;
#define SAMPLE_CELLS wki_flow_sample_cells_32
#include "flow/cpu/sample.h"
