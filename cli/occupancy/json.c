/* The report as JSON, written a kernel at a time so that a large library takes little memory. */
#include "report.h"

#include <stdlib.h>

static json_t *stated(int value)
{
    return value < 0 ? json_null() : json_integer(value);
}

static json_t *cc_name(const wk_capability *cc)
{
    return json_sprintf("%d.%d", cc->major, cc->minor);
}

static json_t *limits_as_json(const wk_capability *cc)
{
    json_t *carveouts = json_array();
    for (int i = 0; i < cc->carveout_count; i++)
        json_array_append_new(carveouts, json_integer(cc->carveouts_kib[i]));
    return json_pack(
        "{si si si si si si si si si si si si si si si so sb}", "threads_per_sm",
        32 * cc->warps_per_sm, "warps_per_sm", cc->warps_per_sm, "blocks_per_sm", cc->blocks_per_sm,
        "threads_per_block", cc->threads_per_block, "registers_per_sm", cc->registers_per_sm,
        "registers_per_block", cc->registers_per_block, "registers_per_thread",
        cc->registers_per_thread, "register_unit", cc->register_unit, "warp_unit", cc->warp_unit,
        "shared_per_sm", cc->shared_per_sm, "shared_per_block", cc->shared_per_block,
        "shared_per_block_opt_in", cc->shared_per_block_opt_in, "shared_unit", cc->shared_unit,
        "shared_reserved", cc->shared_reserved, "barriers_per_sm", cc->barriers_per_sm,
        "carveouts_kib", carveouts, "from_driver", cc->from_driver);
}

static json_t *gpus_as_json(const wk_occupancy_gpus *gpus)
{
    json_t *list = gpus ? json_array() : json_null();
    const wk_occupancy_gpu *gpu = NULL;
    for (size_t i = 0; (gpu = wk_occupancy_gpus_at(gpus, i)); i++)
        json_array_append_new(list,
                              json_pack("{so so so so si si sI}", "name", cli_json_text(gpu->name),
                                        "cc", cc_name(gpu->capability), "driver",
                                        cli_json_text(gpu->driver), "driver_cuda",
                                        json_sprintf("%d.%d", gpu->cuda_version / 1000,
                                                     gpu->cuda_version % 1000 / 10),
                                        "multiprocessors", gpu->multiprocessors, "cores",
                                        gpu->cores, "memory_bytes", (json_int_t)gpu->memory_bytes));
    return list;
}

static json_t *curves_as_json(report *r)
{
    json_t *curves = json_object();
    for (int i = 0; i < CURVES; i++) {
        chart_series series;
        chart curve = report_curve(r, i, &series);
        json_t *points = json_array();
        for (size_t p = 0; p < series.count; p++)
            json_array_append_new(points, json_pack("[if]", (int)series.x[p], series.y[p]));
        json_object_set_new(
            curves, curve_names[i],
            json_pack("{sI so}", "current", (json_int_t)curve.mark_x, "points", points));
    }
    return curves;
}

static json_t *inputs_as_json(report *r)
{
    static const wk_kernel TYPED = {.name = "",
                                    .stack_bytes = WK_NOT_STATED,
                                    .spill_store_bytes = WK_NOT_STATED,
                                    .spill_load_bytes = WK_NOT_STATED,
                                    .spill_instructions = WK_NOT_STATED};
    const wk_kernel *kernel = r->row->kernel ? r->row->kernel : &TYPED;
    const wk_occupancy *query = r->query;
    return json_pack("{so so so so so so so sI sI so sI sI so so so so si ss}", "name",
                     cli_json_text(kernel->name), "readable_name", cli_json_text(r->name), "file",
                     cli_json_text(r->row->file), "source", cli_json_text(kernel->source), "line",
                     stated(kernel->source ? kernel->source_line : WK_NOT_STATED), "arch",
                     cli_json_text(*kernel->arch ? kernel->arch : NULL), "cc",
                     cc_name(r->result->capability), "registers",
                     (json_int_t)wk_occupancy_get(query, WK_OCCUPANCY_REGISTERS), "shared",
                     (json_int_t)wk_occupancy_get(query, WK_OCCUPANCY_SHARED), "dynamic_shared",
                     stated((int)wk_occupancy_get(query, WK_OCCUPANCY_DYNAMIC_SHARED)), "barriers",
                     (json_int_t)wk_occupancy_get(query, WK_OCCUPANCY_BARRIERS), "max_threads",
                     (json_int_t)wk_occupancy_get(query, WK_OCCUPANCY_MAX_THREADS), "stack",
                     stated(kernel->stack_bytes), "spill_stores", stated(kernel->spill_store_bytes),
                     "spill_loads", stated(kernel->spill_load_bytes), "spill_instructions",
                     stated(kernel->spill_instructions), "threads", r->result->threads,
                     "threads_from", threads_origin(r));
}

static json_t *launch_as_json(report *r)
{
    const wk_kernel_launch *launch = r->row->launch;
    const char *source = launch ? launch->source : NULL;
    json_int_t grid = wk_occupancy_get(r->query, WK_OCCUPANCY_GRID);
    int least = (int)wk_occupancy_get(r->query, WK_OCCUPANCY_SETMAXNREG_LEAST);
    int most = (int)wk_occupancy_get(r->query, WK_OCCUPANCY_SETMAXNREG_MOST);
    return json_pack("{so so ss so so so sb so si sf}", "short_name", cli_json_text(r->row->label),
                     "card", cli_json_text(r->row->card), "dynamic_shared_from", dynamic_origin(r),
                     "grid", grid ? json_integer(grid) : json_null(), "launch_source",
                     cli_json_text(source), "launch_line",
                     stated(source ? launch->source_line : WK_NOT_STATED), "warpgroups",
                     (int)wk_occupancy_get(r->query, WK_OCCUPANCY_WARPGROUPS), "setmaxnreg",
                     most < 0 ? json_null() : json_pack(most ? "[ii]" : "[]", least, most),
                     "least_blocks_per_sm", r->result->least_blocks_per_sm, "least_occupancy",
                     r->result->least_occupancy);
}

static json_t *answers_as_json(report *r)
{
    const wk_occupancy_result *result = r->result;
    json_t *allowed = json_object();
    json_t *limiters = json_array();
    const char *name = NULL;
    for (wk_resource resource = 0; (name = wk_occupancy_resource_name(resource)); resource++) {
        json_object_set_new(allowed, name, stated(result->blocks_allowed[resource]));
        if (result->limited_by & 1U << resource)
            json_array_append_new(limiters, json_string(name));
    }
    json_t *texts = json_array();
    json_t *findings = json_array();
    const wk_advice *advice = NULL;
    for (size_t i = 0; (advice = wk_occupancy_advice(r->query, i)); i++) {
        json_array_append_new(texts, json_string(advice->text));
        json_array_append_new(findings, json_pack("{ss ss sI}", "kind", advice->kind, "level",
                                                  level_name(advice->level), "value",
                                                  (json_int_t)advice->value));
    }
    return json_pack("{s{si sI sI} so si si si sf so sb so so so}", "allocation", "warps",
                     result->warps_per_block, "registers", (json_int_t)result->registers_per_block,
                     "shared", (json_int_t)result->shared_per_block, "blocks_allowed", allowed,
                     "blocks_per_sm", result->blocks_per_sm, "warps_per_sm", result->warps_per_sm,
                     "threads_per_sm", result->threads_per_sm, "occupancy", result->occupancy,
                     "limited_by", limiters, "needs_opt_in", result->needs_opt_in, "waves",
                     result->waves > 0 ? json_real(result->waves) : json_null(), "advice", texts,
                     "findings", findings);
}

static json_t *known_capabilities(void)
{
    json_t *names = json_array();
    for (int i = 0; wk_occupancy_capability(i); i++)
        json_array_append_new(names, cc_name(wk_occupancy_capability(i)));
    return names;
}

/* Prints the value after the text, and releases it. */
static bool emit(FILE *out, const char *text, json_t *value)
{
    fputs(text, out);
    char *dump = value ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
    json_decref(value);
    bool dumped = dump != NULL;
    fputs(dumped ? dump : "", out);
    free(dump);
    return dumped;
}

bool print_json(FILE *out, report *r, report_extent extent, json_t *failures)
{
    json_t *limits = json_object();
    bool whole = true;
    fputs("{\n  \"kernels\": [", out);
    for (size_t i = 0; whole && i < r->row_count; i++) {
        report_evaluate(r, &r->rows[i]);
        json_t *kernel = inputs_as_json(r);
        whole = json_object_update_new(kernel, answers_as_json(r)) == 0 &&
                json_object_update_new(kernel, launch_as_json(r)) == 0;
        if (extent.details)
            json_object_set_new(kernel, "report", report_parts(r));
        if (extent.curves)
            json_object_set_new(kernel, "curves", curves_as_json(r));
        const char *cc = json_string_value(json_object_get(kernel, "cc"));
        if (cc && !json_object_get(limits, cc))
            json_object_set_new(limits, cc, limits_as_json(r->result->capability));
        whole &= emit(out, i ? ",\n    " : "\n    ", kernel);
    }
    const char *problem = wk_occupancy_gpus_problem(r->gpus);
    whole &= emit(out, "\n  ],\n  \"limits\": ", limits);
    whole &= emit(out, ",\n  \"known_cc\": ", known_capabilities());
    whole &= emit(out, ",\n  \"gpus\": ", gpus_as_json(r->gpus));
    whole &= emit(out, ",\n  \"gpu_problem\": ", cli_json_text(*problem ? problem : NULL));
    whole &= emit(out, ",\n  \"notes\": ", json_incref(r->notes));
    whole &= emit(out, ",\n  \"failures\": ", json_incref(failures));
    fputs("\n}\n", out);
    return whole;
}
