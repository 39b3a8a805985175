#include "os/library.h"

#include <dlfcn.h>
#include <string.h>

bl_status bl_library_load(const char *file, const bl_library_function *functions, size_t count,
                          void *api, bl_error *err)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return bl_fail(err, BL_USAGE, "%s", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, functions[i].name);
        if (!function)
            return bl_fail(err, BL_USAGE, "%s is too old, and lacks %s", file, functions[i].name);
        memcpy((char *)api + functions[i].offset, &function, sizeof function);
    }
    return BL_OK;
}
