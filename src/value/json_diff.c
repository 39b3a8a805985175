/*
 * Edits are made on the printed text, whose layout is fixed: at most one space, after a comma or a
 * colon, and keys ordered by length and then by bytes. That needs no tree and no allocation.
 */
#include "base/reader.h"
#include "value/binary_json.h"
#include "value/charset.h"
#include "value/escape.h"

typedef enum edit_op {
    EDIT_REPLACE,
    EDIT_INSERT,
    EDIT_REMOVE
} edit_op;

typedef struct edit {
    edit_op op;
    bl_span path;
    bl_span value;
} edit;

/* One leg of a JSON path: a member's name, still escaped, or an array index. */
typedef struct leg {
    bool is_member;
    bool from_end;
    bl_span name;
    uint64_t index;
} leg;

/* An item of a container, or when `found` is false the place where it would go. */
typedef struct place {
    bool found;
    size_t start; /* of its key, or of its value in an array */
    size_t value;
    size_t end;
} place;

static bl_status read_edit(bl_reader *in, edit *out, bl_error *err)
{
    uint8_t op = bl_reader_u8(in);
    out->op = (edit_op)op;
    out->path = bl_reader_lenenc_bytes(in);
    out->value = op == EDIT_REMOVE ? bl_span_of(NULL, 0) : bl_reader_lenenc_bytes(in);
    if (op > EDIT_REMOVE || bl_reader_overran(in))
        return bl_fail(err, BL_CORRUPT, "a partial JSON update is malformed");
    return BL_OK;
}

static uint8_t byte_at(bl_span text, size_t at)
{
    return at < text.size ? text.data[at] : 0;
}

/* `at` is at the opening quote. */
static size_t string_end(bl_span text, size_t at)
{
    for (at++; at < text.size && text.data[at] != '"'; at++)
        at += text.data[at] == '\\';
    return at < text.size ? at + 1 : text.size;
}

static size_t value_end(bl_span text, size_t at)
{
    size_t depth = 0;
    while (at < text.size) {
        uint8_t byte = text.data[at];
        bool closes = byte == ']' || byte == '}';
        if (depth == 0 && (closes || byte == ','))
            break;
        depth = depth + (byte == '[' || byte == '{') - closes;
        at = byte == '"' ? string_end(text, at) : at + 1;
    }
    return at;
}

/* The server escapes only ASCII, in keys and in paths. */
static uint8_t next_name_byte(bl_reader *in)
{
    static const uint8_t controls[UINT8_MAX + 1] = {
        ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
    uint8_t byte = bl_reader_u8(in);
    if (byte != '\\')
        return byte;
    byte = bl_reader_u8(in);
    if (byte != 'u')
        return controls[byte] ? controls[byte] : byte;
    bl_reader_skip(in, 2);
    int high = bl_hex_digit(bl_reader_u8(in));
    return (uint8_t)(high * 16 + bl_hex_digit(bl_reader_u8(in)));
}

static int compare_names(bl_span a, bl_span b)
{
    bl_reader left = bl_reader_over(a);
    bl_reader right = bl_reader_over(b);
    int order = 0;
    while (bl_reader_left(&left) > 0 && bl_reader_left(&right) > 0) {
        int difference = next_name_byte(&left) - next_name_byte(&right);
        order = order != 0 ? order : difference;
    }
    int by_length = (bl_reader_left(&left) > 0) - (bl_reader_left(&right) > 0);
    return by_length != 0 ? by_length : order;
}

static bl_span read_name(bl_reader *path)
{
    bl_span rest = bl_span_of(path->at, bl_reader_left(path));
    bool quoted = bl_reader_peek(path) == '"';
    size_t size = 0;
    bl_reader_skip(path, quoted);
    if (quoted)
        size = string_end(rest, 0) - 2;
    while (!quoted && size < rest.size && rest.data[size] != '.' && rest.data[size] != '[')
        size++;
    bl_span name = bl_reader_bytes(path, size);
    if (quoted && bl_reader_u8(path) != '"')
        bl_reader_invalidate(path);
    return name;
}

static bool read_leg(bl_reader *path, leg *out)
{
    uint8_t mark = bl_reader_u8(path);
    *out = (leg){.is_member = mark == '.'};
    if (out->is_member) {
        out->name = read_name(path);
        return !bl_reader_overran(path);
    }
    bl_span rest = bl_span_of(path->at, bl_reader_left(path));
    bl_span index = bl_span_split(&rest, ']');
    bl_reader_skip(path, index.size + 1);
    if (mark != '[' || bl_reader_overran(path))
        return false;
    out->from_end = bl_span_starts_with(index, "last");
    if (out->from_end && !bl_span_is(bl_span_split(&index, '-'), "last"))
        return false;
    return (out->from_end && index.size == 0) || bl_span_to_u64(index, &out->index);
}

static size_t past_separator(bl_span text, size_t at)
{
    return byte_at(text, at + 1) == ' ' ? at + 2 : at + 1;
}

static size_t next_item(bl_span text, size_t end)
{
    return byte_at(text, end) == ',' ? past_separator(text, end) : end;
}

static place find_member(bl_span text, size_t at, bl_span name)
{
    while (byte_at(text, at) == '"') {
        size_t key_end = string_end(text, at);
        if (byte_at(text, key_end) != ':')
            break;
        int order = compare_names(bl_span_of(text.data + at + 1, key_end - at - 2), name);
        if (order > 0)
            break;
        size_t value = past_separator(text, key_end);
        size_t end = value_end(text, value);
        if (order == 0)
            return (place){true, at, value, end};
        at = next_item(text, end);
    }
    return (place){false, at, at, at};
}

/* Counts the items that it passes in `passed`. */
static place find_index(bl_span text, size_t at, uint64_t index, uint64_t *passed)
{
    for (*passed = 0;; ++*passed) {
        size_t end = value_end(text, at);
        if (end == at || *passed == index)
            return (place){end > at, at, at, end};
        at = next_item(text, end);
    }
}

static place find_item(bl_span text, size_t at, const leg *step)
{
    uint64_t count;
    if (step->is_member)
        return find_member(text, at, step->name);
    if (!step->from_end)
        return find_index(text, at, step->index, &count);
    find_index(text, at, UINT64_MAX, &count);
    if (step->index >= count)
        return (place){false, at, at, at};
    return find_index(text, at, count - 1 - step->index, &count);
}

/* False when the path's parent is not in the document. */
static bool resolve_path(bl_span text, bl_span path_text, place *target, leg *last)
{
    bl_reader path = bl_reader_over(path_text);
    *target = (place){true, 0, 0, text.size};
    if (bl_reader_u8(&path) != '$')
        return false;
    while (bl_reader_left(&path) > 0) {
        if (!target->found || !read_leg(&path, last))
            return false;
        if (byte_at(text, target->value) == (last->is_member ? '{' : '['))
            *target = find_item(text, target->value + 1, last);
        else if (last->is_member || last->index > 0)
            return false;
        /* Otherwise, [0] of a non-array is the value itself. */
    }
    return true;
}

static void splice(bl_buffer *text, size_t start, size_t end, bl_span with)
{
    if (!bl_buffer_reserve(text, with.size))
        return;
    memmove(text->data + start + with.size, text->data + end, text->size - end);
    if (with.data)
        memcpy(text->data + start, with.data, with.size);
    text->size = text->size - (end - start) + with.size;
}

static void remove_item(bl_buffer *text, place item)
{
    if (text->data[item.end] == ',')
        item.end = past_separator(bl_buffer_view(text), item.end);
    else if (text->data[item.start - 1] == ' ')
        item.start -= 2;
    else if (text->data[item.start - 1] == ',')
        item.start--;
    splice(text, item.start, item.end, bl_span_of(NULL, 0));
}

static void write_key(bl_buffer *out, bl_span name)
{
    bl_reader in = bl_reader_over(name);
    bl_buffer_byte(out, '"');
    while (bl_reader_left(&in) > 0) {
        uint8_t byte = next_name_byte(&in);
        uint8_t *room = bl_buffer_reserve(out, bl_escaped_room(1));
        if (room)
            bl_buffer_commit(out, bl_put_escaped(room, bl_span_of(&byte, 1)));
    }
    bl_buffer_text(out, "\": ");
}

static bl_status insert_item(bl_buffer *text, size_t at, const leg *step, bl_span value,
                             bl_buffer *work, bl_error *err)
{
    bool is_last = text->data[at] == ']' || text->data[at] == '}';
    bool is_first = text->data[at - 1] == '[' || text->data[at - 1] == '{';
    bl_buffer_text(work, is_last && !is_first ? ", " : "");
    if (step->is_member)
        write_key(work, step->name);
    bl_status status = bl_utf8_repair(work, 0, err);
    if (status == BL_OK)
        status = bl_json_print(value, work, err);
    bl_buffer_text(work, is_last ? "" : ", ");
    if (status == BL_OK)
        splice(text, at, at, bl_buffer_view(work));
    return status;
}

static bl_status apply(const edit *change, bl_buffer *text, bl_buffer *work, bl_error *err)
{
    place target;
    leg last = {0};
    bool reached = resolve_path(bl_buffer_view(text), change->path, &target, &last);
    bool is_root = target.start == 0;
    bool inserts = change->op == EDIT_INSERT && !(target.found && last.is_member);
    bool fits =
        inserts ? !is_root && (!target.found || target.start == target.value) : target.found;
    if (!reached || !fits || (is_root && change->op == EDIT_REMOVE))
        return bl_fail(err, BL_CORRUPT,
                       "a partial JSON update does not fit the document before it");
    bl_buffer_reset(work);
    if (inserts)
        return insert_item(text, target.start, &last, change->value, work, err);
    if (change->op == EDIT_REMOVE) {
        remove_item(text, target);
        return BL_OK;
    }
    bl_status status = bl_json_print(change->value, work, err);
    if (status == BL_OK)
        splice(text, target.value, target.end, bl_buffer_view(work));
    return status;
}

bl_status bl_json_diff_apply(bl_span diff, bl_buffer *text, bl_buffer *work, bl_error *err)
{
    bl_reader in = bl_reader_over(diff);
    bl_status status = bl_buffer_check(text, err);
    while (status == BL_OK && bl_reader_left(&in) > 0) {
        edit change;
        status = read_edit(&in, &change, err);
        if (status == BL_OK)
            status = apply(&change, text, work, err);
        if (status == BL_OK && (text->failed || work->failed))
            status = bl_fail_memory(err);
    }
    return status;
}

static bl_status print_edit(const edit *change, bl_buffer *out, bl_error *err)
{
    static const char *const names[] = {"replace", "insert", "remove"};
    bl_status status = BL_OK;
    bl_buffer_text(out, "{\"op\":\"");
    bl_buffer_text(out, names[change->op]);
    bl_buffer_text(out, "\",\"path\":");
    bl_json_string(out, change->path);
    if (change->op != EDIT_REMOVE) {
        bl_buffer_text(out, ",\"value\":");
        status = bl_json_print(change->value, out, err);
    }
    bl_buffer_byte(out, '}');
    return status;
}

bl_status bl_json_diff_print(bl_span diff, bl_buffer *out, bl_error *err)
{
    bl_reader in = bl_reader_over(diff);
    size_t start = out->size;
    bl_buffer_byte(out, '[');
    while (bl_reader_left(&in) > 0) {
        edit change;
        bl_status status = read_edit(&in, &change, err);
        if (status == BL_OK)
            status = print_edit(&change, out, err);
        if (status != BL_OK)
            return status;
        bl_buffer_text(out, bl_reader_left(&in) > 0 ? "," : "");
    }
    bl_buffer_byte(out, ']');
    return bl_utf8_repair(out, start, err);
}
