/* The domain's fields as VTK image data and as .npy, all from one pass over the grid.
 *
 * The .vti is VTK's XML format with its arrays appended raw, each after a 64-bit count of bytes.
 * Its points are the cells' centres, which is what contours and streamlines need. */
#include "formats/npy.h"
#include "jobs/flow/job.h"
#include "warpkit/files.h"

#include <stdio.h>
#include <string.h>

enum { VELOCITY, PRESSURE, SOLID, ARRAYS };
static const char *const array_names[ARRAYS] = {"velocity", "pressure", "solid"};

/* The arrays of a file, in order: the state's, and in the final one any mean and RMS. */
enum { MOST_ARRAYS = 7 };
static const struct {
    const char *prefix;
    wk_flow_field field;
    int array;
} arrays[MOST_ARRAYS] = {{"", WK_FLOW_STATE, VELOCITY},     {"", WK_FLOW_STATE, PRESSURE},
                         {"", WK_FLOW_STATE, SOLID},        {"mean_", WK_FLOW_MEAN, VELOCITY},
                         {"mean_", WK_FLOW_MEAN, PRESSURE}, {"rms_", WK_FLOW_RMS, VELOCITY},
                         {"rms_", WK_FLOW_RMS, PRESSURE}};

typedef wki_field_target target;

typedef struct {
    char text[WK_NUMBER_TEXT_BYTES];
} number;

static number number_of(double value)
{
    number n;
    wk_number_text(WK_F64, &value, n.text);
    return n;
}

static const char *byte_order(void)
{
    return *(const char *)&(uint16_t){1} ? "LittleEndian" : "BigEndian";
}

static target target_of(const wk_flow_job *job, wk_output *output, int index, size_t axes)
{
    int array = arrays[index].array;
    /* On top of an atmosphere, a float would lose the flow's own pressures. */
    bool offset =
        array == PRESSURE && (job->c->base_pressure != 0 || wki_vector_length(job->c->gravity) > 0);
    wk_type real = job->solver->precision == WK_FLOW_F64 || offset ? WK_F64 : WK_F32;
    return (target){output,
                    0,
                    arrays[index].field,
                    array,
                    array == SOLID ? WK_U8 : real,
                    array == VELOCITY ? axes : 1};
}

static size_t cell_bytes(const target *t)
{
    return t->components * wk_type_size(t->type);
}

/* ---- Headers ---- */

enum { XML_BYTES = 4096 };
#define add(xml, ...) snprintf((xml) + strlen(xml), XML_BYTES - strlen(xml), __VA_ARGS__)

/* ParaView shows field data of strings in its Information panel. They are stored as numbers. */
static void add_units(char *xml, const wk_flow_case *c)
{
    const char *units = c->info.si ? "SI: length m, time s, velocity m/s, pressure Pa"
                                   : "lattice: a cell is 1 wide, and a step lasts 1";
    add(xml, "      <!-- %s -->\n", units);
    add(xml, "      <Array type=\"String\" Name=\"units\" NumberOfTuples=\"1\" format=\"ascii\">");
    for (const char *at = units; *at; at++)
        add(xml, "%d ", *at);
    add(xml, "0</Array>\n");
}

static void add_grid(char *xml, const wk_flow_job *job)
{
    const wk_flow_case *c = job->c;
    char extent[96];
    snprintf(extent, sizeof extent, "0 %zu 0 %zu 0 %zu", c->info.cells[0] - 1, c->info.cells[1] - 1,
             c->info.cells[2] - 1);
    number cell = number_of(c->info.cell_size), half = number_of(c->info.cell_size / 2);
    add(xml,
        "<?xml version=\"1.0\"?>\n"
        "<VTKFile type=\"ImageData\" version=\"1.0\" byte_order=\"%s\" header_type=\"UInt64\">\n"
        "  <ImageData WholeExtent=\"%s\" Origin=\"%s %s %s\" Spacing=\"%s %s %s\">\n"
        "    <FieldData>\n"
        "      <DataArray type=\"Float64\" Name=\"TimeValue\" NumberOfTuples=\"1\" "
        "format=\"ascii\">%s</DataArray>\n",
        byte_order(), extent, half.text, half.text, c->info.dimensions == 3 ? half.text : "0",
        cell.text, cell.text, cell.text, number_of((double)job->solver->step * c->unit.time).text);
    add_units(xml, c);
    add(xml,
        "    </FieldData>\n"
        "    <Piece Extent=\"%s\">\n"
        "      <PointData Vectors=\"velocity\" Scalars=\"pressure\">\n",
        extent);
}

static wk_status begin_vti(const wk_flow_job *job, wk_output *output, size_t cells, int count,
                           target *targets)
{
    static const char *const si_units[ARRAYS] = {"m/s", "Pa", ""};
    static const char ending[] = "\n  </AppendedData>\n</VTKFile>\n";
    char xml[XML_BYTES] = "";
    add_grid(xml, job);
    uint64_t end = 0;
    for (int index = 0; index < count; index++) {
        target *t = &targets[index];
        *t = target_of(job, output, index, 3);
        int array = t->array;
        add(xml,
            "        <DataArray type=\"%s\" Name=\"%s%s\" NumberOfComponents=\"%zu\" "
            "format=\"appended\" offset=\"%llu\">\n",
            t->type == WK_U8    ? "UInt8"
            : t->type == WK_F32 ? "Float32"
                                : "Float64",
            arrays[index].prefix, array_names[array], t->components, (unsigned long long)end);
        if (array != SOLID)
            add(xml,
                "          <InformationKey name=\"UNITS_LABEL\" location=\"vtkDataArray\">%s"
                "</InformationKey>\n",
                job->c->info.si ? si_units[array] : "lattice units");
        add(xml, "        </DataArray>\n");
        t->offset = end + sizeof(uint64_t);
        end = t->offset + cells * cell_bytes(t);
    }
    add(xml, "      </PointData>\n    </Piece>\n  </ImageData>\n"
             "  <AppendedData encoding=\"raw\">\n_");
    size_t start = strlen(xml);
    wki_write_at(output, 0, xml, start);
    for (target *t = targets; t < targets + count; t++) {
        uint64_t bytes = cells * cell_bytes(t);
        t->offset += start;
        wki_write_at(output, t->offset - sizeof bytes, &bytes, sizeof bytes);
    }
    return wki_write_at(output, start + end, ending, sizeof ending - 1);
}

/* Indexed [y][x] or [z][y][x], and for the velocity then by axis. */
static wk_status begin_npy(const wk_flow_job *job, wk_output *output, int index, target *t)
{
    const wk_flow_case_info *info = &job->c->info;
    *t = target_of(job, output, index, (size_t)info->dimensions);
    int array = t->array;
    wki_npy npy = {.type = t->type, .boolean = array == SOLID};
    for (int axis = info->dimensions - 1; axis >= 0; axis--)
        npy.shape[npy.dimensions++] = info->cells[axis];
    if (array == VELOCITY)
        npy.shape[npy.dimensions++] = t->components;
    char header[WKI_NPY_HEADER_ROOM];
    t->offset = wki_npy_header(&npy, header);
    return wki_write_at(output, 0, header, t->offset);
}

/* ---- Values ---- */

wk_status wki_convert_states(wk_flow_job *job, const target *t, size_t cells)
{
    wk_status st = wki_buffer_fit(job->ctx, &job->second_slab, cells * sizeof(double[3]));
    if (st != WK_OK)
        return st;
    void *to = job->second_slab.data;
    const wk_flow_case *c = job->c;
    const double *state = job->slab.data;
#pragma omp parallel for num_threads(wki_team(job->ctx, job->slab.used))
    for (size_t i = 0; i < cells; i++) {
        const double *cell = state + i * WKI_STATE_NUMBERS;
        for (size_t k = 0; k < t->components; k++) {
            double value = t->array == VELOCITY      ? cell[1 + k] * c->unit.speed
                           : t->field == WK_FLOW_RMS ? cell[0] / 3 * c->unit.pressure
                                                     : wki_case_pressure(c, cell[0]);
            if (t->type == WK_U8)
                ((uint8_t *)to)[i] = cell[WKI_STATE_SOLID] != 0;
            else if (t->type == WK_F32)
                ((float *)to)[i * t->components + k] = (float)value;
            else
                ((double *)to)[i * t->components + k] = value;
        }
    }
    return WK_OK;
}

wk_status wki_write_field_values(wk_flow_job *job, const target *targets, size_t count)
{
    wk_flow_box domain = wki_domain_box(job->c), slab;
    wk_status st = WK_OK;
    for (size_t done = 0; st == WK_OK && wki_slab_at(&domain, done, &slab);) {
        size_t cells = wki_box_cells(&slab);
        for (const target *t = targets; st == WK_OK && t < targets + count; t++) {
            if (t == targets || t->field != t[-1].field)
                st = wki_read_field(job, t->field, &slab, &job->slab);
            if (st == WK_OK)
                st = wki_convert_states(job, t, cells);
            if (st == WK_OK)
                st = wki_write_at(t->output, t->offset + done * cell_bytes(t),
                                  job->second_slab.data, cells * cell_bytes(t));
        }
        done += cells;
    }
    return st;
}

wk_status wki_write_fields(wk_flow_job *job, const char *prefix, const char *suffix)
{
    wk_output *outputs[MOST_ARRAYS + 1] = {0};
    target in_vti[MOST_ARRAYS], targets[WKI_MOST_FIELD_TARGETS];
    size_t count = 0;
    char name[WKI_FILE_NAME_BYTES];
    wk_flow_box domain = wki_domain_box(job->c);
    int kept = !*suffix && wk_flow_describe(job->flow)->samples > 0 ? MOST_ARRAYS : ARRAYS;
    wk_status st = WK_OK;
    if (job->formats & WK_FLOW_VTK) {
        snprintf(name, sizeof name, "%sflow%s.vti", prefix, suffix);
        st = wki_job_output(job, name, &outputs[MOST_ARRAYS]);
        if (st == WK_OK)
            st = begin_vti(job, outputs[MOST_ARRAYS], wki_box_cells(&domain), kept, in_vti);
    }
    for (int i = 0; st == WK_OK && i < kept; i++) {
        if (job->formats & WK_FLOW_VTK)
            targets[count++] = in_vti[i];
        /* What is solid stays so, and frames leave it out. */
        if (!(job->formats & WK_FLOW_NPY) || (*suffix && arrays[i].array == SOLID))
            continue;
        snprintf(name, sizeof name, "%s%s%s%s.npy", prefix, arrays[i].prefix,
                 array_names[arrays[i].array], suffix);
        st = wki_job_output(job, name, &outputs[i]);
        if (st == WK_OK)
            st = begin_npy(job, outputs[i], i, &targets[count++]);
    }
    if (st == WK_OK && count > 0)
        st = job->grid->write_fields(job, targets, count);
    for (size_t i = 0; i < WKI_COUNT_OF(outputs); i++)
        st = wki_finish_output(outputs[i], st);
    return st;
}

/* ---- The time series ---- */

static void put_frame(const wk_flow_job *job, wk_output *output, uint64_t step, bool final)
{
    char xml[XML_BYTES] = "";
    add(xml, "    <DataSet timestep=\"%s\" file=\"",
        number_of((double)step * job->c->unit.time).text);
    if (final)
        add(xml, "flow.vti\"/>\n");
    else
        add(xml, WKI_FRAME_PREFIX "flow" WKI_FRAME_SUFFIX ".vti\"/>\n", (unsigned long long)step);
    wki_put_text(output, xml);
}

wk_status wki_write_series(const wk_flow_job *job, bool final)
{
    const uint64_t *steps = job->records[WKI_FRAMES].data;
    size_t count = job->records[WKI_FRAMES].used / sizeof *steps;
    wk_output *output = NULL;
    wk_status st = wki_job_output(job, "flow.pvd", &output);
    if (st != WK_OK)
        return st;
    wki_put_text(output,
                 "<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n");
    wki_put_text(output,
                 job->c->info.si ? "  <!-- times in s -->\n" : "  <!-- times in steps -->\n");
    wki_put_text(output, "  <Collection>\n");
    for (size_t i = 0; i < count; i++)
        put_frame(job, output, steps[i], false);
    if (final && (count == 0 || steps[count - 1] != job->solver->step))
        put_frame(job, output, job->solver->step, true);
    wki_put_text(output, "  </Collection>\n</VTKFile>\n");
    return wki_finish_output(output, st);
}
