#include "CEditLine.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/select.h>
#include <termios.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static const int handled[] = {SIGINT, SIGWINCH, SIGTSTP, SIGTERM, SIGHUP, SIGQUIT, SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGTRAP};
static struct sigaction earlier[COUNT(handled)];
static struct termios cooked;
static int terminal = -1;
static volatile sig_atomic_t is_taken, is_interrupted, is_changed, is_suspended;

static void say(const char *text) {
    if (write(terminal, text, strlen(text)) < 0) return;
}

// The alternate screen, with no cursor and no wrapping, and with pastes in brackets.
static void take(void) {
    tcgetattr(terminal, &cooked);
    struct termios raw = cooked;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO | IEXTEN);
    raw.c_iflag &= ~(tcflag_t)(IXON | ICRNL);
    raw.c_cc[VMIN] = 1, raw.c_cc[VTIME] = 0;
    is_taken = true;
    tcsetattr(terminal, TCSADRAIN, &raw);
    say("\033[?1049h\033[?25l\033[?7l\033[?2004h");
}

// Safe in a signal handler.
static void give_back(void) {
    if (!is_taken) return;
    is_taken = false;
    say("\033[0m\033[?2026l\033[?2004l\033[?7h\033[?25h\033[?1049l");
    tcsetattr(terminal, TCSADRAIN, &cooked);
}

static void pass_on(int number) {
    for (size_t index = 0; index < COUNT(handled); index++) {
        if (handled[index] == number) sigaction(number, &earlier[index], NULL);
    }
    raise(number);
}

static void on_signal(int number) {
    int code = errno;
    switch (number) {
    case SIGINT: is_interrupted = true; break;
    case SIGWINCH: is_changed = true; break;
    case SIGTSTP: is_suspended = true; break;
    default: give_back(), pass_on(number);
    }
    errno = code;
}

static void handle_signals(int only) {
    struct sigaction ours = {.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_ONSTACK};
    for (size_t index = 0; index < COUNT(handled); index++) {
        if (only && handled[index] != only) continue;
        sigaction(handled[index], NULL, &earlier[index]);
        if (earlier[index].sa_handler != SIG_IGN) sigaction(handled[index], &ours, NULL);
    }
}

int dsh_screen_enter(void) {
    terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (terminal >= FD_SETSIZE) close(terminal), terminal = -1;
    if (terminal < 0) return -1;
    is_interrupted = is_changed = is_suspended = false;
    handle_signals(0);
    take();
    return terminal;
}

void dsh_screen_leave(void) {
    give_back();
    for (size_t index = 0; index < COUNT(handled); index++) sigaction(handled[index], &earlier[index], NULL);
    close(terminal);
}

bool dsh_screen_is_interrupted(void) { return is_interrupted; }

int dsh_screen_read(int milliseconds) {
    // Another thread may get a signal, which does not end this one's wait. So the wait is in short turns.
    for (int left = milliseconds; is_taken; left -= 50) {
        if (is_suspended) {
            give_back();
            pass_on(SIGTSTP);
            handle_signals(SIGTSTP);
            take();
            is_suspended = false, is_changed = true;
        }
        if (is_interrupted) return is_interrupted = false, dsh_screen_interrupted;
        if (is_changed) return is_changed = false, dsh_screen_changed;
        if (left < 0) return dsh_screen_idle;
        fd_set input;
        FD_ZERO(&input);
        FD_SET(terminal, &input);
        struct timeval time = {.tv_usec = (left < 50 ? left : 50) * 1000};
        if (select(terminal + 1, &input, NULL, NULL, &time) <= 0) continue;
        unsigned char byte;
        ssize_t count = read(terminal, &byte, 1);
        if (count == 1) return byte;
        if (count == 0 || (errno != EINTR && errno != EAGAIN)) break;
    }
    return dsh_screen_ended;
}
