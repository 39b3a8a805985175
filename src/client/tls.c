#include "client/tls.h"

#include <stdlib.h>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

enum {
    READ_AHEAD_SIZE = 256 * 1024,
    RECORD_SIZE = 16 * 1024
};

/* AES-128-GCM is the fastest wherever the processor has AES instructions. */
#define TLS13_CIPHERS "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256"
#define TLS12_CIPHERS "ECDHE+AES128+AESGCM:HIGH:!aNULL:!eNULL:!PSK:!SRP"

struct bl_tls {
    bl_socket *socket;
    bool socket_failed;
    bool established;
    BIO_METHOD *transport;
    SSL_CTX *settings;
    SSL *session;
    uint8_t unproven[EVP_MAX_MD_SIZE];
    unsigned unproven_size;
};

/* We use our own BIO, because OpenSSL's socket BIO would raise SIGPIPE. */
static int transport_result(BIO *bio, bl_status status, int direction)
{
    bl_tls *tls = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    if (status == BL_AGAIN)
        BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    tls->socket_failed |= status == BL_FAILED;
    return status == BL_OK;
}

static int transport_read(BIO *bio, char *out, size_t room, size_t *received)
{
    bl_tls *tls = BIO_get_data(bio);
    *received = 0;
    return transport_result(bio, bl_socket_read(tls->socket, (uint8_t *)out, room, received),
                            BIO_FLAGS_READ);
}

static int transport_write(BIO *bio, const char *data, size_t size, size_t *sent)
{
    bl_tls *tls = BIO_get_data(bio);
    *sent = 0;
    return transport_result(bio, bl_socket_write(tls->socket, bl_span_of(data, size), sent),
                            BIO_FLAGS_WRITE);
}

static long transport_control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio;
    (void)number;
    (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

/* Sets an error with the reason of the first entry in OpenSSL's error queue. */
static bl_status fail_openssl(bl_error *err, bl_status status, const char *what, const char *name)
{
    unsigned long code = ERR_get_error();
    const char *reason = ERR_reason_error_string(code);
    ERR_clear_error();
    if (ERR_SYSTEM_ERROR(code))
        return bl_fail_errno(err, status, ERR_GET_REASON(code), "%s%s", what, name);
    return bl_fail(err, status, "%s%s: %s", what, name, reason ? reason : "no reason was given");
}

static bl_status load_ca(SSL_CTX *settings, const bl_endpoint *endpoint, bl_error *err)
{
    const char *authority = bl_endpoint_get(endpoint, BL_SET_SSL_CA);
    if (endpoint->ssl_mode < BL_SSL_VERIFY_CA)
        return BL_OK;
    /* Anyone can get a certificate from a public authority, so that alone proves nothing. */
    if (!authority && endpoint->ssl_mode == BL_SSL_VERIFY_CA)
        return bl_fail(err, BL_USAGE,
                       "ssl-mode=verify_ca needs the CA's certificate. Give it with ssl-ca, or use "
                       "verify_identity with the system's trusted CAs");
    SSL_CTX_set_verify(settings, SSL_VERIFY_PEER, NULL);
    if (authority ? SSL_CTX_load_verify_file(settings, authority)
                  : SSL_CTX_set_default_verify_paths(settings))
        return BL_OK;
    return fail_openssl(err, BL_USAGE, "cannot load ssl-ca ", authority ? authority : "");
}

static bl_status load_client_certificate(SSL_CTX *settings, const bl_endpoint *endpoint,
                                         bl_error *err)
{
    const char *certificate = bl_endpoint_get(endpoint, BL_SET_SSL_CERT);
    const char *key = bl_endpoint_get(endpoint, BL_SET_SSL_KEY);
    if (!certificate)
        return key ? bl_fail(err, BL_USAGE, "ssl-key needs ssl-cert too") : BL_OK;
    if (!key)
        key = certificate;
    /* The empty passphrase keeps OpenSSL from asking for one on the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(settings, "");
    if (!SSL_CTX_use_certificate_chain_file(settings, certificate))
        return fail_openssl(err, BL_USAGE, "cannot load ssl-cert ", certificate);
    if (SSL_CTX_use_PrivateKey_file(settings, key, SSL_FILETYPE_PEM) &&
        SSL_CTX_check_private_key(settings))
        return BL_OK;
    fail_openssl(err, BL_USAGE, "cannot load ssl-key ", key);
    return bl_error_advise(err, "It must be the certificate's key, as PEM with no passphrase");
}

static bl_status make_settings(bl_tls *tls, const bl_endpoint *endpoint, bl_error *err)
{
    SSL_CTX *settings = tls->settings = SSL_CTX_new(TLS_client_method());
    if (!settings || !SSL_CTX_set_min_proto_version(settings, TLS1_2_VERSION) ||
        !SSL_CTX_set_ciphersuites(settings, TLS13_CIPHERS) ||
        !SSL_CTX_set_cipher_list(settings, TLS12_CIPHERS))
        return fail_openssl(err, BL_FAILED, "cannot set up TLS", "");
    SSL_CTX_set_mode(settings, SSL_MODE_ENABLE_PARTIAL_WRITE);
    SSL_CTX_set_read_ahead(settings, 1);
    SSL_CTX_set_default_read_buffer_len(settings, READ_AHEAD_SIZE);
    bl_status status = load_ca(settings, endpoint, err);
    return status == BL_OK ? load_client_certificate(settings, endpoint, err) : status;
}

static bool set_server_name(SSL *session, const bl_endpoint *endpoint)
{
    const char *host = bl_endpoint_get(endpoint, BL_SET_HOST);
    ASN1_OCTET_STRING *address = a2i_IPADDRESS(host);
    bool is_address = address != NULL;
    ASN1_OCTET_STRING_free(address);
    if (!is_address && !SSL_set_tlsext_host_name(session, host))
        return false;
    if (endpoint->ssl_mode != BL_SSL_VERIFY_IDENTITY)
        return true;
    SSL_set_hostflags(session, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return is_address ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host)
                      : SSL_set1_host(session, host);
}

static bl_status make_session(bl_tls *tls, const bl_endpoint *endpoint, bl_error *err)
{
    tls->transport = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "binlane socket");
    tls->session = SSL_new(tls->settings);
    bool ready = tls->transport && tls->session && set_server_name(tls->session, endpoint) &&
                 BIO_meth_set_read_ex(tls->transport, transport_read) &&
                 BIO_meth_set_write_ex(tls->transport, transport_write) &&
                 BIO_meth_set_ctrl(tls->transport, transport_control);
    BIO *bio = ready ? BIO_new(tls->transport) : NULL;
    if (!bio)
        return fail_openssl(err, BL_FAILED, "cannot set up TLS", "");
    BIO_set_data(bio, tls);
    BIO_set_init(bio, 1);
    SSL_set_bio(tls->session, bio, bio);
    return BL_OK;
}

bl_status bl_tls_new(const bl_endpoint *endpoint, bl_socket *socket, bl_tls **out, bl_error *err)
{
    bl_tls *tls = calloc(1, sizeof *tls);
    if (!tls)
        return bl_fail_memory(err);
    tls->socket = socket;
    ERR_clear_error();
    bl_status status = make_settings(tls, endpoint, err);
    if (status == BL_OK)
        status = make_session(tls, endpoint, err);
    if (status == BL_OK)
        *out = tls;
    else
        bl_tls_free(tls);
    return status;
}

void bl_tls_free(bl_tls *tls)
{
    if (!tls)
        return;
    SSL_free(tls->session);
    SSL_CTX_free(tls->settings);
    BIO_meth_free(tls->transport);
    free(tls);
}

static int accept_self_signed(int is_trusted, X509_STORE_CTX *chain)
{
    SSL *session = X509_STORE_CTX_get_ex_data(chain, SSL_get_ex_data_X509_STORE_CTX_idx());
    bl_tls *tls = BIO_get_data(SSL_get_rbio(session));
    X509 *certificate = X509_STORE_CTX_get0_cert(chain);
    if (X509_STORE_CTX_get_error(chain) == X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT &&
        !X509_digest(certificate, EVP_sha256(), tls->unproven, &tls->unproven_size))
        return 0;
    /* Such a certificate has no host name either. */
    return is_trusted || tls->unproven_size > 0;
}

void bl_tls_allow_proof_by_password(bl_tls *tls)
{
    if (SSL_get_verify_mode(tls->session) != SSL_VERIFY_NONE)
        SSL_set_verify(tls->session, SSL_VERIFY_PEER, accept_self_signed);
}

bl_span bl_tls_unproven_fingerprint(const bl_tls *tls)
{
    return bl_span_of(tls->unproven, tls->unproven_size);
}

static bl_status fail_verification(long verify_result, bl_error *err)
{
    ERR_clear_error();
    bool other_name = verify_result == X509_V_ERR_HOSTNAME_MISMATCH ||
                      verify_result == X509_V_ERR_IP_ADDRESS_MISMATCH;
    return bl_fail(err, BL_BLOCKED, "the server's TLS certificate is not trusted: %s. %s",
                   X509_verify_cert_error_string(verify_result),
                   other_name ? "Connect by a name that the certificate has, or use "
                                "ssl-mode=verify_ca"
                              : "Give the certificate of the authority that signed it with ssl-ca");
}

static bl_status translate_error(bl_tls *tls, int result, bl_error *err)
{
    int kind = SSL_get_error(tls->session, result);
    if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE)
        return BL_AGAIN;
    if (tls->socket_failed || kind == SSL_ERROR_ZERO_RETURN) {
        ERR_clear_error();
        return bl_socket_fail(tls->socket, err);
    }
    if (tls->established)
        return fail_openssl(err, BL_FAILED, "TLS failed", "");
    long verify_result = SSL_get_verify_result(tls->session);
    if (SSL_get_verify_mode(tls->session) != SSL_VERIFY_NONE && verify_result != X509_V_OK)
        return fail_verification(verify_result, err);
    fail_openssl(err, BL_BLOCKED, "the TLS handshake failed", "");
    return bl_error_advise(err, "The server must have TLS 1.2 or later, and trust ssl-cert if "
                                "that is given");
}

bl_status bl_tls_handshake(bl_tls *tls, bl_error *err)
{
    ERR_clear_error();
    int result = SSL_connect(tls->session);
    return result == 1 ? BL_OK : translate_error(tls, result, err);
}

bl_status bl_tls_read(bl_tls *tls, uint8_t *out, size_t room, size_t *received, bl_error *err)
{
    ERR_clear_error();
    if (!SSL_read_ex(tls->session, out, room, received))
        return translate_error(tls, 0, err);
    /* TLS 1.3 rejects a client certificate only at the first read, so the handshake ends here. */
    tls->established = true;

    /* Each call returns one record, so drain those read ahead. An error recurs in the next call. */
    size_t more = 0;
    while (room - *received >= RECORD_SIZE && SSL_has_pending(tls->session) &&
           SSL_read_ex(tls->session, out + *received, room - *received, &more))
        *received += more;
    return BL_OK;
}

bl_status bl_tls_write(bl_tls *tls, bl_span bytes, size_t *sent, bl_error *err)
{
    ERR_clear_error();
    return SSL_write_ex(tls->session, bytes.data, bytes.size, sent) ? BL_OK
                                                                    : translate_error(tls, 0, err);
}

const char *bl_tls_version(const bl_tls *tls)
{
    return SSL_get_version(tls->session);
}

const char *bl_tls_cipher(const bl_tls *tls)
{
    return SSL_get_cipher_name(tls->session);
}
