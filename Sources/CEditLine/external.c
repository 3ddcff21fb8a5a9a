#include "CEditLine.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

int dsh_run_editor(const char *command, const char *path) {
    size_t room = strlen(command) + 8;
    char *line = malloc(room);
    if (!line) return -1;
    // The path is an argument, and so is never read as shell text.
    snprintf(line, room, "%s \"$1\"", command);

    // Piped input and output are the statement's, not the editor's.
    int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!isatty(STDIN_FILENO)) {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, terminal < 0 ? "/dev/null" : "/dev/tty", O_RDWR, 0);
    }
    if (!isatty(STDOUT_FILENO)) posix_spawn_file_actions_adddup2(&actions, terminal < 0 ? STDERR_FILENO : terminal, STDOUT_FILENO);

    // Ctrl-C is for the editor alone.
    struct sigaction ignoring = {.sa_handler = SIG_IGN}, on_interrupt, on_quit;
    sigaction(SIGINT, &ignoring, &on_interrupt);
    sigaction(SIGQUIT, &ignoring, &on_quit);
    sigset_t restored;
    sigemptyset(&restored);
    const int usual[] = {SIGINT, SIGQUIT, SIGPIPE, SIGXFSZ};
    for (size_t index = 0; index < sizeof usual / sizeof usual[0]; index++) sigaddset(&restored, usual[index]);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    pid_t process;
    int status = -1;
    char *arguments[] = {"sh", "-c", line, "sh", (char *)path, NULL};
    if (posix_spawn(&process, "/bin/sh", &actions, &attributes, arguments, environ) == 0) {
        while (waitpid(process, &status, 0) < 0 && errno == EINTR) {}
    }
    sigaction(SIGINT, &on_interrupt, NULL);
    sigaction(SIGQUIT, &on_quit, NULL);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (terminal >= 0) close(terminal);
    free(line);
    return status;
}
