#define _GNU_SOURCE
#include "CDocSystem.h"

#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

static locale_t unicode_locale;

static void load_unicode_locale(void) {
    unicode_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!unicode_locale) unicode_locale = newlocale(LC_CTYPE_MASK, "en_US.UTF-8", (locale_t)0);
}

int dsh_scalar_width(uint32_t scalar) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_unicode_locale);
    if (!unicode_locale) return -1;
    locale_t earlier = uselocale(unicode_locale);
    int width = wcwidth((wchar_t)scalar);
    uselocale(earlier);
    return width;
}

const void *dsh_find_bytes(const void *text, size_t count, const void *part, size_t part_count) {
    return memmem(text, count, part, part_count);
}

long dsh_parse_time(const char *text, const char *pattern, dsh_calendar_time *time) {
    struct tm parts = {
        .tm_year = time->year - 1900, .tm_mon = time->month - 1, .tm_mday = time->day, .tm_hour = time->hour,
        .tm_min = time->minute, .tm_sec = time->second, .tm_gmtoff = time->offset,
    };
    const char *end = strptime(text, pattern, &parts);
    if (!end) return -1;
    *time = (dsh_calendar_time){
        parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
        parts.tm_gmtoff,
    };
    return end - text;
}

size_t dsh_format_time(char *out, size_t room, const char *pattern, int64_t seconds, long offset, const char *zone) {
    time_t local = (time_t)(seconds + offset);
    struct tm parts;
    if (!gmtime_r(&local, &parts)) return 0;
    parts.tm_gmtoff = offset;
    parts.tm_zone = (char *)zone;
    return strftime(out, room, pattern, &parts);
}

long dsh_zone_offset(const char *zone, int64_t seconds, char *abbreviation) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const char *current = getenv("TZ");
    char *earlier = current ? strdup(current) : NULL;
    if (strcmp(zone, "local") != 0) setenv("TZ", zone, 1);
    tzset();
    time_t instant = (time_t)seconds;
    struct tm parts = {0};
    localtime_r(&instant, &parts);
    snprintf(abbreviation, 16, "%s", parts.tm_zone ? parts.tm_zone : "");
    if (earlier) setenv("TZ", earlier, 1); else unsetenv("TZ");
    tzset();
    free(earlier);
    pthread_mutex_unlock(&lock);
    return parts.tm_gmtoff;
}
