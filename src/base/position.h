/* Comparing, parsing and printing binlog positions. */
#ifndef BL_BASE_POSITION_H
#define BL_BASE_POSITION_H

#include "base/error.h"
#include "base/span.h"

/* The first offset that a 32-bit field cannot hold. */
#define BL_WRAP (UINT64_C(1) << 32)

/* The magic number comes before a file's first event. */
enum {
    BL_FIRST_OFFSET = 4
};

#define BL_POSITION_FORMAT "%s:%" PRIu64
#define BL_POSITION_ARGS(position) (position).file, (position).offset

void bl_position_set(bl_position *position, const char *file, uint64_t offset);

/* The digits after a name's last dot. False when it has none. */
bool bl_file_number(const char *file, uint64_t *number);

/* The name without that dot and number. Empty when it has none. */
bl_span bl_file_stem(const char *file);

/* Whether both names have a number, and differ in nothing else. */
bool bl_files_share_stem(const char *a, const char *b);

/* Writes the name whose number is `distance` away. False when there is none. */
bool bl_file_neighbour(const char *file, int distance, char out[BL_FILE_NAME_SIZE]);

/* By file number, since names stop sorting as text after 999999. */
int bl_file_compare(const char *a, const char *b);

/* Below, at or above zero as FILE:OFFSET is before, at or after `other`. */
int bl_position_compare_at(const char *file, uint64_t offset, const bl_position *other);

static inline int bl_position_compare(const bl_position *a, const bl_position *b)
{
    return bl_position_compare_at(a->file, a->offset, b);
}

/* Parses FILE:POS, dropping any directory before the file name. */
bool bl_position_parse(bl_span text, bl_position *out);

/* The part of a path after its last separator. */
bl_span bl_base_name(bl_span path);

#endif
