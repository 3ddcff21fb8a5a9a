// scripts/declare-functions writes this file from the libraries' headers.

struct MHD_Connection;
struct MHD_Daemon;
struct MHD_Response;
struct sockaddr;
union MHD_ConnectionInfo;

typedef struct {
    struct MHD_Daemon *(*MHD_start_daemon)(unsigned int, unsigned short, unsigned int (*)(void *, const struct sockaddr *, unsigned int), void *, unsigned int (*)(void *, struct MHD_Connection *, const char *, const char *, const char *, const char *, unsigned long *, void **), void *, ...);
    const char *(*MHD_lookup_connection_value)(struct MHD_Connection *, unsigned int, const char *);
    const union MHD_ConnectionInfo *(*MHD_get_connection_info)(struct MHD_Connection *, unsigned int, ...);
    void (*MHD_suspend_connection)(struct MHD_Connection *);
    void (*MHD_resume_connection)(struct MHD_Connection *);
    struct MHD_Response *(*MHD_create_response_from_buffer_with_free_callback_cls)(unsigned long, void *, void (*)(void *), void *);
    struct MHD_Response *(*MHD_create_response_from_callback)(unsigned long, unsigned long, long (*)(void *, unsigned long, char *, unsigned long), void *, void (*)(void *));
    unsigned int (*MHD_add_response_header)(struct MHD_Response *, const char *, const char *);
    unsigned int (*MHD_queue_response)(struct MHD_Connection *, unsigned int, struct MHD_Response *);
    void (*MHD_destroy_response)(struct MHD_Response *);
} dsh_daemon;

const dsh_daemon *dsh_daemon_load(void);
