/* The binlog files that paths stand for, in reading order, with the names that the server gave. */
#ifndef BL_SOURCE_FILE_LIST_H
#define BL_SOURCE_FILE_LIST_H

#include "base/position.h"
#include "source/log_file.h"

typedef enum bl_name_basis {
    BL_NAME_FROM_PATH,
    BL_NAME_FROM_ROTATE, /* the file's own closing event gives it */
    BL_NAME_FROM_ORDER   /* guessed from the files around it */
} bl_name_basis;

typedef struct bl_listed_file {
    char *path;
    char name[BL_FILE_NAME_SIZE];
    bl_name_basis basis;
    uint32_t time; /* of its creation; 0 if it could not be read */
    uint64_t stored_size;
    bool is_pipe;
    bool is_binlog; /* it has the magic number of one, perhaps of an encrypted one */
    bool is_relay_log;
    bool is_compressed;
    bool is_tail_read;
} bl_listed_file;

/* A zeroed struct is empty. */
typedef struct bl_file_list {
    bl_listed_file *items;
    size_t count;
} bl_file_list;

/*
 * A path may be a file, a pipe, "-", an index file or a folder. `known_name` is a name that the
 * server has used, or "". A folder with several logs gives the files of that one.
 */
BL_MUST_USE bl_status bl_file_list_read(const bl_context *context, const bl_text_list *paths,
                                        const char *known_name, bl_file_list *list, bl_error *err);
void bl_file_list_clear(bl_file_list *list);

/* Drops all files but `count` of them from `first` on. */
void bl_file_list_keep(bl_file_list *list, size_t first, size_t count);

/* The index of the file with this name, or `count`. */
size_t bl_file_list_find(const bl_file_list *list, const char *name);

/* file_names.c */

/* Sets `name` from the path alone: "bin.000001.gz" and "bin.000001.bak" give "bin.000001". */
BL_MUST_USE bl_status bl_listed_file_name_by_path(bl_listed_file *file, bl_error *err);

/* Restores the names of renamed files, sorts the files of one log, and drops second copies. */
BL_MUST_USE bl_status bl_file_list_arrange(const bl_context *context, bl_file_list *list,
                                           const char *known_name, bl_error *err);

#endif
