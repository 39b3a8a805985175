/* Parses --where. Values may lack quotes, since the shell often takes them. */
#include "change/where_terms.h"

#include "base/reader.h"

enum {
    MAX_NAME_PARTS = 3
};

typedef struct parser {
    bl_reader in;
    bl_buffer *terms;
    bl_buffer word;
    const char *expected; /* set at the first syntax error */
    bool out_of_memory;
} parser;

static const struct {
    const char *symbol;
    unsigned relations;
    bool negated;
} operators[] = {
    {"<=>", BL_IS_EQUAL, false},
    {"<=", BL_IS_LESS | BL_IS_EQUAL, false},
    {">=", BL_IS_GREATER | BL_IS_EQUAL, false},
    {"<>", BL_IS_EQUAL, true},
    {"!=", BL_IS_EQUAL, true},
    {"==", BL_IS_EQUAL, false},
    {"=", BL_IS_EQUAL, false},
    {"<", BL_IS_LESS, false},
    {">", BL_IS_GREATER, false},
};

static bool is_among(uint8_t byte, const char *choices)
{
    return byte != 0 && strchr(choices, byte) != NULL;
}

static bool is_in_name(uint8_t byte)
{
    return bl_is_letter(byte) || bl_is_digit(byte) || byte >= 0x80 || is_among(byte, "_$@-");
}

static void skip_spaces(bl_reader *in)
{
    while (is_among(bl_reader_peek(in), " \t\r\n"))
        bl_reader_skip(in, 1);
}

/* Takes a symbol, or a whole word in any letter case. */
static bool accept(bl_reader *in, const char *text)
{
    bl_reader ahead = *in;
    skip_spaces(&ahead);
    if (!bl_span_is_nocase(bl_reader_bytes(&ahead, strlen(text)), text) ||
        (bl_is_letter(text[strlen(text) - 1]) && is_in_name(bl_reader_peek(&ahead))))
        return false;
    *in = ahead;
    return true;
}

static bool expect(parser *self, bool is_there, const char *what)
{
    if (!is_there && !self->expected)
        self->expected = what;
    return !self->expected;
}

static bool accept_join(bl_reader *in, bl_term_join *join)
{
    *join = BL_TERM_AND;
    if (accept(in, "AND") || accept(in, "&&"))
        return true;
    *join = BL_TERM_OR;
    return accept(in, "OR") || accept(in, "||");
}

/* The quote stands for itself when it is doubled or, in a value, after a backslash. */
static void take_quoted(parser *self)
{
    bl_reader *in = &self->in;
    uint8_t quote = bl_reader_u8(in);
    while (expect(self, bl_reader_left(in) > 0, "a closing quote")) {
        uint8_t byte = bl_reader_u8(in);
        uint8_t next = bl_reader_peek(in);
        if (byte == quote && next != quote)
            return;
        if (byte == quote || (byte == '\\' && quote != '`' && is_among(next, "\\'\"")))
            byte = bl_reader_u8(in);
        bl_buffer_byte(&self->word, byte);
    }
}

static void keep_word(parser *self, bl_text_list *list)
{
    const char *word = bl_buffer_terminated(&self->word);
    self->out_of_memory |= self->word.failed || !bl_text_list_add(list, word);
    bl_buffer_reset(&self->word);
}

static bl_term_image take_image(bl_reader *in)
{
    if (accept(in, "before.") || accept(in, "old."))
        return BL_TERM_BEFORE;
    return accept(in, "after.") || accept(in, "new.") ? BL_TERM_AFTER : BL_TERM_EITHER;
}

static void take_name(parser *self, bl_term *term)
{
    bl_reader *in = &self->in;
    do {
        skip_spaces(in);
        if (is_among(bl_reader_peek(in), "`\""))
            take_quoted(self);
        while (is_in_name(bl_reader_peek(in)))
            bl_buffer_byte(&self->word, bl_reader_u8(in));
        expect(self, self->word.size > 0 && term->name.count < MAX_NAME_PARTS, "a column's name");
        keep_word(self, &term->name);
    } while (!self->expected && !self->out_of_memory && accept(in, "."));
}

static bool ends_bare_value(bl_reader in, bool in_list)
{
    bl_term_join ignored;
    uint8_t next = bl_reader_peek(&in);
    bool follows_space = is_among(next, " \t\r\n&|");
    return next == 0 || is_among(next, in_list ? ",)" : ";") || is_among(next, "=<>(") ||
           (follows_space && accept_join(&in, &ignored));
}

/* Returns false for the word NULL, which is not added. */
static bool take_value(parser *self, bl_term *term, bool in_list)
{
    bl_reader *in = &self->in;
    skip_spaces(in);
    if (is_among(bl_reader_peek(in), "'\"")) {
        take_quoted(self);
        keep_word(self, &term->values);
        return true;
    }
    bl_reader start = *in;
    while (!ends_bare_value(*in, in_list))
        bl_reader_skip(in, 1);
    bl_span text =
        bl_span_trim(bl_reader_bytes(&start, bl_reader_left(&start) - bl_reader_left(in)));
    if (!expect(self, text.size > 0, "a value") || bl_span_is_nocase(text, "NULL"))
        return false;
    bl_buffer_span(&self->word, text);
    keep_word(self, &term->values);
    return true;
}

static void take_list(parser *self, bl_term *term)
{
    term->relations = BL_IS_EQUAL;
    expect(self, accept(&self->in, "("), "( after IN");
    do
        expect(self, take_value(self, term, true), "a value other than NULL");
    while (!self->expected && accept(&self->in, ","));
    expect(self, accept(&self->in, ")"), "a comma or )");
}

static void take_comparison(parser *self, bl_term *term)
{
    size_t i = 0;
    while (i < BL_COUNT(operators) && !accept(&self->in, operators[i].symbol))
        i++;
    if (!expect(self, i < BL_COUNT(operators), "=, !=, <, <=, >, >=, IN, BETWEEN or IS NULL") ||
        i == BL_COUNT(operators))
        return;
    term->relations = operators[i].relations;
    term->negated = operators[i].negated;
    expect(self, take_value(self, term, false) || term->relations == BL_IS_EQUAL,
           "a value other than NULL");
}

static void clear_term(bl_term *term)
{
    bl_text_list_clear(&term->name);
    bl_text_list_clear(&term->values);
}

static void keep_term(parser *self, bl_term *term)
{
    bl_buffer_append(self->terms, term, sizeof *term);
    self->out_of_memory |= self->terms->failed;
    if (self->terms->failed)
        clear_term(term);
}

/* It becomes two terms. */
static void take_range(parser *self, bl_term *lower)
{
    bl_term upper = {
        .join = BL_TERM_AND, .image = lower->image, .relations = BL_IS_LESS | BL_IS_EQUAL};
    lower->relations = BL_IS_GREATER | BL_IS_EQUAL;
    self->out_of_memory |= !bl_text_list_add_all(&upper.name, &lower->name);
    expect(self,
           take_value(self, lower, false) && accept(&self->in, "AND") &&
               take_value(self, &upper, false),
           "two values with AND between them");
    keep_term(self, lower);
    *lower = upper;
}

static void take_term(parser *self, bl_term_join join)
{
    bl_reader *in = &self->in;
    bl_term term = {.join = join, .image = take_image(in)};
    take_name(self, &term);
    if (accept(in, "IS")) {
        term.negated = accept(in, "NOT");
        expect(self, accept(in, "NULL"), "NULL after IS");
    } else if (accept(in, "NOT")) {
        term.negated = expect(self, accept(in, "IN"), "IN after NOT");
        take_list(self, &term);
    } else if (accept(in, "IN")) {
        take_list(self, &term);
    } else if (accept(in, "BETWEEN")) {
        take_range(self, &term);
    } else {
        take_comparison(self, &term);
    }
    keep_term(self, &term);
}

bl_status bl_terms_parse(const char *text, bl_buffer *terms, bl_error *err)
{
    parser self = {.in = bl_reader_over(bl_span_trim(bl_span_text(text))), .terms = terms};
    bl_term_join join = BL_TERM_STARTS;
    accept(&self.in, "WHERE");
    do
        take_term(&self, join);
    while (!self.expected && !self.out_of_memory && accept_join(&self.in, &join));
    accept(&self.in, ";");
    expect(&self, bl_reader_left(&self.in) == 0, "AND, OR or the end");
    bl_buffer_clear(&self.word);
    if (self.out_of_memory)
        return bl_fail_memory(err);
    if (!self.expected)
        return BL_OK;
    return bl_fail(err, BL_USAGE,
                   "where: expected %s in \"%.300s\". It takes comparisons such as id=7 or "
                   "after.note='a=b', joined by AND and OR, without parentheses",
                   self.expected, text);
}

void bl_terms_clear(bl_buffer *terms)
{
    for (size_t i = 0; i < bl_terms_count(terms); i++)
        clear_term((bl_term *)terms->data + i);
    bl_buffer_clear(terms);
}
