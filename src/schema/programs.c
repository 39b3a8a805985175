#include "schema/programs.h"

#include <stdlib.h>

#include "schema/entries.h"
#include "schema/names.h"

static bool has_name(const bl_program *program, const bl_table_name *name)
{
    if (program->kind == BL_PROGRAM_FUNCTION ? !bl_name_equal(program->name.table, name->table)
                                             : strcmp(program->name.table, name->table) != 0)
        return false;
    return strcmp(program->name.db, name->db) == 0;
}

bl_program *bl_program_find(const bl_schema *schema, bl_program_kind kind,
                            const bl_table_name *name)
{
    bl_program *program = schema->programs;
    while (program && (program->kind != kind || !has_name(program, name)))
        program = program->next;
    return program;
}

static void free_program(bl_program *program)
{
    bl_table_name_clear(&program->name);
    free(program->table);
    free((void *)program->body.sql.data);
    free((void *)program->body.db.data);
    free(program);
}

static char *copy_name(const bl_schema *schema, const char *name)
{
    char *copy = strdup(name ? name : "");
    if (copy && schema->fold_names)
        bl_name_fold(copy);
    return copy;
}

bool bl_program_add(bl_schema *schema, const bl_program *program)
{
    bl_program *copy = malloc(sizeof *copy);
    if (!copy)
        return false;
    *copy = *program;
    copy->name.db = copy_name(schema, program->name.db);
    copy->name.table = copy_name(schema, program->name.table);
    copy->table = copy_name(schema, program->table);
    copy->body.sql.data = (const uint8_t *)bl_span_dup(program->body.sql);
    copy->body.db.data = (const uint8_t *)bl_span_dup(program->body.db);

    bool allocated = copy->name.db && copy->name.table && copy->table && copy->body.sql.data &&
                     copy->body.db.data;
    if (!allocated || bl_program_find(schema, copy->kind, &copy->name)) {
        free_program(copy);
        return allocated;
    }
    copy->next = schema->programs;
    schema->programs = copy;
    return true;
}

bool bl_programs_add_all(bl_schema *schema, const bl_schema *from)
{
    const bl_program *program = from->programs;
    while (program && bl_program_add(schema, program))
        program = program->next;
    return program == NULL;
}

void bl_program_remove(bl_schema *schema, bl_program *program)
{
    if (!program)
        return;
    bl_program **link = &schema->programs;
    while (*link != program)
        link = &(*link)->next;
    *link = program->next;
    free_program(program);
}

static bool replace_name(char **name, const char *with)
{
    char *copy = strdup(with);
    if (!copy)
        return false;
    free(*name);
    *name = copy;
    return true;
}

/* RENAME TABLE also renames views. */
static bool apply_rename(bl_program *program, const bl_effect *effect)
{
    char **name = program->kind == BL_PROGRAM_VIEW ? &program->name.table : &program->table;
    if (strcmp(program->name.db, effect->old_db) != 0 || strcmp(*name, effect->old_table) != 0)
        return true;
    return replace_name(&program->name.db, effect->db) && replace_name(name, effect->table);
}

static bool is_dropped_with(const bl_program *program, const bl_effect *drop)
{
    return strcmp(program->name.db, drop->db) == 0 &&
           (!drop->table || strcmp(program->table, drop->table) == 0);
}

bool bl_programs_apply_effect(bl_schema *schema, const bl_effect *effect)
{
    bl_program *next = NULL;
    for (bl_program *program = schema->programs; program; program = next) {
        next = program->next;
        if (effect->kind == BL_EFFECT_DROP && is_dropped_with(program, effect))
            bl_program_remove(schema, program);
        else if (effect->kind == BL_EFFECT_RENAME && !apply_rename(program, effect))
            return false;
    }
    return true;
}
