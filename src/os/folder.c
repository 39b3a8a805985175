#include "os/folder.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/buffer.h"

bool bl_is_folder(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

static bool add_if_regular(const char *folder, const char *name, bl_text_list *paths)
{
    bl_buffer path = {0};
    struct stat about;
    bl_buffer_printf(&path, "%s%s%s", folder,
                     bl_span_ends_with(bl_span_text(folder), "/") ? "" : "/", name);
    const char *text = bl_buffer_terminated(&path);
    bool is_wanted = name[0] != '.' && stat(text, &about) == 0 && S_ISREG(about.st_mode);
    bool ok = !path.failed && (!is_wanted || bl_text_list_add(paths, text));
    bl_buffer_clear(&path);
    return ok;
}

bl_status bl_folder_list(const char *folder, bl_text_list *paths, bl_error *err)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return bl_fail_errno(err, errno == ENOMEM ? BL_FAILED : BL_USAGE, errno, "cannot list %s",
                             folder);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        ok = ok && add_if_regular(folder, entries[i]->d_name, paths);
        free(entries[i]);
    }
    free((void *)entries);
    return ok ? BL_OK : bl_fail_memory(err);
}
