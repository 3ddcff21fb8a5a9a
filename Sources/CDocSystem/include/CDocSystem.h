// System calls that differ between platforms or that Swift cannot import, and xxHash.
// A function that returns int gives 0, or -1 with errno set, unless it says otherwise.
#ifndef CSYSTEM_H
#define CSYSTEM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma clang assume_nonnull begin

typedef struct {
    uint64_t device, inode, links;
    int64_t size, modified, changed;  // times in nanoseconds since 1970
    uint32_t mode, owner, group;
} dsh_status;

/// The calling thread's own: the monitor of the work that it does, and how much it may do before it checks in.
typedef struct {
    void *_Nullable monitor;
    ptrdiff_t credit;
} dsh_meter;

dsh_meter *dsh_thread_meter(void);

int dsh_status_of_path(const char *path, dsh_status *status);
int dsh_status_of_descriptor(int descriptor, dsh_status *status);

/// Makes a file's data, or a folder's entries, durable.
int dsh_sync(int descriptor);

/// Appends a range of one file to another inside the kernel. Returns the count copied, or -1.
int64_t dsh_copy_range(int from, int64_t offset, int to, int64_t count);

/// Starts writing a file's new data to the disk without waiting, so that a later sync is short.
void dsh_start_writeback(int descriptor);

/// Gives one file exactly the extended attributes of another, access lists included.
int dsh_copy_attributes(int from, int to);

/// 1 if some process has this file open for writing, 0 if none has, and -1 if the system does not tell. The
/// descriptor is open for reading only.
int dsh_is_open_for_writing(int descriptor);

/// A descriptor that becomes readable when an entry of a watched folder changes, or -1 if there is none.
int dsh_watcher_open(void);
int dsh_watcher_add(int watcher, const char *folder);

/// Makes sure of a stack for the stated limits on nesting, room for many open files, and that the three
/// standard descriptors are open, so that no data file can get one of their numbers.
void dsh_prepare_process(void);
/// Whether the signal is ignored, as `nohup` has it.
bool dsh_is_ignored(int signal);

/// Starts a shell command that reads from a new pipe. Returns its process, or -1.
int dsh_spawn_reader(const char *command, int *pipe_input);

int dsh_processor_count(void);

/// The memory this process may use, by the machine's size and its resource limits.
int64_t dsh_memory_allowance(void);

/// The memory that this process has in use, as that allowance counts it; 0 if unknown.
int64_t dsh_memory_in_use(void);

/// Asks that a block from malloc be backed by large pages, which makes reads all over it cheaper.
void dsh_prefer_large_pages(void *start, size_t size);

/// The terminal's size, or false if the descriptor is no terminal.
bool dsh_terminal_size(int descriptor, int *columns, int *rows);

/// The columns that a code point takes, whatever the process's locale; -1 if unknown.
int dsh_scalar_width(uint32_t scalar);

const void *_Nullable dsh_find_bytes(const void *text, size_t count, const void *part, size_t part_count);

/// strftime of an instant at a fixed offset. Returns the count of bytes written; 0 if they do not fit.
size_t dsh_format_time(char *out, size_t room, const char *pattern, int64_t seconds, long offset, const char *zone);

/// The offset and abbreviation (16 bytes at most) of the process's own zone at an instant.
long dsh_local_offset(int64_t seconds, char *abbreviation);

uint64_t dsh_hash(const void *bytes, size_t count);

typedef struct dsh_digest dsh_digest;
typedef struct { uint64_t high, low; } dsh_digest_value;
dsh_digest *dsh_digest_create(void);
void dsh_digest_add(dsh_digest *digest, const void *bytes, size_t count);
dsh_digest_value dsh_digest_result(const dsh_digest *digest);
void dsh_digest_destroy(dsh_digest *digest);

#pragma clang assume_nonnull end
#endif
