#include <sqlite3.h>

#include "../CDocSystem/loading.h"
#include "CDocClients.h"

#define FUNCTIONS(X) \
    X(sqlite3_libversion_number) X(sqlite3_open_v2) X(sqlite3_close_v2) X(sqlite3_extended_errcode) \
    X(sqlite3_changes) X(sqlite3_errmsg) X(sqlite3_busy_handler) X(sqlite3_progress_handler) \
    X(sqlite3_db_status) X(sqlite3_table_column_metadata) X(sqlite3_prepare_v2) X(sqlite3_step) X(sqlite3_reset) \
    X(sqlite3_finalize) X(sqlite3_bind_null) X(sqlite3_bind_int64) X(sqlite3_bind_double) X(sqlite3_bind_text) \
    X(sqlite3_bind_blob) X(sqlite3_column_count) X(sqlite3_column_name) X(sqlite3_column_value) \
    X(sqlite3_value_type) X(sqlite3_value_int64) X(sqlite3_value_double) X(sqlite3_value_text) \
    X(sqlite3_value_blob) X(sqlite3_value_bytes) X(sqlite3_create_function) X(sqlite3_aggregate_context) \
    X(sqlite3_result_int) X(sqlite3_result_text) X(sqlite3_result_error) X(sqlite3_total_changes64)
LOADED_FOR_SWIFT(dsh_sqlite, "libsqlite3.so.0", "libsqlite3.dylib")
