#include "wire/auth.h"

#include "base/reader.h"
#include "wire/scramble.h"

enum {
    SHA256_KEY_REQUEST = 1,
    SHA2_KEY_REQUEST = 2,
    SHA2_FAST_ACCEPTED = 3,
    SHA2_FULL_WANTED = 4,
    /* Three factors of three steps each would fit. */
    STEP_LIMIT = 10
};

struct bl_auth_method {
    const char *name;
    size_t nonce_size;
    bl_status (*answer)(bl_auth *auth, bl_buffer *out, bl_error *err);
    /* Appends what the server stores of the password. NULL if that cannot prove a certificate. */
    bool (*stored_hash)(bl_span password, bl_buffer *out);
};

static bl_span nonce_of(const bl_auth *auth)
{
    return bl_span_of(auth->nonce, auth->method->nonce_size);
}

static bl_status append_scramble(bl_auth *auth, bool (*scramble)(bl_span, bl_span, bl_buffer *),
                                 bl_buffer *out, bl_error *err)
{
    if (scramble(auth->credentials->password, nonce_of(auth), out))
        return BL_OK;
    return bl_fail(err, BL_BLOCKED, "this machine's cryptography library does not allow %s",
                   auth->method->name);
}

static bl_status answer_native(bl_auth *auth, bl_buffer *out, bl_error *err)
{
    return append_scramble(auth, bl_scramble_native, out, err);
}

static bl_status answer_sha2(bl_auth *auth, bl_buffer *out, bl_error *err)
{
    return append_scramble(auth, bl_scramble_sha2, out, err);
}

static bl_status answer_ed25519(bl_auth *auth, bl_buffer *out, bl_error *err)
{
    return append_scramble(auth, bl_scramble_ed25519, out, err);
}

static bl_status answer_clear(bl_auth *auth, bl_buffer *out, bl_error *err)
{
    if (!auth->credentials->over_tls && !auth->credentials->over_socket)
        return bl_fail(err, BL_BLOCKED,
                       "the server asks for the password in clear text, which is sent only over "
                       "TLS or a Unix socket. Use ssl-mode=required");
    bl_buffer_span(out, auth->credentials->password);
    bl_buffer_byte(out, 0);
    return BL_OK;
}

static bl_status answer_encrypted(bl_auth *auth, bl_span key, bl_buffer *out, bl_error *err)
{
    if (bl_encrypt_password(auth->credentials->password, nonce_of(auth), key, out))
        return BL_OK;
    return bl_fail(err, BL_BLOCKED,
                   "cannot encrypt the password: the server's public key is not an RSA key in PEM "
                   "form, or the password is too long for it. Check server-public-key, or use TLS");
}

/* A man in the middle could substitute his own key, so fetch it only if the user allows that. */
static bl_status answer_with_key(bl_auth *auth, uint8_t key_request, bl_buffer *out, bl_error *err)
{
    const bl_credentials *credentials = auth->credentials;
    if (credentials->server_key.size > 0)
        return answer_encrypted(auth, credentials->server_key, out, err);
    if (!credentials->may_fetch_key && !credentials->over_socket)
        return bl_fail(err, BL_BLOCKED,
                       "%s needs TLS or the server's RSA public key, and the connection has "
                       "neither. Use ssl-mode=required, give the key with --server-public-key "
                       "FILE, or on a trusted network allow --get-server-public-key",
                       auth->method->name);
    auth->awaits_key = true;
    bl_buffer_byte(out, key_request);
    return BL_OK;
}

static bl_status answer_sha256(bl_auth *auth, bl_buffer *out, bl_error *err)
{
    if (auth->credentials->password.size == 0) {
        bl_buffer_byte(out, 0);
        return BL_OK;
    }
    /* Unlike caching_sha2_password, this method does not count a Unix socket as secure. */
    if (auth->credentials->over_tls)
        return answer_clear(auth, out, err);
    return answer_with_key(auth, SHA256_KEY_REQUEST, out, err);
}

static const bl_auth_method methods[] = {
    {"mysql_native_password", BL_NONCE_SIZE, answer_native, bl_stored_native},
    {"caching_sha2_password", BL_NONCE_SIZE, answer_sha2, NULL},
    {"sha256_password", BL_NONCE_SIZE, answer_sha256, NULL},
    {"client_ed25519", 32, answer_ed25519, bl_stored_ed25519},
    {"mysql_clear_password", 0, answer_clear, NULL},
};

static const bl_auth_method *find_method(bl_span name)
{
    for (size_t i = 0; i < BL_COUNT(methods); i++) {
        if (bl_span_is(name, methods[i].name))
            return &methods[i];
    }
    return NULL;
}

bl_status bl_auth_start(bl_auth *auth, const bl_credentials *credentials,
                        const bl_greeting *greeting, bl_error *err)
{
    /* The greeting names only the server's default. It asks again if the account has another. */
    const bl_auth_method *method = find_method(bl_span_text(greeting->method));
    if (!method || method->answer != answer_sha2 || credentials->unproven_certificate.size > 0)
        method = &methods[0];
    *auth = (bl_auth){.credentials = credentials, .method = method, .has_reply = true};
    memcpy(auth->nonce, greeting->nonce, sizeof greeting->nonce);
    memcpy(auth->first_nonce, greeting->nonce, sizeof auth->first_nonce);

    bl_buffer scramble = {0};
    bl_status status = method->answer(auth, &scramble, err);
    bl_packet_write_login(&auth->reply, greeting, credentials->over_tls, credentials->user,
                          method->name, bl_buffer_view(&scramble));
    auth->reply.failed |= scramble.failed;
    bl_secret_clear(&scramble);
    return status == BL_OK ? bl_buffer_check(&auth->reply, err) : status;
}

static bl_status fail_unexpected(bl_error *err)
{
    return bl_fail(err, BL_BLOCKED,
                   "the server asks for a login step that binlane does not know. Use an account "
                   "with a single password");
}

static bl_status fail_unproven(const char *why, bl_error *err)
{
    return bl_fail(err, BL_BLOCKED,
                   "the server's TLS certificate is not trusted: it is self-signed, and %s. Give "
                   "the certificate, or that of the authority that signed it, with ssl-ca",
                   why);
}

/* The OK packet's text is a byte 1 and, in hexadecimal, a hash that only the true server knows. */
static bl_status check_certificate_proof(const bl_auth *auth, bl_reader *in, bl_error *err)
{
    const bl_credentials *credentials = auth->credentials;
    bl_reader_lenenc(in); /* the changed rows and the last id */
    bl_reader_lenenc(in);
    bl_reader_skip(in, 4); /* status and warnings */
    bl_reader text = bl_reader_over(bl_reader_lenenc_bytes(in));
    bl_buffer stated = {0};
    bl_buffer stored = {0};
    bool is_stated = bl_reader_u8(&text) == 1 && bl_buffer_unhex(&stated, bl_reader_rest(&text));
    bool is_proven = is_stated && auth->method->stored_hash(credentials->password, &stored) &&
                     bl_is_certificate_proof(bl_buffer_view(&stated), bl_buffer_view(&stored),
                                             bl_span_of(auth->first_nonce, BL_NONCE_SIZE),
                                             credentials->unproven_certificate);
    bl_buffer_clear(&stated);
    bl_secret_clear(&stored);
    if (is_proven)
        return BL_OK;
    return fail_unproven(is_stated ? "not the one that the server vouches for, so the connection "
                                     "may be intercepted"
                                   : "the server does not vouch for it as MariaDB 11.4 does",
                         err);
}

static bl_status switch_method(bl_auth *auth, bl_reader *in, bl_error *err)
{
    bl_span name =
        bl_reader_left(in) > 0 ? bl_reader_terminated(in) : bl_span_text("mysql_old_password");
    const bl_auth_method *method = find_method(name);
    if (!method)
        return bl_fail(err, BL_BLOCKED,
                       "the account logs in with %.*s, which binlane does not support. Use an "
                       "account with caching_sha2_password, mysql_native_password or ed25519",
                       BL_SPAN_ARGS(name));
    if (auth->credentials->unproven_certificate.size > 0 && !method->stored_hash)
        return fail_unproven("the account's authentication plugin cannot verify it", err);
    bl_span nonce = bl_reader_bytes(in, method->nonce_size);
    if (bl_reader_overran(in))
        return fail_unexpected(err);
    auth->method = method;
    auth->awaits_key = false;
    memcpy(auth->nonce, nonce.data, nonce.size);
    return method->answer(auth, &auth->reply, err);
}

static bl_status continue_method(bl_auth *auth, bl_reader *in, bl_error *err)
{
    if (auth->awaits_key) {
        auth->awaits_key = false;
        return answer_encrypted(auth, bl_reader_rest(in), &auth->reply, err);
    }
    uint8_t result = auth->method->answer == answer_sha2 ? bl_reader_u8(in) : 0;
    if (result == SHA2_FAST_ACCEPTED) {
        auth->has_reply = false;
        return BL_OK;
    }
    if (result != SHA2_FULL_WANTED)
        return fail_unexpected(err);
    if (auth->credentials->over_tls || auth->credentials->over_socket)
        return answer_clear(auth, &auth->reply, err);
    return answer_with_key(auth, SHA2_KEY_REQUEST, &auth->reply, err);
}

bl_status bl_auth_step(bl_auth *auth, bl_span payload, bl_error *err)
{
    bl_secret_clear(&auth->reply);
    auth->has_reply = true;
    bl_reader in = bl_reader_over(payload);
    uint8_t kind = bl_reader_u8(&in);
    if (bl_reader_overran(&in) || ++auth->steps > STEP_LIMIT)
        return fail_unexpected(err);

    bl_status status = BL_OK;
    switch (kind) {
    case BL_PACKET_OK:
        return auth->credentials->unproven_certificate.size > 0
                   ? check_certificate_proof(auth, &in, err)
                   : BL_OK;
    case BL_PACKET_ERROR:
        return bl_packet_read_error(payload, err);
    case BL_PACKET_EOF:
        status = switch_method(auth, &in, err);
        break;
    case BL_PACKET_MORE_DATA:
        status = continue_method(auth, &in, err);
        break;
    default:
        return fail_unexpected(err);
    }
    if (status == BL_OK)
        status = bl_buffer_check(&auth->reply, err);
    return status == BL_OK ? BL_AGAIN : status;
}

void bl_auth_clear(bl_auth *auth)
{
    bl_secret_clear(&auth->reply);
}
