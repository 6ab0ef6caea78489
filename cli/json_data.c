/* Data under --json. It becomes the object's array as it arrives, so that it is never held whole.
 */
#include "data.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static struct {
    const wk_file_sort *sort;
    wk_output *output;
    bool begun, numbers, zero_ends, after_cr;
    size_t elements;
    char *line; /* the part that has come so far */
    size_t length, room;
} array;

static int put(const char *text, size_t length)
{
    return wk_output_write(array.output, text, length) == WK_OK ? 0 : EIO;
}

static int begin_array(void)
{
    const wk_file_report *report = wk_file_sort_report(array.sort);
    array.numbers = !report || !report->writes_lines;
    array.begun = true;
    const char *opening = array.numbers ? "{\n  \"values\": [" : "{\n  \"lines\": [";
    return put(opening, strlen(opening));
}

static int put_element(const char *line, size_t length)
{
    if (array.elements == 0 && length >= 3 && memcmp(line, "\xEF\xBB\xBF", 3) == 0)
        line += 3, length -= 3;
    static const char joint[] = ",\n    ";
    size_t first = array.elements++ == 0;
    int error = put(&joint[first], sizeof joint - 1 - first);
    /* Numbers go as they are, since jansson's integers stop short of u64. JSON has no nan or inf.
     */
    if (error || (array.numbers && length && line[length - 1] >= '0' && line[length - 1] <= '9'))
        return error ? error : put(line, length);
    json_t *string = cli_json_bytes(line, length);
    char *text = json_dumps(string, JSON_ENCODE_ANY);
    error = text ? put(text, strlen(text)) : ENOMEM;
    json_decref(string);
    free(text);
    return error;
}

static int take_byte(char byte)
{
    bool ends = array.zero_ends ? byte == '\0'
                                : byte == '\n' || byte == '\r' || (array.numbers && byte == ' ');
    bool completes_crlf = array.after_cr && byte == '\n';
    array.after_cr = ends && byte == '\r';
    if (ends) {
        size_t length = array.length;
        array.length = 0;
        return completes_crlf ? 0 : put_element(array.line ? array.line : "", length);
    }
    if (array.length == array.room) {
        char *longer = realloc(array.line, 2 * array.room + 256);
        if (!longer)
            return ENOMEM;
        array.line = longer;
        array.room = 2 * array.room + 256;
    }
    array.line[array.length++] = byte;
    return 0;
}

static int take_bytes(void *user, const void *bytes, size_t count)
{
    (void)user;
    int error = array.begun ? 0 : begin_array();
    for (size_t i = 0; i < count && !error; i++)
        error = take_byte(((const char *)bytes)[i]);
    return error;
}

int cli_begin_data(cli_run *run, const wk_file_sort *sort, wk_output **output)
{
    int code = cli_output(run, output);
    if (code != CLI_DONE || !cli_goes_into_json(run))
        return code;
    array.sort = sort;
    array.output = *output;
    for (int i = 0; i < run->setting_count; i++)
        array.zero_ends |= strcmp(run->settings[i].option->name, "zero-terminated") == 0 &&
                           !cli_given(run, "index");
    return cli_check(run, wk_output_open_callback(run->ctx, take_bytes, NULL, output));
}

static int end_object(cli_run *run, wk_output *data, const json_t *about)
{
    int code = cli_check(run, wk_output_commit(data));
    if (code != CLI_DONE)
        return code;
    char *fields = json_dumps(about, JSON_INDENT(2));
    if (!fields)
        return cli_fail("out of memory");
    if (!array.begun)
        begin_array();
    cli_print(run, "\n  ],%s\n", fields + strlen("{"));
    free(fields);
    return CLI_DONE;
}

int cli_end_data(cli_run *run, wk_output *output, int code, json_t *about)
{
    if (code == CLI_DONE && cli_goes_into_json(run))
        code = end_object(run, output, about);
    else if (code == CLI_DONE && run->json)
        code = cli_report_json(run, json_incref(about));
    if (array.output)
        wk_output_close(output);
    free(array.line);
    json_decref(about);
    return code;
}
