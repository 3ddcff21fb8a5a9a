#include <mongoc/mongoc.h>

#define PRIVATE_FUNCTIONS(X) X(bson_iter_init) X(bson_iter_next) X(bson_iter_key) X(bson_iter_type) X(bson_iter_recurse)
#include "../CDocSystem/loading.h"
#include "CDocClients.h"

#define FUNCTIONS(X) \
    X(mongoc_log_set_handler) X(mongoc_init) X(mongoc_uri_new_with_error) X(mongoc_uri_destroy) \
    X(mongoc_uri_get_database) X(mongoc_uri_get_option_as_int32) X(mongoc_uri_set_option_as_int32) \
    X(mongoc_client_new_from_uri) X(mongoc_client_set_error_api) X(mongoc_client_destroy) \
    X(mongoc_client_command_with_opts) X(mongoc_client_read_command_with_opts) \
    X(mongoc_client_write_command_with_opts) X(mongoc_client_start_session) X(mongoc_client_session_get_lsid) \
    X(mongoc_client_session_append) X(mongoc_client_session_destroy) X(mongoc_client_session_start_transaction) \
    X(mongoc_client_session_commit_transaction) X(mongoc_transaction_opts_new) \
    X(mongoc_transaction_opts_set_read_concern) X(mongoc_transaction_opts_set_read_prefs) \
    X(mongoc_read_concern_new) X(mongoc_read_prefs_new) X(mongoc_read_concern_set_level) \
    X(mongoc_client_get_collection) X(mongoc_collection_destroy) X(mongoc_collection_aggregate) \
    X(mongoc_cursor_next) X(mongoc_cursor_error_document) X(mongoc_cursor_set_batch_size) \
    X(mongoc_cursor_destroy) X(mongoc_client_get_database) X(mongoc_database_destroy) X(mongoc_database_watch) \
    X(mongoc_change_stream_next) X(mongoc_change_stream_error_document) X(mongoc_change_stream_destroy) \
    X(bson_new_from_json) X(bson_as_relaxed_extended_json) X(bson_as_canonical_extended_json) X(bson_destroy) \
    X(bson_free)
#if MONGOC_MAJOR_VERSION == 1
LOADED_FOR_SWIFT(dsh_mongo, "libmongoc-1.0.so.0", "libmongoc-1.0.0.dylib")
#else
LOADED_FOR_SWIFT(dsh_mongo, "libmongoc2.so.2", "libmongoc2.2.dylib")
#endif

bson_t *dsh_mongo_make_reply(void) { return aligned_alloc(128, (sizeof(bson_t) + 127) / 128 * 128); }

bson_error_t *dsh_mongo_make_error(void) { return calloc(1, sizeof(bson_error_t)); }

unsigned dsh_mongo_size(const bson_t *document) { return document->len; }

const char *dsh_mongo_message(const bson_error_t *error) { return error->message; }

bool dsh_mongo_is_from_server(const bson_error_t *error) { return error->domain == MONGOC_ERROR_SERVER; }

bool dsh_mongo_is_from_connection(const bson_error_t *error) { return error->domain == MONGOC_ERROR_STREAM; }

static bool rename_members(bson_iter_t *members, char from, char to, bool (*is_special)(const char *)) {
    bool has_renamed = false;
    while (private_library.bson_iter_next(members)) {
        char *name = (char *)private_library.bson_iter_key(members);
        if (name[0] == from && is_special(name + 1)) name[0] = to, has_renamed = true;
        bson_iter_t inner;
        bson_type_t type = private_library.bson_iter_type(members);
        if ((type == BSON_TYPE_DOCUMENT || type == BSON_TYPE_ARRAY) && private_library.bson_iter_recurse(members, &inner)) {
            has_renamed |= rename_members(&inner, from, to, is_special);
        }
    }
    return has_renamed;
}

bool dsh_mongo_mask(const bson_t *document, bool masks, bool (*is_special)(const char *)) {
    bson_iter_t members;
    return private_library.bson_iter_init(&members, document) &&
           rename_members(&members, masks ? '$' : DSH_MONGO_MASK, masks ? DSH_MONGO_MASK : '$', is_special);
}
