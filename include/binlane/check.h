/* Whether a server is ready for capture and, if not, what fixes it. */
#ifndef BINLANE_CHECK_H
#define BINLANE_CHECK_H

#include "binlane/types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum bl_severity {
    BL_SEVERITY_OK = 0,
    BL_SEVERITY_WARNING = 1, /* capture works, with a limit that the message names */
    BL_SEVERITY_ERROR = 2    /* capture would stop, or miss changes */
} bl_severity;

/* Only the library allocates these, so later releases may add fields at the end. */
typedef struct bl_finding {
    bl_severity severity;
    const char *name;    /* short and stable, such as "binlog-format" */
    const char *message; /* can hold names from the server */
    const char *fix;     /* one SQL statement for an administrator; NULL when none can fix it */
} bl_finding;

/* The finding is valid until the function returns. */
typedef void bl_finding_fn(void *user, const bl_finding *finding);

/* Changes nothing on the server. BL_OK means that the checks ran, whatever they found. */
BL_API BL_MUST_USE bl_status bl_check(const bl_config *config, bl_finding_fn *report, void *user,
                                      bl_error *err);

#ifdef __cplusplus
}
#endif

#endif
