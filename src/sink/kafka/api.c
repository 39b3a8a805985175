#include "sink/kafka/api.h"

#include <dlfcn.h>

#include "os/library.h"

#define LIBRARY_NAME "librdkafka.so.1"

static const bl_library_function functions[] = {
#define FUNCTION_ROW(name) {"rd_kafka_" #name, offsetof(bl_kafka_api, name)},
    BL_KAFKA_FUNCTIONS(FUNCTION_ROW)};

bl_status bl_kafka_api_load(bl_kafka_api *api, bl_error *err)
{
    if (bl_library_load(LIBRARY_NAME, functions, BL_COUNT(functions), api, err) == BL_OK)
        return BL_OK;
    bl_error_prepend(err, "kafka:// needs librdkafka 2.0 or later");
    return bl_error_advise(err, "On Debian or Ubuntu, install librdkafka1");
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
