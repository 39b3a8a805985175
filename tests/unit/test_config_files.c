/* Text decoding, and the config files that go through the key=value parser and the expander. */
#include "base/config.h"
#include "os/text_file.h"
#include "scratch.h"

#define BYTES(literal) bl_span_of((literal), sizeof(literal) - 1)
#define CONNECTOR "topic.prefix="

static bl_error err;

static void assert_decodes(bl_span bytes, const char *expected)
{
    bl_buffer text = {0};
    assert_int_equal(bl_text_from_bytes("f", bytes, &text, &err), expected ? BL_OK : BL_USAGE);
    assert_span_equal(bl_buffer_view(&text), expected ? expected : "");
    bl_buffer_clear(&text);
}

static void encodings_give_the_same_text(void **state)
{
    (void)state;
    assert_decodes(BYTES("\xef\xbb\xbfxé\r\n"), "xé\n");
    assert_decodes(BYTES("\xff\xfex\0\xe9\0\r\0\n\0"), "xé\n");
    assert_decodes(BYTES("\xfe\xff\0x\0\xe9\0\r"), "xé\n");
    assert_decodes(BYTES("x\0\xe9\0\n\0"), "xé\n");
    assert_decodes(BYTES("\0x\0\xe9\0\n"), "xé\n");
    assert_decodes(BYTES("x\xe9\n\0"), "x\xe9\n");
    assert_decodes(BYTES(""), "");
}

static void binary_and_damaged_files_are_refused(void **state)
{
    (void)state;
    assert_decodes(BYTES("xy\0z"), NULL);
    assert_decodes(BYTES("\xff\xfex\0y"), NULL);
    assert_decodes(BYTES("\xff\xfe\0\xd8x\0"), NULL);
}

static void assert_loads(const char *text, const char *option, const char *expected)
{
    bl_config *config = bl_config_new();
    put_file("config", "w", text);
    if (bl_config_load(config, "config", &err) != BL_OK)
        fail_msg("%s", err.message);
    assert_string_equal(bl_config_get(config, option), expected);
    bl_config_free(config);
}

static void assert_load_fails(const char *text, const char *words)
{
    bl_config *config = bl_config_new();
    put_file("config", "w", text);
    assert_refused(bl_config_load(config, "config", &err), BL_USAGE, err, words);
    bl_config_free(config);
}

static void config_files_have_quotes_comments_and_variables(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"[any\n; note\n--PASSWORD: a#b # note", "a#b"},
        {"password ' a # b' ; note", " a # b"},
        {"password = \"a\"b", "\"a\"b"},
        {"password = C:\\users\\\nddl", "C:\\users\\"},
        {"password # none", ""},
        {"password=${SET}${UNSET:-x}$${SET}${", "setx${SET}${"},
    };
    for (size_t i = 0; i < BL_COUNT(cases); i++)
        assert_loads(cases[i][0], "password", cases[i][1]);
    assert_load_fails("\n\npassword=${UNSET}", "config, line 3: the environment variable UNSET");
}

static void connector_files_follow_java_and_kafka(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"! note \\\ntopic\\.pre\\\n  fix : a\\\n\t#b\\\\", "a#b\\"},
        {CONNECTOR "'a' # b", "'a' # b"},
        {CONNECTOR "\\u00e9\\ud83d\\ude00\\q", "é😀q"},
        {CONNECTOR "\xe9\x80${SET}", "é€set"},
        {CONNECTOR "\xf5\x80\x80\x80", "õ€€€"},
        {CONNECTOR "$$${env:SET}${UNSET}${file:secrets:key}", "$$set${UNSET}é"},
    };
    put_file("secrets", "w", "key = \xe9 \n");
    for (size_t i = 0; i < BL_COUNT(cases); i++)
        assert_loads(cases[i][0], "topic-prefix", cases[i][1]);
    assert_load_fails(CONNECTOR "a\\\nb\nname=\\u12", "config, line 3: a \\u");
    assert_load_fails(CONNECTOR "${file:secrets:other}", "secrets does not set other");
}

int main(void)
{
    setenv("SET", "set", 1);
    unsetenv("UNSET");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(encodings_give_the_same_text),
        cmocka_unit_test(binary_and_damaged_files_are_refused),
        scratch_test(config_files_have_quotes_comments_and_variables),
        scratch_test(connector_files_follow_java_and_kafka),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
