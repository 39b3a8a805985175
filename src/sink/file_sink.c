/*
 * Lines in a file, exactly once. A commit syncs the file and then stores its length together with
 * the checkpoint, and a start cuts the file back to that length. Rotation happens only at a commit,
 * so a finished file never changes.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/clock.h"
#include "sink/file_mark.h"
#include "sink/kinds.h"
#include "sink/quiet_write.h"
#include "sink/rotation.h"

/* The disk starts on each such stretch at once, which leaves little for a commit to wait for. */
enum {
    WRITE_BACK_SIZE = 4 * 1024 * 1024
};

typedef struct file_sink {
    bl_sink base;
    const bl_context *context;
    char path[PATH_MAX]; /* absolute */
    int fd;
    bl_file_mark mark; /* as last stored */
    uint64_t length;
    uint64_t written_back;
    bool inside_line; /* a giant record comes in pieces */
    bool usable; /* false after a failure, when the file may lack records that were given to us */
} file_sink;

static uint64_t wall_clock_ms(void)
{
    return bl_wall_clock_ns() / 1000000;
}

static bl_status fail_writing(const file_sink *sink, int number, bl_error *err)
{
    bl_error_set_errno(err, BL_FAILED, number, "cannot write to %s", sink->path);
    if (number != ENOSPC && number != EDQUOT && number != EFBIG)
        return BL_FAILED;
    bl_error_advise(err, "%s and start again%s",
                    number == EFBIG ? "Raise the limit or use --rotate-size,"
                                    : "The disk is full: free some space",
                    sink->base.store ? "; no record is lost" : "");
    return BL_FAILED;
}

static bl_status append(file_sink *sink, bl_span bytes, bl_error *err)
{
    for (size_t at = 0; at < bytes.size;) {
        ssize_t written = bl_quiet_write(sink->fd, bl_span_of(bytes.data + at, bytes.size - at));
        if (written >= 0) {
            at += (size_t)written;
        } else if (errno != EINTR) {
            int number = errno;
            /* Leaves no half line. Should this fail too, the next start does it. */
            if (ftruncate(sink->fd, (off_t)(sink->base.store ? sink->mark.length : sink->length)))
                bl_log(sink->context, BL_LOG_WARNING, "%s ends in an unfinished line", sink->path);
            return fail_writing(sink, number, err);
        }
    }
    sink->length += bytes.size;
    if (bytes.size > 0)
        sink->inside_line = bytes.data[bytes.size - 1] != '\n';
    return BL_OK;
}

/* Syncs the file and then stores the mark, with `journal` unless that is NULL. */
static bl_status store_mark(file_sink *sink, bl_file_phase phase, bl_journal *journal,
                            bl_error *err)
{
    bl_file_mark *mark = &sink->mark;
    bl_store *store = sink->base.store;
    bool grew = sink->length != mark->length;
    bool changed = grew || phase != mark->phase;
    if (changed && (store || phase == BL_FILE_FINISHED) && fdatasync(sink->fd) != 0)
        return fail_writing(sink, errno, err);
    mark->phase = phase;
    mark->length = sink->length;
    if (!store)
        return BL_OK;

    struct stat file;
    if (fstat(sink->fd, &file) != 0 || file.st_nlink == 0 ||
        (uint64_t)file.st_size != sink->length ||
        (changed && !bl_file_fingerprint(sink->fd, sink->length, &mark->fingerprint)))
        return bl_fail(err, BL_BLOCKED,
                       "something else has changed or removed %s. To take records away while "
                       "binlane runs, use --rotate-size or --rotate-time",
                       sink->path);
    bl_journal own = {0};
    if (changed)
        bl_file_mark_save(mark, journal ? journal : &own);
    bl_status status = store->commit(store, journal ? journal : &own, changed, err);
    bl_journal_clear(&own);
    return status;
}

static bl_status open_locked(const char *path, int flags, int *out, bl_error *err)
{
    int fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC | flags, 0666);
    if (fd < 0 && errno == ENOENT && !(flags & O_CREAT))
        return BL_END;
    if (fd < 0)
        return bl_fail_errno(err, errno == ENOSPC ? BL_FAILED : BL_USAGE, errno, "cannot open %s",
                             path);
    if (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(fd);
        return bl_fail(err, BL_BLOCKED,
                       "%s is locked, being in use by another process. Stop that one, or give "
                       "each stream its own --to",
                       path);
    }
    *out = fd;
    return BL_OK;
}

/* Records where our part of the file starts, before anything is written to it. */
static bl_status begin_file(file_sink *sink, bl_error *err)
{
    struct stat file;
    bl_status status = sink->fd < 0 ? open_locked(sink->path, O_CREAT, &sink->fd, err) : BL_OK;
    if (status != BL_OK || (status = bl_sync_folder(sink->path, err)) != BL_OK)
        return status;
    if (fstat(sink->fd, &file) != 0)
        return fail_writing(sink, errno, err);

    bl_file_mark *mark = &sink->mark;
    sink->length = sink->written_back = mark->length = (uint64_t)file.st_size;
    mark->phase = BL_FILE_UNKNOWN;
    mark->inode = file.st_ino;
    if (mark->since_ms == 0 || sink->length == 0)
        mark->since_ms = wall_clock_ms();
    memcpy(mark->path, sink->path, sizeof mark->path);

    char last = '\n';
    if (file.st_size > 0 && pread(sink->fd, &last, 1, file.st_size - 1) == 1 && last != '\n')
        status = append(sink, bl_span_text("\n"), err);
    return status == BL_OK ? store_mark(sink, BL_FILE_OPEN, NULL, err) : status;
}

static bl_status put_aside(file_sink *sink, bl_error *err)
{
    bl_status status = bl_rotate_file(sink->path, &sink->mark.finished, err);
    close(sink->fd);
    sink->fd = -1;
    return status;
}

static bool is_due(const file_sink *sink)
{
    const bl_config *config = sink->context->config;
    if (sink->inside_line)
        return false;
    if (config->rotate_size && sink->length >= config->rotate_size)
        return true;
    return config->rotate_time && sink->length > 0 &&
           wall_clock_ms() >= sink->mark.since_ms + config->rotate_time;
}

static bl_status fail_unusable(const file_sink *sink, bl_error *err)
{
    return bl_fail(err, BL_FAILED, "an earlier write to %s has failed", sink->path);
}

static bl_status file_commit(bl_sink *base, bl_journal *journal, bl_error *err)
{
    file_sink *sink = (file_sink *)base;
    if (!sink->usable)
        return fail_unusable(sink, err);
    bool rotates = is_due(sink);
    bl_status status = store_mark(sink, rotates ? BL_FILE_FINISHED : BL_FILE_OPEN, journal, err);
    if (status == BL_OK && rotates && (status = put_aside(sink, err)) == BL_OK)
        status = begin_file(sink, err);
    sink->usable = status == BL_OK;
    base->wants_commit = false;
    return status;
}

static bl_status file_check(bl_sink *base, bl_error *err)
{
    file_sink *sink = (file_sink *)base;
    if (!is_due(sink))
        return BL_OK;
    base->wants_commit = base->store && sink->length != sink->mark.length;
    return base->wants_commit ? BL_OK : file_commit(base, NULL, err);
}

static bl_status file_write(bl_sink *base, const bl_batch *batch, bl_error *err)
{
    file_sink *sink = (file_sink *)base;
    if (!sink->usable)
        return fail_unusable(sink, err);
    if (sink->length == 0)
        sink->mark.since_ms = wall_clock_ms();
    bl_status status = append(sink, bl_buffer_view(&batch->bytes), err);
    sink->usable = status == BL_OK;
    if (status != BL_OK)
        return status;
    if (base->store && sink->length - sink->written_back >= WRITE_BACK_SIZE) {
        (void)sync_file_range(sink->fd, (off_t)sink->written_back, 0, SYNC_FILE_RANGE_WRITE);
        sink->written_back = sink->length;
    }
    return file_check(base, err);
}

static void file_free(bl_sink *base)
{
    file_sink *sink = (file_sink *)base;
    bl_error err;
    if (sink->usable && sink->length == sink->mark.length &&
        store_mark(sink, BL_FILE_CLOSED, NULL, &err) != BL_OK)
        bl_log(sink->context, BL_LOG_WARNING, "%s", err.message);
    if (sink->fd >= 0)
        close(sink->fd);
    bl_store_free(base->store);
    free(sink);
}

static bl_status cut_back(const file_sink *sink, int fd, const char *path, bl_error *err)
{
    uint64_t dropped = 0;
    bl_status status = bl_file_mark_restore(&sink->mark, fd, path, &dropped, err);
    if (status == BL_OK && dropped > 0)
        bl_log(sink->context, BL_LOG_INFO,
               "took back the %" PRIu64 " bytes of %s that came after the checkpoint", dropped,
               path);
    return status;
}

/* The records after the checkpoint will go to the new file, so the old one must not keep them. */
static void leave_old_file(file_sink *sink)
{
    const char *path = sink->mark.path;
    bl_error err;
    int fd = -1;
    bool is_tidy = sink->mark.phase != BL_FILE_OPEN || (open_locked(path, 0, &fd, &err) == BL_OK &&
                                                        bl_file_mark_matches(&sink->mark, fd) &&
                                                        cut_back(sink, fd, path, &err) == BL_OK);
    if (fd >= 0)
        close(fd);
    bl_log(sink->context, is_tidy ? BL_LOG_INFO : BL_LOG_WARNING,
           "the records so far are in the first %" PRIu64 " bytes of %s; later ones go to %s",
           sink->mark.length, path, sink->path);
    sink->mark = (bl_file_mark){0};
}

static bl_status refuse(const file_sink *sink, bl_error *err)
{
    struct stat file = {0};
    const char *finding = "another file: its content differs";
    if (sink->fd < 0)
        finding = "missing";
    else if (fstat(sink->fd, &file) == 0 && (uint64_t)file.st_size < sink->mark.length)
        finding = "shorter";
    return bl_fail(err, BL_BLOCKED,
                   "the state says that %s holds %" PRIu64 " bytes of records, but it is %s. Put "
                   "the file back, or go on in a new file by giving --to another path",
                   sink->path, sink->mark.length, finding);
}

/* Brings the file in line with the mark. */
static bl_status recover(file_sink *sink, bl_error *err)
{
    const bl_file_mark *mark = &sink->mark;
    bl_status status = open_locked(sink->path, 0, &sink->fd, err);
    if (bl_is_error(status))
        return status;
    if (mark->phase == BL_FILE_UNKNOWN)
        return BL_OK;

    bool same_path = strcmp(mark->path, sink->path) == 0;
    bool matches = sink->fd >= 0 && bl_file_mark_matches(mark, sink->fd);
    if (matches && (same_path || mark->length > 0)) {
        status = cut_back(sink, sink->fd, sink->path, err);
        return status == BL_OK && mark->phase == BL_FILE_FINISHED ? put_aside(sink, err) : status;
    }
    if (!same_path)
        leave_old_file(sink);
    else if (mark->phase == BL_FILE_FINISHED)
        sink->mark.finished++; /* the kill came after the renaming */
    else if (sink->fd >= 0 || mark->length > 0)
        return refuse(sink, err);
    return BL_OK;
}

/* Like realpath, for a file that need not exist. */
static bl_status resolve(const char *path, char *out, bl_error *err)
{
    if (realpath(path, out))
        return BL_OK;
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    char folder[PATH_MAX] = ".";
    if (errno != ENOENT || *name == '\0' ||
        (slash && !bl_span_copy(bl_span_of(path, (size_t)(name - path)), folder, sizeof folder)) ||
        !realpath(folder, out))
        return bl_fail_errno(err, BL_USAGE, errno, "cannot open %s", path);
    size_t size = strcmp(out, "/") == 0 ? 0 : strlen(out);
    out[size++] = '/';
    if (!bl_span_copy(bl_span_text(name), out + size, PATH_MAX - size))
        return bl_fail_errno(err, BL_USAGE, ENAMETOOLONG, "cannot open %s", path);
    return BL_OK;
}

bl_status bl_file_sink_open(const bl_context *context, const char *path, bl_store *store,
                            bl_sink **out, bl_error *err)
{
    file_sink *sink = calloc(1, sizeof *sink);
    if (!sink) {
        bl_store_free(store);
        return bl_fail_memory(err);
    }
    sink->base = (bl_sink){.is_file = true,
                           .store = store,
                           .write = file_write,
                           .commit = file_commit,
                           .check = file_check,
                           .free = file_free};
    sink->context = context;
    sink->fd = -1;
    bl_status status = resolve(path, sink->path, err);
    if (status == BL_OK && store)
        status = bl_file_mark_load(store, &sink->mark, err);
    if (status == BL_OK)
        status = recover(sink, err);
    if (status == BL_OK)
        status = begin_file(sink, err);
    if (status != BL_OK) {
        file_free(&sink->base);
        return status;
    }
    sink->usable = true;
    *out = &sink->base;
    return BL_OK;
}
