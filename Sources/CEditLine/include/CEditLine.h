// The terminal's side of the prompt and the browser: what needs signal handlers, or libedit's variadic calls, and so
// is out of Swift's reach. A process has one line editor, on standard input, and one full screen.
#ifndef CEDITLINE_H
#define CEDITLINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma clang assume_nonnull begin

typedef enum __attribute__((enum_extensibility(closed))) {
    dsh_read_line,
    dsh_read_interrupted,
    dsh_read_ended,
} dsh_read_outcome;

typedef enum __attribute__((enum_extensibility(closed))) {
    /// The editor waits for a key.
    dsh_moment_waiting,
    /// It has waited for a while.
    dsh_moment_paused,
    /// A key has come, and libedit must find nothing on the screen but the line.
    dsh_moment_key,
    /// The line is about to be left as it is.
    dsh_moment_leaving,
} dsh_moment;

typedef struct {
    /// Gets the text before the cursor. Returns true if it has printed something, so the line must be redrawn.
    bool (*complete)(const char *text, size_t count);
    /// May paint over the line, and must put the cursor back. The text is code points.
    void (*paint)(const uint32_t *text, size_t count, size_t cursor, dsh_moment moment);
    /// Gets the whole line for Ctrl-X Ctrl-E, with the terminal as the program found it.
    void (*edit)(const char *text, size_t count);
} dsh_editor_hooks;

/// `screen` is the descriptor of standard output or error. `is_capable`: it understands escape sequences.
bool dsh_editor_open(dsh_editor_hooks hooks, int screen, bool is_capable);
void dsh_editor_close(void);

/// Reads a line, which is valid until the next call. Invisible parts of the prompt lie between \1 bytes.
dsh_read_outcome dsh_editor_read(const char *prompt, const char *_Nullable *_Nonnull line);

/// For `complete` and `edit`: replaces that many code points before the cursor.
void dsh_editor_replace(int count, const char *text);

/// For `paint`: the text that Right or End is to add, if it is the next key.
void dsh_editor_suggest(const char *text);

/// Whether a key or a signal waits for the editor. Any thread may ask.
bool dsh_editor_is_needed(void);

void dsh_editor_remember(const char *entry);

/// Runs an editor's shell command on a file, on the terminal if there is one, and gives its wait status, or -1.
int dsh_run_editor(const char *command, const char *path);

enum { dsh_screen_idle = -1, dsh_screen_changed = -2, dsh_screen_interrupted = -3, dsh_screen_ended = -4 };

/// Takes the whole of the controlling terminal, and gives its descriptor, or -1. Until `dsh_screen_leave`, a signal
/// that stops or ends the process first puts the terminal back.
int dsh_screen_enter(void);
void dsh_screen_leave(void);

/// The next byte that is typed, or one of the events above. It is `dsh_screen_idle` after that many milliseconds.
int dsh_screen_read(int milliseconds);

/// Whether Ctrl-C has been pressed since the last read. Any thread may ask.
bool dsh_screen_is_interrupted(void);

#pragma clang assume_nonnull end

#endif
