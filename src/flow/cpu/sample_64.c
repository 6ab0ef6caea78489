typedef double real;
#define SAMPLE_CELLS wki_flow_sample_cells_64
#include "flow/cpu/sample.h"
