// A line editor on libedit, whose own calls are variadic and so out of Swift's reach. There is one editor
// in a process, on standard input.
#ifndef CEDITLINE_H
#define CEDITLINE_H

#include <stdbool.h>
#include <stddef.h>

#pragma clang assume_nonnull begin

typedef enum __attribute__((enum_extensibility(closed))) {
    dsh_read_line,
    dsh_read_interrupted,
    dsh_read_ended,
} dsh_read_outcome;

/// Gets the text before the cursor. Returns true if it has printed something, so the line must be redrawn.
typedef bool (*dsh_completer)(const char *text, size_t count);

/// `screen` is the descriptor of standard output or error. `is_capable`: it understands escape sequences.
bool dsh_editor_open(dsh_completer completer, int screen, bool is_capable);
void dsh_editor_close(void);

/// Reads a line, which is valid until the next call. Invisible parts of the prompt lie between \1 bytes.
dsh_read_outcome dsh_editor_read(const char *prompt, const char *_Nullable *_Nonnull line);

/// For a completer: replaces that many code points before the cursor.
void dsh_editor_replace(int count, const char *text);

void dsh_editor_remember(const char *entry);

#pragma clang assume_nonnull end

#endif
