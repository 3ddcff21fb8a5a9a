#define _GNU_SOURCE
#include "CEditLine.h"

#include <errno.h>
#include <histedit.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static EditLine *editor;
static History *entries;
static dsh_editor_hooks hooks;
static const char *prompt = "";
static FILE *screen;
static bool is_capable, takes_pastes;
static int columns = 80;

// libedit's own signal handling sends each signal on to the whole process group, so we do ours. These
// signals are blocked during a read, except while it waits for a key.
static const int watched[] = {SIGINT, SIGWINCH, SIGTSTP, SIGTERM, SIGHUP, SIGQUIT};
static volatile sig_atomic_t arrived;
static sigset_t waiting_mask;
static struct termios cooked;
static struct sigaction earlier[COUNT(watched)];
static bool is_interrupted, is_pasting;

// What is read before the terminal is: the start of a key that was looked at, or a suggestion that was taken.
static char *queue, *suggestion;
static size_t queue_offset;

static void note_signal(int number) {
    if (number != SIGWINCH || !arrived) arrived = number;
}

static void watch_signals(void) {
    struct sigaction ours = {.sa_handler = note_signal};
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t index = 0; index < COUNT(watched); index++) sigaddset(&blocked, watched[index]);
    sigprocmask(SIG_BLOCK, &blocked, &waiting_mask);
    for (size_t index = 0; index < COUNT(watched); index++) sigaction(watched[index], &ours, &earlier[index]);
}

static void release_signals(void) {
    for (size_t index = 0; index < COUNT(watched); index++) sigaction(watched[index], &earlier[index], NULL);
    sigprocmask(SIG_SETMASK, &waiting_mask, NULL);
}

static void bracket_pastes(bool is_on) {
    if (!takes_pastes) return;
    fputs(is_on ? "\033[?2004h" : "\033[?2004l", screen);
    fflush(screen);
}

static void measure(void) {
    struct winsize size;
    if (ioctl(fileno(screen), TIOCGWINSZ, &size) == 0 && size.ws_col > 0) columns = size.ws_col;
    el_resize(editor);
}

// The rows between the prompt and the cursor, in a terminal that has wrapped the line anew.
static int rows_above_cursor(void) {
    int rows = 0, column = 0;
    bool is_hidden = false;
    for (const char *byte = prompt; *byte; byte++) {
        if (*byte == '\1') is_hidden = !is_hidden; else column += !is_hidden;
    }
    const LineInfoW *line = el_wline(editor);
    for (const wchar_t *character = line->buffer; character < line->cursor; character++) {
        column += wcwidth(*character) < 0 ? 1 : wcwidth(*character);
        if (*character == L'\n' || column >= columns) rows++, column = 0;
    }
    return rows;
}

static void redraw(int rows_up) {
    if (is_capable && rows_up > 0) fprintf(screen, "\033[%dA", rows_up);
    fputs(is_capable ? "\r\033[J" : "\r", screen);
    el_set(editor, EL_REFRESH);
}

// Lets a signal have its usual effect, on a terminal that is as we found it.
static void obey(int number) {
    struct termios raw;
    tcgetattr(STDIN_FILENO, &raw);
    bracket_pastes(false);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &cooked);
    struct sigaction usual = {.sa_handler = SIG_DFL}, ours;
    sigset_t blocked;
    sigaction(number, &usual, &ours);
    sigprocmask(SIG_SETMASK, &waiting_mask, &blocked);
    raise(number);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    sigaction(number, &ours, NULL);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
    bracket_pastes(true);
}

// With no mask, signals stay as they are. A negative time is for ever.
static int wait_for_key(long milliseconds, const sigset_t *mask) {
    fd_set input;
    FD_ZERO(&input);
    FD_SET(STDIN_FILENO, &input);
    struct timespec time = {.tv_nsec = milliseconds * 1000000};
    return pselect(STDIN_FILENO + 1, &input, NULL, NULL, milliseconds < 0 ? NULL : &time, mask);
}

bool dsh_editor_is_needed(void) {
    sigset_t pending;
    sigpending(&pending);
    for (size_t index = 0; index < COUNT(watched); index++) {
        if (sigismember(&pending, watched[index])) return true;
    }
    return arrived || wait_for_key(0, NULL) > 0;
}

// While it searches the history or takes a command, libedit keeps a prompt of its own in the line.
static bool shows_own_prompt(const LineInfoW *line) {
    for (const wchar_t *start = line->buffer; start < line->lastchar; start++) {
        if (*start != L'\n') continue;
        if (start == line->buffer) return true;
        if (line->lastchar - start > 3 && (!wmemcmp(start + 1, L"bck", 3) || !wmemcmp(start + 1, L"fwd", 3))) return true;
    }
    return false;
}

static void paint(dsh_moment moment) {
    const LineInfoW *line = el_wline(editor);
    dsh_editor_suggest("");
    if (is_pasting || shows_own_prompt(line)) return;
    fflush(screen);
    size_t count = (size_t)(line->lastchar - line->buffer), cursor = (size_t)(line->cursor - line->buffer);
    hooks.paint((const uint32_t *)line->buffer, count, cursor, moment);
}

void dsh_editor_suggest(const char *text) {
    free(suggestion);
    suggestion = *text ? strdup(text) : NULL;
}

static void enqueue(const char *text) {
    free(queue);
    queue = strdup(text), queue_offset = 0;
}

// Where the key that starts with this byte is Right or End, the suggestion is read in its place. That leaves every
// binding as it is, for when there is no suggestion.
static void enqueue_key_or_suggestion(char first) {
    static const char *const keys[] = {"\033[C", "\033OC", "\033[F", "\033OF", "\033[4~", "\033[8~", "\005", "\006"};
    char key[8] = {first};
    for (size_t length = 1;; length++) {
        bool may_go_on = false;
        for (size_t index = 0; index < COUNT(keys); index++) {
            if (strcmp(keys[index], key) == 0) return enqueue(suggestion);
            may_go_on |= strncmp(keys[index], key, length) == 0;
        }
        if (!may_go_on || wait_for_key(5, NULL) <= 0 || read(STDIN_FILENO, key + length, 1) != 1) return enqueue(key);
    }
}

static void handle_signal(void) {
    int number = arrived;
    arrived = 0;
    if (number == SIGWINCH) {
        measure();
        return redraw(rows_above_cursor());
    }
    paint(dsh_moment_leaving);
    if (number == SIGINT) {
        is_interrupted = true;
    } else {
        obey(number);
        measure();
        redraw(0);
    }
}

// 1 for a byte, 0 at the end of input, -1 once interrupted.
static int read_byte(char *byte) {
    enum { pause_milliseconds = 200 };
    int paintings = 0;
    while (!is_interrupted) {
        if (queue && queue[queue_offset]) {
            *byte = queue[queue_offset++];
            return 1;
        }
        if (arrived) {
            handle_signal();
            paintings = 0;
            continue;
        }
        int ready = wait_for_key(paintings == 0 ? 0 : paintings == 1 ? pause_milliseconds : -1, &waiting_mask);
        if (ready == 0) paint(paintings++ == 0 ? dsh_moment_waiting : dsh_moment_paused);
        if (ready < 0 && errno != EINTR) return 0;
        if (ready <= 0) continue;
        ssize_t count = read(STDIN_FILENO, byte, 1);
        if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
        if (count <= 0) return 0;
        // After Ctrl-X, Ctrl-V or Esc, a byte is the rest of another key.
        static char previous;
        bool is_queued = suggestion && *byte && previous != 0x18 && previous != 0x16 && previous != 0x1B;
        previous = is_queued && *byte == 0x1B ? 0 : *byte;
        if (is_queued) enqueue_key_or_suggestion(*byte);
        if (*byte == '\r' || *byte == '\n') paint(dsh_moment_leaving); else if (paintings) paint(dsh_moment_key);
        if (!is_queued) return 1;
    }
    return -1;
}

// Bytes that are not UTF-8 become U+FFFD, so that they show and are not dropped in silence.
static int read_character(EditLine *unused, wchar_t *character) {
    (void)unused;
    mbstate_t state = {0};
    for (;;) {
        char byte;
        int status = read_byte(&byte);
        if (status <= 0) return status;
        size_t length = mbrtowc(character, &byte, 1, &state);
        if (length == (size_t)-1) *character = 0xFFFD;
        if (length != (size_t)-2) return 1;
    }
}

static char *current_prompt(EditLine *unused) {
    (void)unused;
    return (char *)prompt;
}

static unsigned char complete(EditLine *unused, int key) {
    (void)unused, (void)key;
    const LineInfo *line = el_line(editor);
    if (hooks.complete(line->buffer, (size_t)(line->cursor - line->buffer))) redraw(0);
    return CC_REFRESH;
}

static unsigned char edit_externally(EditLine *unused, int key) {
    (void)unused, (void)key;
    struct termios raw;
    tcgetattr(STDIN_FILENO, &raw);
    if (is_capable && rows_above_cursor() > 0) fprintf(screen, "\033[%dA", rows_above_cursor());
    fputs(is_capable ? "\r\033[J" : "\n", screen);
    fflush(screen);
    bracket_pastes(false);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &cooked);
    release_signals();
    // libedit deletes only what is before the cursor, and every version of it lets the cursor be set this way.
    LineInfoW *wide = (LineInfoW *)el_wline(editor);
    wide->cursor = wide->lastchar;
    const LineInfo *line = el_line(editor);
    hooks.edit(line->buffer, (size_t)(line->lastchar - line->buffer));
    watch_signals();
    tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
    bracket_pastes(true);
    measure();
    redraw(0);
    return CC_REFRESH;
}

// A paste goes into the line as it is, line breaks and tabs too, and runs only at Enter.
static unsigned char paste(EditLine *unused, int key) {
    (void)unused, (void)key;
    static const wchar_t ending[] = L"\033[201~";
    const size_t ending_length = COUNT(ending) - 1;
    wchar_t *text = NULL, character, previous = 0;
    size_t length = 0, room = 0;
    is_pasting = true;
    while (read_character(editor, &character) == 1) {
        if (length + 2 > room) {
            wchar_t *larger = realloc(text, (room = room * 2 + 256) * sizeof(wchar_t));
            if (!larger) break;
            text = larger;
        }
        if (character && !(character == L'\n' && previous == L'\r')) text[length++] = character == L'\r' ? L'\n' : character;
        previous = character;
        if (length < ending_length || wmemcmp(text + length - ending_length, ending, ending_length) != 0) continue;
        length -= ending_length;
        while (length > 0 && text[length - 1] == L'\n') length--;
        text[length] = 0;
        if (length > 0) el_winsertstr(editor, text);
        break;
    }
    is_pasting = false;
    free(text);
    return CC_REFRESH;
}

static void choose_utf8(void) {
    static const char *const locales[] = {"", "C.UTF-8", "en_US.UTF-8", "UTF-8"};
    for (size_t index = 0; index < COUNT(locales); index++) {
        if (setlocale(LC_CTYPE, locales[index]) && strcmp(nl_langinfo(CODESET), "UTF-8") == 0) return;
    }
}

bool dsh_editor_open(dsh_editor_hooks own_hooks, int descriptor, bool understands_escapes) {
    static const char *const bindings[][2] = {
        {"^I", "complete"},           {"\\e[200~", "paste"},        {"^R", "em-inc-search-prev"},
        {"^W", "ed-delete-prev-word"}, {"\\e[3~", "ed-delete-next-char"},
        {"\\e[H", "ed-move-to-beg"},  {"\\eOH", "ed-move-to-beg"},  {"\\e[1~", "ed-move-to-beg"},
        {"\\e[7~", "ed-move-to-beg"}, {"\\e[F", "ed-move-to-end"},  {"\\eOF", "ed-move-to-end"},
        {"\\e[4~", "ed-move-to-end"}, {"\\e[8~", "ed-move-to-end"}, {"\\e[1;5C", "em-next-word"},
        {"\\e[1;3C", "em-next-word"}, {"\\e[1;5D", "ed-prev-word"}, {"\\e[1;3D", "ed-prev-word"},
    };
    choose_utf8();
    hooks = own_hooks;
    is_capable = understands_escapes;
    screen = descriptor == STDOUT_FILENO ? stdout : stderr;
    editor = el_init("docshell", stdin, screen, stderr);
    entries = history_init();
    if (!editor || !entries) return false;
    HistEvent event;
    history(entries, &event, H_SETSIZE, 10000);
    history(entries, &event, H_SETUNIQUE, 1);
    // Selecting a keymap erases the bindings, so it comes first; the user's .editrc comes last.
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_HIST, history, entries);
    el_set(editor, EL_PROMPT_ESC, current_prompt, '\1');
    el_wset(editor, EL_GETCFN, read_character);
    el_set(editor, EL_ADDFN, "complete", "Complete the word before the cursor", complete);
    el_set(editor, EL_ADDFN, "paste", "Insert a bracketed paste", paste);
    el_set(editor, EL_ADDFN, "edit-externally", "Edit the line in $VISUAL or $EDITOR", edit_externally);
    for (size_t index = 0; index < COUNT(bindings); index++) {
        el_set(editor, EL_BIND, bindings[index][0], bindings[index][1], NULL);
    }
    el_source(editor, NULL);
    // An .editrc that selects a keymap has erased our bindings. In vi's, Esc must not start a sequence.
    const char *keymap = "emacs";
    el_get(editor, EL_EDITOR, &keymap);
    takes_pastes = is_capable && strcmp(keymap, "vi") != 0;
    el_set(editor, EL_BIND, bindings[0][0], bindings[0][1], NULL);
    if (takes_pastes) el_set(editor, EL_BIND, bindings[1][0], bindings[1][1], NULL);
    if (strcmp(keymap, "vi") != 0) el_set(editor, EL_BIND, "^X^E", "edit-externally", NULL);
    return true;
}

void dsh_editor_close(void) {
    el_end(editor);
    history_end(entries);
}

dsh_read_outcome dsh_editor_read(const char *text, const char **line) {
    watch_signals();
    prompt = text;
    is_interrupted = false;
    tcgetattr(STDIN_FILENO, &cooked);
    measure();
    bracket_pastes(true);
    int count = 0;
    *line = el_gets(editor, &count);
    bracket_pastes(false);
    prompt = "";
    release_signals();
    return is_interrupted ? dsh_read_interrupted : *line && count > 0 ? dsh_read_line : dsh_read_ended;
}

void dsh_editor_replace(int count, const char *text) {
    if (count > 0) el_deletestr(editor, count);
    if (*text) el_insertstr(editor, text);
}

void dsh_editor_remember(const char *entry) {
    HistEvent event;
    history(entries, &event, H_ENTER, entry);
}
