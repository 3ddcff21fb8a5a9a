#include <libpq-fe.h>

#include "../CDocSystem/loading.h"
#include "CDocClients.h"

#define FUNCTIONS(X) \
    X(PQconnectdbParams) X(PQfinish) X(PQstatus) X(PQerrorMessage) X(PQparameterStatus) X(PQserverVersion) \
    X(PQsocket) X(PQsendQuery) X(PQsendQueryParams) X(PQsetSingleRowMode) X(PQputCopyData) X(PQputCopyEnd) \
    X(PQconsumeInput) X(PQisBusy) X(PQgetResult) X(PQgetCancel) X(PQcancel) X(PQfreeCancel) X(PQresultStatus) \
    X(PQresultErrorField) X(PQcmdStatus) X(PQntuples) X(PQgetisnull) X(PQgetvalue) X(PQgetlength) X(PQclear) \
    X(PQsetNoticeReceiver)
LOADED_FOR_SWIFT(dsh_postgres, "libpq.so.5", "libpq.5.dylib")
