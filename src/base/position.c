#include "base/position.h"

#include <stdio.h>

void bl_position_set(bl_position *position, const char *file, uint64_t offset)
{
    if (position->file != file)
        (void)snprintf(position->file, sizeof position->file, "%s", file);
    position->offset = offset;
}

bool bl_file_number(const char *file, uint64_t *number)
{
    const char *dot = strrchr(file, '.');
    return dot && bl_span_to_u64(bl_span_text(dot + 1), number);
}

bl_span bl_file_stem(const char *file)
{
    uint64_t number = 0;
    return bl_span_of(file,
                      bl_file_number(file, &number) ? (size_t)(strrchr(file, '.') - file) : 0);
}

bool bl_files_share_stem(const char *a, const char *b)
{
    return bl_file_stem(a).size > 0 && bl_span_equal(bl_file_stem(a), bl_file_stem(b));
}

bool bl_file_neighbour(const char *file, int distance, char out[BL_FILE_NAME_SIZE])
{
    uint64_t number = 0;
    if (!bl_file_number(file, &number) || number > INT32_MAX || (int64_t)number + distance < 1)
        return false;
    bl_span stem = bl_file_stem(file);
    return snprintf(out, BL_FILE_NAME_SIZE, "%.*s.%06" PRId64, BL_SPAN_ARGS(stem),
                    (int64_t)number + distance) < BL_FILE_NAME_SIZE;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* Streams compare for each event, so the usual case is not parsed: numbers of the same length. */
static bool differ_only_in_digits(const char *a, const char *b)
{
    for (; *a == *b && *a != '\0'; a++)
        b++;
    for (; bl_is_digit(*a) && bl_is_digit(*b); a++)
        b++;
    return *a == '\0' && *b == '\0';
}

int bl_file_compare(const char *a, const char *b)
{
    int as_text = strcmp(a, b);
    if (as_text == 0 || differ_only_in_digits(a, b))
        return as_text;
    uint64_t number_a = 0;
    uint64_t number_b = 0;
    if (!bl_file_number(a, &number_a) || !bl_file_number(b, &number_b))
        return as_text;
    return number_a == number_b ? as_text : compare_numbers(number_a, number_b);
}

int bl_position_compare_at(const char *file, uint64_t offset, const bl_position *other)
{
    int order = bl_file_compare(file, other->file);
    return order != 0 ? order : compare_numbers(offset, other->offset);
}

bl_span bl_base_name(bl_span path)
{
    size_t start = path.size;
    while (start > 0 && path.data[start - 1] != '/' && path.data[start - 1] != '\\')
        start--;
    return start == 0 ? path : bl_span_of(path.data + start, path.size - start);
}

bool bl_position_parse(bl_span text, bl_position *out)
{
    bl_span rest = bl_base_name(bl_span_trim(text));
    bl_span file = bl_span_split(&rest, ':');
    return file.size > 0 && bl_span_copy(file, out->file, sizeof out->file) &&
           bl_span_to_u64(bl_span_trim(rest), &out->offset);
}
