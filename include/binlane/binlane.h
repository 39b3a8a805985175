/* binlane: change data capture for MySQL and MariaDB, with true 64-bit positions. */
#ifndef BINLANE_BINLANE_H
#define BINLANE_BINLANE_H

#include "binlane/changes.h"
#include "binlane/check.h"
#include "binlane/config.h"
#include "binlane/events.h"
#include "binlane/locate.h"
#include "binlane/pipeline.h"
#include "binlane/state.h"
#include "binlane/types.h"
#include "binlane/undo.h"
#include "binlane/verify.h"

#endif
