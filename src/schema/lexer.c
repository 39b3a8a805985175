#include "schema/lexer.h"

/* MariaDB leaves comments with these versions to MySQL. */
enum {
    FIRST_MYSQL_ONLY_VERSION = 50700,
    LAST_MYSQL_ONLY_VERSION = 99999
};

static bool is_word_byte(uint8_t byte)
{
    uint8_t lower = byte | 0x20;
    return bl_is_digit(byte) || (lower >= 'a' && lower <= 'z') || byte == '_' || byte == '$' ||
           byte >= 0x80;
}

static uint8_t peek_at(const bl_reader *in, size_t distance)
{
    bl_reader ahead = *in;
    bl_reader_skip(&ahead, distance);
    return bl_reader_peek(&ahead);
}

static bool take(bl_reader *in, const char *text)
{
    if (!bl_span_starts_with(bl_span_of(in->at, in->left), text))
        return false;
    bl_reader_skip(in, strlen(text));
    return true;
}

static size_t count_digits(const bl_reader *in, size_t from)
{
    size_t count = 0;
    while (bl_is_digit(peek_at(in, from + count)))
        count++;
    return count;
}

static size_t character_size(const bl_lexer *lexer, const bl_reader *in)
{
    uint8_t first = bl_reader_peek(in);
    bool leads = false;
    if (lexer->lead_bytes == BL_LEAD_SJIS)
        leads = (first >= 0x81 && first <= 0x9f) || (first >= 0xe0 && first <= 0xfc);
    else if (lexer->lead_bytes == BL_LEAD_GBK)
        leads = first >= 0x81 && first <= 0xfe;
    else if (lexer->lead_bytes == BL_LEAD_BIG5)
        leads = first >= 0xa1 && first <= 0xf9;
    return leads && peek_at(in, 1) >= 0x40 ? 2 : 1;
}

/* After the "!" of a versioned comment: reads the version, and says whether the server ran it. */
static bool comment_runs(bl_lexer *lexer, bool for_mariadb)
{
    const bl_statement *statement = lexer->statement;
    size_t digits = count_digits(&lexer->in, 0);
    uint64_t version = 0;
    if (digits < 5)
        return true;
    bool six = digits > 5 && (statement->mariadb || peek_at(&lexer->in, 6) <= ' ');
    bl_span_to_u64(bl_reader_bytes(&lexer->in, six ? 6 : 5), &version);
    if (statement->mariadb && !for_mariadb && version >= FIRST_MYSQL_ONLY_VERSION &&
        version <= LAST_MYSQL_ONLY_VERSION)
        return false;
    return version <= statement->server_version;
}

static void skip_past(bl_reader *in, const char *end)
{
    while (bl_reader_left(in) > 0 && !take(in, end))
        bl_reader_skip(in, 1);
}

/* A versioned comment that does not run may hold one level of plain comments. */
static void skip_versioned_comment(bl_reader *in)
{
    while (bl_reader_left(in) > 0 && !take(in, "*/")) {
        if (take(in, "/*"))
            skip_past(in, "*/");
        else
            bl_reader_skip(in, 1);
    }
}

static void open_comment(bl_lexer *lexer)
{
    bool for_mariadb = lexer->statement->mariadb && take(&lexer->in, "M!");
    if (!for_mariadb && !take(&lexer->in, "!"))
        skip_past(&lexer->in, "*/");
    else if (comment_runs(lexer, for_mariadb))
        lexer->in_versioned_comment = true;
    else
        skip_versioned_comment(&lexer->in);
}

static bool at_space(const bl_lexer *lexer)
{
    const bl_charset *charset = lexer->statement->client_charset;
    uint8_t byte = bl_reader_peek(&lexer->in);
    /* Text pasted from a web page has no-break spaces, which latin1 counts as spaces. */
    return byte <= ' ' || (byte == 0xa0 && charset && !strcmp(bl_charset_name(charset), "latin1"));
}

static void skip_space(bl_lexer *lexer)
{
    bl_reader *in = &lexer->in;
    while (bl_reader_left(in) > 0) {
        uint8_t byte = bl_reader_peek(in);
        if (at_space(lexer))
            bl_reader_skip(in, 1);
        else if (byte == '#' || (byte == '-' && peek_at(in, 1) == '-' && peek_at(in, 2) <= ' '))
            skip_past(in, "\n");
        else if (byte == '/' && take(in, "/*"))
            open_comment(lexer);
        else if (lexer->in_versioned_comment && take(in, "*/"))
            lexer->in_versioned_comment = false;
        else
            return;
    }
}

static bool has_escapes(const bl_lexer *lexer, bl_token_kind kind)
{
    return kind == BL_TOKEN_STRING && !(lexer->statement->sql_mode & BL_MODE_NO_BACKSLASH_ESCAPES);
}

/* The reader is just after the opening quote. */
static bl_token read_quoted(bl_lexer *lexer, bl_token_kind kind, uint8_t quote)
{
    bl_reader *in = &lexer->in;
    bl_reader start = *in;
    bool escapes = has_escapes(lexer, kind);
    while (bl_reader_left(in) > 0) {
        uint8_t byte = bl_reader_peek(in);
        if (byte == quote && peek_at(in, 1) != quote) {
            bl_span text = bl_reader_bytes(&start, start.left - in->left);
            bl_reader_skip(in, 1);
            return (bl_token){kind, text, quote};
        }
        bool pair = byte == quote || (escapes && byte == '\\');
        bl_reader_skip(in, pair ? 2 : character_size(lexer, in));
    }
    return (bl_token){BL_TOKEN_UNCLOSED, bl_reader_rest(&start), quote};
}

/* The size of the number that starts here, or 0. A name can start with digits too. */
static size_t number_size(const bl_reader *in)
{
    size_t size = count_digits(in, 0);
    bool fraction = peek_at(in, size) == '.' && (size > 0 || bl_is_digit(peek_at(in, 1)));
    if (fraction)
        size += 1 + count_digits(in, size + 1);
    if (size > 0 && (peek_at(in, size) | 0x20) == 'e') {
        uint8_t sign = peek_at(in, size + 1);
        size_t start = size + (sign == '+' || sign == '-' ? 2 : 1);
        if (bl_is_digit(peek_at(in, start)))
            return start + count_digits(in, start);
    }
    return fraction || !is_word_byte(peek_at(in, size)) ? size : 0;
}

static bool is_literal(bl_span word, const char *prefix, int base)
{
    if (word.size <= 2 || !bl_span_starts_with(word, prefix))
        return false;
    for (size_t i = 2; i < word.size; i++) {
        int digit = bl_hex_digit(word.data[i]);
        if (digit < 0 || digit >= base)
            return false;
    }
    return true;
}

static bl_span read_word_bytes(bl_lexer *lexer)
{
    bl_reader start = lexer->in;
    while (is_word_byte(bl_reader_peek(&lexer->in)))
        bl_reader_skip(&lexer->in, character_size(lexer, &lexer->in));
    return bl_reader_bytes(&start, start.left - lexer->in.left);
}

static bl_token read_word(bl_lexer *lexer)
{
    bl_span word = read_word_bytes(lexer);
    if (is_literal(word, "0x", 16))
        return (bl_token){BL_TOKEN_HEX, bl_span_of(word.data + 2, word.size - 2), 0};
    if (is_literal(word, "0b", 2))
        return (bl_token){BL_TOKEN_BITS, bl_span_of(word.data + 2, word.size - 2), 0};
    if (bl_span_is_nocase(word, "x") && take(&lexer->in, "'"))
        return read_quoted(lexer, BL_TOKEN_HEX, '\'');
    if (bl_span_is_nocase(word, "b") && take(&lexer->in, "'"))
        return read_quoted(lexer, BL_TOKEN_BITS, '\'');
    if (bl_span_is_nocase(word, "n") && take(&lexer->in, "'"))
        return read_quoted(lexer, BL_TOKEN_STRING, '\'');
    return (bl_token){BL_TOKEN_WORD, word, 0};
}

/* `joined` says that no space came between the last token and this one. */
static bl_token read_token(bl_lexer *lexer, bool joined)
{
    bl_reader *in = &lexer->in;
    const bl_token *last = &lexer->token;
    uint64_t mode = lexer->statement->sql_mode;
    uint8_t first = bl_reader_peek(in);
    if (bl_reader_left(in) == 0)
        return (bl_token){BL_TOKEN_END, bl_reader_rest(in), 0};

    /* In db.2024 the dot starts no fraction, and the digits are a name. */
    if (joined && first == '.' && (last->kind == BL_TOKEN_WORD || last->kind == BL_TOKEN_NAME))
        return (bl_token){BL_TOKEN_SYMBOL, bl_reader_bytes(in, 1), 0};
    if (joined && is_word_byte(first) && last->kind == BL_TOKEN_SYMBOL &&
        bl_span_is(last->text, "."))
        return (bl_token){BL_TOKEN_WORD, read_word_bytes(lexer), 0};

    size_t size = number_size(in);
    if (size > 0)
        return (bl_token){BL_TOKEN_NUMBER, bl_reader_bytes(in, size), 0};
    if (is_word_byte(first))
        return read_word(lexer);

    bl_span symbol = bl_reader_bytes(in, 1);
    if (first == '`' || (first == '"' && (mode & BL_MODE_ANSI_QUOTES)))
        return read_quoted(lexer, BL_TOKEN_NAME, first);
    if (first == '[' && lexer->statement->mariadb && (mode & BL_MODE_MSSQL))
        return read_quoted(lexer, BL_TOKEN_NAME, ']');
    if (first == '\'' || first == '"')
        return read_quoted(lexer, BL_TOKEN_STRING, first);
    return (bl_token){first == ';' ? BL_TOKEN_END : BL_TOKEN_SYMBOL, symbol, 0};
}

void bl_lexer_advance(bl_lexer *lexer)
{
    size_t left = bl_reader_left(&lexer->in);
    skip_space(lexer);
    lexer->token = read_token(lexer, left == bl_reader_left(&lexer->in));
}

static bl_lead_bytes lead_bytes_of(const bl_charset *charset)
{
    bl_span name = bl_span_text(charset ? bl_charset_name(charset) : "");
    if (bl_span_is(name, "sjis") || bl_span_is(name, "cp932"))
        return BL_LEAD_SJIS;
    if (bl_span_is(name, "gbk") || bl_span_is(name, "gb18030"))
        return BL_LEAD_GBK;
    return bl_span_is(name, "big5") ? BL_LEAD_BIG5 : BL_LEAD_NONE;
}

void bl_lexer_init(bl_lexer *lexer, const bl_statement *statement)
{
    *lexer = (bl_lexer){
        .statement = statement,
        .in = bl_reader_over(statement->sql),
        .lead_bytes = lead_bytes_of(statement->client_charset),
    };
    bl_lexer_advance(lexer);
}

static void append_escape(uint8_t letter, bl_buffer *out)
{
    static const char letters[] = "0bnrtZ";
    static const uint8_t meanings[] = {0, '\b', '\n', '\r', '\t', 0x1a};
    const char *found = letter ? strchr(letters, letter) : NULL;
    if (letter == '%' || letter == '_')
        bl_buffer_byte(out, '\\');
    bl_buffer_byte(out, found ? meanings[found - letters] : letter);
}

void bl_lexer_unquote(const bl_lexer *lexer, bl_buffer *out)
{
    const bl_token *token = &lexer->token;
    bl_reader in = bl_reader_over(token->text);
    bool escapes = has_escapes(lexer, token->kind);
    while (bl_reader_left(&in) > 0) {
        if (escapes && take(&in, "\\")) {
            append_escape(bl_reader_u8(&in), out);
            continue;
        }
        if (token->quote && bl_reader_peek(&in) == token->quote)
            bl_reader_skip(&in, 1);
        bl_buffer_span(out, bl_reader_bytes(&in, character_size(lexer, &in)));
    }
}
