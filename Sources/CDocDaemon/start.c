#include <microhttpd.h>

#include "../CDocSystem/loading.h"
#include "CDocDaemon.h"

#define FUNCTIONS(X) \
    X(MHD_start_daemon) X(MHD_lookup_connection_value) X(MHD_get_connection_info) X(MHD_suspend_connection) \
    X(MHD_resume_connection) X(MHD_create_response_from_buffer_with_free_callback_cls) \
    X(MHD_create_response_from_callback) X(MHD_add_response_header) X(MHD_queue_response) \
    X(MHD_destroy_response)
LOADED_FOR_SWIFT(dsh_daemon, "libmicrohttpd.so.12", "libmicrohttpd.12.dylib")

bool dsh_daemon_start(int socket, dsh_daemon_starter start, dsh_daemon_handler handle, dsh_daemon_finisher finish, void *own) {
    MHD_RequestCompletedCallback finisher = finish;
    return library.MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, handle, own,
                                    MHD_OPTION_LISTEN_SOCKET, socket, MHD_OPTION_CONNECTION_LIMIT, 4000u,
                                    MHD_OPTION_CONNECTION_TIMEOUT, 120u, MHD_OPTION_URI_LOG_CALLBACK, start, own,
                                    MHD_OPTION_NOTIFY_COMPLETED, finisher, own, MHD_OPTION_END);
}

int dsh_daemon_socket(struct MHD_Connection *connection) {
    const union MHD_ConnectionInfo *info = library.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    return info ? info->connect_fd : -1;
}

const char *dsh_daemon_header(struct MHD_Connection *connection, const char *name) {
    return library.MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}
