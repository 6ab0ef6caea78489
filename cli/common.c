/* The options that all commands take. */
#include "cli.h"

const cli_option cli_common_options[] = {
    {"device", 0, CLI_TEXT, "D", "where to work: auto, cpu, gpu[:N] or opencl[:N]",
     .fallback = "auto", .last_counts = true},
    {"output", 'o', CLI_PATH, "FILE", .help = "write here, whole or not at all, and not to stdout"},
    {"json", .help = "print one JSON object in place of the text for people"},
    {"verbose", 'v', .help = "show the device, method and time of each phase, on stderr"},
    {"help", 'h', .help = "show this help"},
    {0},
};

const char *cli_type_choice(int index)
{
    return index < CLI_TYPES ? wk_type_name((wk_type)index) : NULL;
}
