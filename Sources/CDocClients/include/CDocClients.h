// The databases' client libraries. Each `dsh_…_load` gives NULL if its library is missing or too old.
#ifndef CDOCCLIENTS_H
#define CDOCCLIENTS_H

#include <stdbool.h>

#include "functions.h"

#pragma clang assume_nonnull begin

struct _bson_t;
struct _bson_error_t;

/// Room that libmongoc fills in, and that `free` takes back.
struct _bson_t *dsh_mongo_make_reply(void);
struct _bson_error_t *dsh_mongo_make_error(void);

/// In bytes.
unsigned dsh_mongo_size(const struct _bson_t *_Nullable document);

const char *dsh_mongo_message(const struct _bson_error_t *error);
bool dsh_mongo_is_from_server(const struct _bson_error_t *error);
bool dsh_mongo_is_from_connection(const struct _bson_error_t *error);

/// Stands for the `$` of a name that libbson must not take for Extended JSON.
enum { DSH_MONGO_MASK = 0x1F };

/// Masks names in place at any depth, or puts their `$` back. `is_special` gets the rest of a name. False if none has changed.
bool dsh_mongo_mask(const struct _bson_t *_Nullable document, bool masks, bool (*is_special)(const char *));

#pragma clang assume_nonnull end

#endif
