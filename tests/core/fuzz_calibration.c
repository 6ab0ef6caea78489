/* Whatever reads as a calibration predicts finite times, and its text reads again. */
#include "core/placement/model.h"
#include "support/fuzz.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static wki_model model;
    const wki_software software = {"0.1.0", "avx512"};
    char problem[WKI_PROBLEM_BYTES];
    char *text = strndup((const char *)data, size);
    bool sound = text && wki_model_parse(text, software, &model, problem) == WKI_MODEL_SOUND;
    free(text);
    if (!sound)
        return 0;
    for (wki_work_kind work = WKI_NO_WORK + 1; work < WKI_WORK_END; work++) {
        double ns = wki_threads_ns(&model, work, (double)(size * size), 1 + (int)(size % 64));
        if (!(ns > 0 && isfinite(ns)))
            abort();
    }
    text = wki_model_text(&model, software);
    if (text && wki_model_parse(text, software, &model, problem) != WKI_MODEL_SOUND)
        abort();
    free(text);
    return 0;
}
