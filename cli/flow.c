#include "ranks.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    cli_run *run;
    wk_flow_case *flow_case;
    cli_grid grid;
    wk_flow_job *job;
    char folder[4096];
} session;

/* ---- Options ---- */

/* In the order of wk_flow_precision, and of the bits of the formats. */
static const char *precision_choice(int index)
{
    return (const char *[]){"f32", "f64", "f16", NULL}[index];
}

static const char *format_choice(int index)
{
    return (const char *[]){"vtk", "npy", "png", "none", NULL}[index];
}

/* AxB, or with one_will_do also A, which is Ax1. Leaves the pair if the option is not given. */
static int read_pair(const cli_run *run, const char *name, bool one_will_do, uint64_t pair[2])
{
    if (!cli_given(run, name))
        return CLI_DONE;
    char first[64];
    const char *text = cli_text(run, name);
    size_t length = strcspn(text, "xX");
    snprintf(first, sizeof first, "%.*s", (int)length, text);
    pair[1] = 1;
    bool read = cli_parse_count(first, &pair[0]) &&
                (text[length] ? cli_parse_count(text + length + 1, &pair[1]) : one_will_do);
    if (read && pair[0] > 0 && pair[1] > 0 && pair[0] <= 1 << 30 && pair[1] <= 1 << 30)
        return CLI_DONE;
    return cli_usage_error(run, "--%s takes two numbers from 1 to 2^30, as in 32x8, not \"%s\"",
                           name, text);
}

static int read_case(session *s)
{
    cli_run *run = s->run;
    uint64_t size[2] = {0};
    int code = read_pair(run, "size", false, size);
    if (code != CLI_DONE)
        return code;
    bool piped = run->operand_count == 0;
    for (int i = 0; i < run->operand_count; i++)
        piped = piped || strcmp(run->operands[i], "-") == 0;
    if (piped && cli_rank_count() > 1)
        return cli_usage_error(run, "every rank reads the case, so give it as a file");
    const char *ending = run->operand_count == 2 ? strrchr(run->operands[0], '.') : NULL;
    if (ending && strcmp(ending, ".ini") == 0)
        return cli_usage_error(
            run, "a case file comes alone; if %s is for the results, put -o before it",
            run->operands[1]);
    if (strcmp(s->folder, "-") == 0)
        return cli_usage_error(run, "flow writes several files, so -o takes a folder");
    if (run->operand_count == 2)
        return cli_check(run, wk_flow_case_read_classic(
                                  run->ctx, run->operands[0], run->operands[1],
                                  size[0] ? (size_t[]){size[0], size[1]} : NULL, &s->flow_case));
    if (size[0])
        return cli_usage_error(
            run, "--size is for a classic case, which has two files: PARAMS OBSTACLES");
    if (run->operand_count == 0 && isatty(STDIN_FILENO))
        return cli_usage_error(run, "give a case, as in: warpkit flow examples/flow/cavity.ini");
    const char *path = run->operand_count ? run->operands[0] : "-";
    return cli_check(run, wk_flow_case_read(run->ctx, path, &s->flow_case));
}

/* The classic programs write where they run. A case file's results go to a folder named after it.
 */
static void choose_folder(session *s)
{
    const cli_run *run = s->run;
    const char *path =
        run->operand_count && strcmp(run->operands[0], "-") != 0 ? run->operands[0] : "flow";
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *dot = strrchr(name, '.');
    if (cli_given(run, "output") || run->operand_count == 2)
        snprintf(s->folder, sizeof s->folder, "%s",
                 cli_given(run, "output") ? cli_text(run, "output") : ".");
    else
        snprintf(s->folder, sizeof s->folder, "%.*s-results",
                 (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name)), name);
}

static uint64_t last_step(const session *s)
{
    return cli_given(s->run, "steps") ? cli_count(s->run, "steps")
                                      : wk_flow_case_describe(s->flow_case)->steps;
}

static int plan_solver(session *s)
{
    cli_run *run = s->run;
    uint64_t block[2] = {0}, grid[2] = {0};
    int code = read_pair(run, "block", true, block);
    if (code == CLI_DONE)
        code = read_pair(run, "grid", true, grid);
    if (code != CLI_DONE)
        return code;
    bool shaped = block[0] || grid[0];
    wk_status st = wk_flow_case_open_solver(s->flow_case, &s->grid.flow);
    if (st == WK_OK && cli_given(run, "precision"))
        st = wk_flow_set_precision(s->grid.flow, (wk_flow_precision)cli_choice(run, "precision"));
    if (st == WK_OK && (shaped || cli_given(run, "variant")))
        st = wk_flow_set_variant(s->grid.flow,
                                 cli_given(run, "variant") ? cli_text(run, "variant") : "fused");
    if (st == WK_OK && shaped)
        st = wk_flow_set_launch(s->grid.flow, (unsigned[]){(unsigned)block[0], (unsigned)block[1]},
                                (unsigned[]){(unsigned)grid[0], (unsigned)grid[1]});
    if (st == WK_OK)
        st = wk_set_device_memory_limit(run->ctx, cli_count(run, "gpu-memory"));
    if (st == WK_OK)
        st = wk_flow_set_in_place(s->grid.flow, cli_given(run, "in-place"));
    return st == WK_OK ? cli_plan_grid(run, &s->grid, last_step(s)) : cli_check(run, st);
}

static int open_job(session *s)
{
    cli_run *run = s->run;
    unsigned formats = 0;
    const char *format = NULL;
    for (int use = 0; (format = cli_text_at(run, "write", use)); use++)
        for (int bit = 0; bit < 3; bit++)
            formats |= (unsigned)(strcmp(format, format_choice(bit)) == 0) << bit;
    int code = cli_check(run, wk_flow_case_add_obstacles(s->flow_case, s->grid.flow));
    if (code == CLI_DONE)
        code = cli_start_job(run, &s->grid, s->flow_case, s->folder, &s->job);
    if (code != CLI_DONE)
        return code;
    wk_status st = wk_flow_job_set_steps(s->job, last_step(s));
    if (st == WK_OK && cli_given(run, "write"))
        st = wk_flow_job_set_formats(s->job, formats);
    if (st == WK_OK && cli_given(run, "checkpoint-every"))
        st = wk_flow_job_set_checkpoints(s->job, cli_count(run, "checkpoint-every"));
    if (st == WK_OK && cli_given(run, "resume"))
        st = wk_flow_job_resume(s->job);
    return cli_check(run, st);
}

/* ---- For people ---- */

static void print_grid(const wk_flow_case_info *c)
{
    static const char *const faces[] = {"left", "right", "bottom", "top", "back", "front"};
    printf("Grid             %zu x %zu", c->cells[0], c->cells[1]);
    if (c->dimensions == 3)
        printf(" x %zu", c->cells[2]);
    if (c->si)
        printf(" cells of %g m\n", c->cell_size);
    else
        printf(" cells, in lattice units\n");
    if (strcmp(c->dialect, "ini") != 0) {
        printf("Dialect          %s\n", c->dialect);
        return;
    }
    printf("Faces           ");
    for (int face = 0; face < 2 * c->dimensions && face < 6; face++)
        printf(" %s %s%s", faces[face], c->faces[face], face + 1 < 2 * c->dimensions ? "," : "\n");
    const char *length = c->si ? " m" : "";
    if (c->reference_speed > 0)
        printf("Reynolds number  %.5g, of the length %g%s and the speed %g%s\n", c->reynolds,
               c->reference_length, length, c->reference_speed, c->si ? " m/s" : "");
    else
        printf("Reynolds number  about %.3g, of the length %g%s and an estimated speed\n",
               c->reynolds, c->reference_length, length);
    printf("Mach number      %.3g, on the lattice\n", c->mach);
}

/* At once and not through cli_print, since the run may be long. */
static void print_plan(const session *s)
{
    const wk_flow_case_info *c = wk_flow_case_describe(s->flow_case);
    const wk_flow_info *solver = s->grid.info;
    cli_clear_progress();
    print_grid(c);
    printf("Relaxation time  %.6g\n", c->relaxation_time);
    printf("Steps            %" PRIu64, last_step(s));
    if (c->si)
        printf(" of %.4g s, to %.6g s", c->time_step, c->time_step * (double)last_step(s));
    if (c->ramp_steps > 0)
        printf("; full speed from step %" PRIu64, c->ramp_steps);
    double mib = (double)solver->memory_bytes / (1 << 20);
    printf("\nMemory           %.3g %s on the %s (%s, %s%s)\n", mib < 1000 ? mib : mib / 1024,
           mib < 1000 ? "MiB" : "GiB", solver->device, precision_choice((int)solver->precision),
           solver->variant, solver->in_place ? ", in place" : "");
    if (solver->slabs)
        printf("Slabs            %d, which pass through the GPU from host memory\n", solver->slabs);
    cli_print_split(&s->grid);
    fflush(stdout);
}

static void print_results(const session *s)
{
    const wk_flow_report *report = wk_flow_job_report(s->job);
    printf("\n%s step %" PRIu64 " in %.3g s, at %.0f million cell updates a second\n",
           report->steady ? "Steady at" : "Reached", report->step, report->seconds, report->mlups);
    printf("%-16s %.13g\n%-16s %.2g\n", "reynolds", report->reynolds, "mass_drift",
           report->mass_drift);
    bool averaged = report->column_count > 0 && report->mean_from < report->step;
    for (size_t i = 1; i < report->column_count; i++) {
        double value = (i > 1 ? report->means : report->values)[i] + 0.0;
        printf("%-16s %.*g%s%s\n", report->names[i], fabs(value) < 1e3 ? 6 : 12, value,
               *report->units[i] ? " " : "", report->units[i]);
        if (i == 1 && averaged)
            printf("Means from step %" PRIu64 " on, since the flow is unsteady:\n",
                   report->mean_from);
    }
    if (report->strouhal > 0)
        printf("%-16s %.4g\n", "strouhal", report->strouhal);
    if (report->permeability != 0)
        printf("%-16s %.6g\n%-16s %.6g%s\n", "porosity", report->porosity, "permeability",
               report->permeability, wk_flow_case_describe(s->flow_case)->si ? " m2" : "");
    printf("The results are in %s\n", s->folder);
}

/* ---- For programs ---- */

static json_t *plan_json(const session *s)
{
    const wk_flow_case_info *c = wk_flow_case_describe(s->flow_case);
    const wk_flow_info *solver = s->grid.info;
    json_t *size = json_array(), *warnings = json_array();
    for (int axis = 0; axis < c->dimensions; axis++)
        json_array_append_new(size, json_integer((json_int_t)c->cells[axis]));
    for (size_t i = 0; i < c->warning_count; i++)
        json_array_append_new(warnings, cli_json_text(c->warnings[i]));
    json_t *plan =
        json_pack("{sI so ss ss so so so so so ss ss ss sb si sI so}", "steps",
                  (json_int_t)last_step(s), "reynolds", cli_json_real(c->reynolds), "dialect",
                  c->dialect, "units", c->si ? "si" : "lattice", "size", size, "cell_size",
                  cli_json_real(c->cell_size), "time_step", cli_json_real(c->time_step), "mach",
                  cli_json_real(c->mach), "relaxation_time", cli_json_real(c->relaxation_time),
                  "device", solver->device, "precision", precision_choice((int)solver->precision),
                  "variant", solver->variant, "in_place", solver->in_place, "slabs", solver->slabs,
                  "memory_bytes", (json_int_t)solver->memory_bytes, "warnings", warnings);
    cli_add_split(&s->grid, plan);
    return plan;
}

static json_t *results_json(const session *s)
{
    const wk_flow_report *report = wk_flow_job_report(s->job);
    json_t *object = plan_json(s), *last = json_object(), *mean = json_object();
    for (size_t i = 0; i < report->column_count; i++)
        json_object_set_new(last, report->names[i], cli_json_real(report->values[i]));
    for (size_t i = 2; i < report->column_count; i++)
        json_object_set_new(mean, report->names[i], cli_json_real(report->means[i]));
    if (report->column_count > 0) {
        json_object_set_new(mean, "strouhal",
                            report->strouhal > 0 ? cli_json_real(report->strouhal) : json_null());
        json_object_set_new(mean, "from_step", json_integer((json_int_t)report->mean_from));
        json_object_set_new(object, "porosity", cli_json_real(report->porosity));
    }
    if (report->permeability != 0)
        json_object_set_new(object, "permeability", cli_json_real(report->permeability));
    json_object_set_new(object, "mean", mean);
    json_object_update_new(
        object, json_pack("{sI so so so so sb so so}", "steps", (json_int_t)report->step,
                          "reynolds", cli_json_real(report->reynolds), "mass_drift",
                          cli_json_real(report->mass_drift), "mlups", cli_json_real(report->mlups),
                          "seconds", cli_json_real(report->seconds), "steady", report->steady,
                          "checkpoint", cli_json_text(report->checkpoint), "last", last));
    return object;
}

/* ---- The run ---- */

static volatile sig_atomic_t caught;

static void note_signal(int number)
{
    caught = number;
}

/* A second signal changes nothing: `timeout` sends each twice. */
static void catch_signals(void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* as under nohup */
        sigaction(SIGHUP, &action, NULL);
}

static int watch(void *job, const char *phase, uint64_t done, uint64_t total)
{
    const wk_flow_report *report = wk_flow_job_report(job);
    char note[80] = "";
    double left = ceil(report->seconds_left);
    if (report->mlups > 0)
        snprintf(note, sizeof note, "  %.0f M updates/s, %.0f:%02.0f:%02.0f left", report->mlups,
                 floor(left / 3600), floor(fmod(left, 3600) / 60), fmod(left, 60));
    cli_show_progress(phase, done, total, note);
    return caught;
}

static int run_job(session *s)
{
    cli_run *run = s->run;
    const wk_flow_case_info *c = wk_flow_case_describe(s->flow_case);
    const wk_flow_report *report = wk_flow_job_report(s->job);
    if (report->step > 0 && !run->json)
        cli_note("resuming at step %" PRIu64, report->step);
    wk_set_progress_callback(run->ctx, watch, s->job);
    catch_signals(note_signal);
    wk_status st = wk_flow_job_run(s->job);
    catch_signals(SIG_DFL);
    wk_set_progress_callback(run->ctx, NULL, NULL);
    cli_clear_progress();
    if (report->set_aside)
        cli_note("the folder held an unfinished run: -o %s --resume goes on with that",
                 report->set_aside);
    if (st == WK_CANCELLED) {
        cli_note("%s: add --resume to go on", wk_error(run->ctx));
        return cli_end_by_signal(caught);
    }
    if (st != WK_OK)
        return cli_check(run, st);
    if (report->step < c->ramp_steps)
        cli_note("the run has ended before the full speed of step %" PRIu64
                 ": see ramp in [solver]",
                 c->ramp_steps);
    else if (report->change >= 0 && !report->steady)
        cli_note("the flow is not steady yet: the last check found a change of %.2g",
                 report->change);
    if (run->json)
        return cli_print_json(run, results_json(s));
    print_results(s);
    return CLI_DONE;
}

static int run_flow(cli_run *run)
{
    session s = {.run = run};
    bool dry = cli_given(run, "dry-run");
    choose_folder(&s);
    int code = read_case(&s);
    if (code == CLI_DONE && cli_given(run, "resume"))
        code = cli_check(run, wk_flow_case_match_checkpoint(s.flow_case, s.folder));
    if (code == CLI_DONE)
        code = plan_solver(&s);
    if (code == CLI_DONE && !dry)
        code = open_job(&s);
    if (code == CLI_DONE && !run->json)
        print_plan(&s);
    const wk_flow_case_info *c = wk_flow_case_describe(s.flow_case);
    for (size_t i = 0; code == CLI_DONE && i < c->warning_count; i++)
        cli_note("warning: %s", c->warnings[i]);
    if (code == CLI_DONE && dry && run->json)
        code = cli_print_json(run, plan_json(&s));
    if (code == CLI_DONE && !dry)
        code = run_job(&s);
    wk_flow_job_close(s.job);
    code = cli_close_grid(&s.grid, code);
    wk_flow_case_close(s.flow_case);
    return code;
}

static const char *variant_choice(int index)
{
    return wk_flow_variant(index, NULL);
}

static const cli_option options[] = {
    {"steps", 0, CLI_COUNT, "N", .help = "the last step, counted from 0 also on resuming"},
    {"size", 0, CLI_TEXT, "NXxNY", .help = "the grid, which anb's files lack"},
    {"precision", 0, CLI_TEXT, "P", "how populations are stored; f32 unless the case says",
     .choice = precision_choice},
    {"write", 0, CLI_TEXT, "FORMAT", "a format for the fields, in place of the case's",
     .choice = format_choice, .repeats = true},
    {"checkpoint-every", 0, CLI_COUNT, "N",
     .help = "steps between checkpoints; 0 for none but on a signal"},
    {"resume", .help = "go on from the checkpoint in the folder"},
    {"dry-run", .help = "show the derived numbers, the memory need and the warnings, and stop"},
    {"variant", 0, CLI_TEXT, "V", "the kernel (default multi-step)", .choice = variant_choice,
     .idea = wk_flow_variant},
    {"block", 0, CLI_TEXT, "XxY",
     .help = "threads in a block on the GPU, for four-kernels and fused"},
    {"grid", 0, CLI_TEXT, "XxY",
     .help = "blocks in their launch; if too few, a thread takes several cells"},
    {"in-place", .help = "keep one copy of the populations on the GPU, even where two would fit"},
    {"gpu-memory", 0, CLI_SIZE, "SIZE",
     .help = "the most that the grid may take on the GPU; a larger one passes through in slabs"},
    {0},
};

static const cli_example examples[] = {
    {"flow examples/flow/vortex_street.ini -o street",
     "Writes fields, pictures and the history of drag and lift to street/."},
    {"flow examples/flow/vortex_street.ini -o street --resume --steps 1e5",
     "Takes that run further."},
    {"flow input_128x128.params obstacles_128x128.dat -o out",
     "Bristol's classic case: av_vels.dat and final_state.dat."},
    {"flow anb.par anb.obs --size 30x20 --precision f64", "anb's: anb_qxm.out and anb.dat."},
    {0},
};

const cli_command cli_flow = {
    .name = "flow",
    .summary = "simulate a fluid by the lattice Boltzmann method",
    .operands = "CASE.ini | PARAMS OBSTACLES",
    .most_operands = 2,
    .description =
        "Runs a case file in two or three dimensions, or the classic channel in Bristol's dialect "
        "or anb's. docs/flow.md describes them, and examples/flow has cases to start from.\n"
        "-o names the folder for the results. Without it, that is CASE-results, or for a classic "
        "case the current folder.\n"
        "SIGINT, SIGTERM and SIGHUP write a checkpoint, from which --resume goes on. The exit code "
        "is 1 if "
        "the flow diverges.",
    .options = {options, cli_split_options},
    .examples = examples,
    .output_is_folder = true,
    .run = run_flow,
};
