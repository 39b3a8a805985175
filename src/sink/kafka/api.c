#include "sink/kafka/api.h"

#include <dlfcn.h>
#include <string.h>

#define LIBRARY_NAME "librdkafka.so.1"

static const struct {
    const char *name;
    size_t offset;
} functions[] = {
#define FUNCTION_ROW(name) {"rd_kafka_" #name, offsetof(bl_kafka_api, name)},
    BL_KAFKA_FUNCTIONS(FUNCTION_ROW)};

bl_status bl_kafka_api_load(bl_kafka_api *api, bl_error *err)
{
    /* Never closed: librdkafka initializes other libraries in ways that cannot be undone. */
    void *library = dlopen(LIBRARY_NAME, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return bl_fail(err, BL_USAGE,
                       "kafka:// needs librdkafka (%s). On Debian or Ubuntu, install librdkafka1",
                       dlerror());
    for (size_t i = 0; i < BL_COUNT(functions); i++) {
        void *function = dlsym(library, functions[i].name);
        if (!function)
            return bl_fail(err, BL_USAGE, "this librdkafka lacks %s. Install version 2.0 or later",
                           functions[i].name);
        memcpy((char *)api + functions[i].offset, &function, sizeof function);
    }
    return BL_OK;
}

void *bl_kafka_opaque(const rd_kafka_t *handle)
{
    void *library = dlopen(LIBRARY_NAME, RTLD_NOW | RTLD_NOLOAD);
    if (!library)
        return NULL;
    __typeof__(rd_kafka_opaque) *opaque = dlsym(library, "rd_kafka_opaque");
    dlclose(library);
    return opaque ? opaque(handle) : NULL;
}
