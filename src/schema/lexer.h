/* The SQL tokenizer. It splits a statement as its server did, in the client's character set. */
#ifndef BL_SCHEMA_LEXER_H
#define BL_SCHEMA_LEXER_H

#include "base/reader.h"
#include "schema/schema.h"

enum {
    BL_MODE_REAL_AS_FLOAT = 1 << 0,
    BL_MODE_ANSI_QUOTES = 1 << 2,
    BL_MODE_ORACLE = 1 << 9,
    BL_MODE_MSSQL = 1 << 10,
    BL_MODE_MAXDB = 1 << 12,
    BL_MODE_NO_BACKSLASH_ESCAPES = 1 << 20,
    BL_MODE_STRICT = 3 << 21 /* STRICT_TRANS_TABLES or STRICT_ALL_TABLES */
};

typedef enum bl_token_kind {
    BL_TOKEN_END,
    BL_TOKEN_WORD,
    BL_TOKEN_NAME, /* a quoted identifier */
    BL_TOKEN_STRING,
    BL_TOKEN_NUMBER,
    BL_TOKEN_HEX,
    BL_TOKEN_BITS,
    BL_TOKEN_SYMBOL,
    BL_TOKEN_UNCLOSED /* a quote that never ends */
} bl_token_kind;

typedef struct bl_token {
    bl_token_kind kind;
    bl_span text;  /* without quotes and without the prefix of a hexadecimal or bit literal */
    uint8_t quote; /* the closing one */
} bl_token;

/* Character sets in which the second byte of a character can look like a quote or backslash. */
typedef enum bl_lead_bytes {
    BL_LEAD_NONE,
    BL_LEAD_SJIS,
    BL_LEAD_GBK,
    BL_LEAD_BIG5
} bl_lead_bytes;

/* Owns no memory, so copy it to look ahead or backtrack. */
typedef struct bl_lexer {
    const bl_statement *statement;
    bl_reader in;
    bl_lead_bytes lead_bytes;
    bool in_versioned_comment;
    bl_token token; /* the current one */
} bl_lexer;

/* Reads the first token too. */
void bl_lexer_init(bl_lexer *lexer, const bl_statement *statement);
void bl_lexer_advance(bl_lexer *lexer);

/* Appends the current token's text without its escapes, still in the client's character set. */
void bl_lexer_unquote(const bl_lexer *lexer, bl_buffer *out);

#endif
