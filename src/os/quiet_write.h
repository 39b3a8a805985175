#ifndef BL_OS_QUIET_WRITE_H
#define BL_OS_QUIET_WRITE_H

#include <sys/types.h>

#include "base/span.h"

/* write(2), but a closed pipe or a limit on file size only sets errno and raises no signal. */
ssize_t bl_quiet_write(int fd, bl_span bytes);

#endif
