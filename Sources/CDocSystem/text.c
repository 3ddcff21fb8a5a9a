#define _GNU_SOURCE
#include "CDocSystem.h"

#include <locale.h>
#include <pthread.h>
#include <stdio.h>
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

size_t dsh_format_time(char *out, size_t room, const char *pattern, int64_t seconds, long offset, const char *zone) {
    time_t local = (time_t)(seconds + offset);
    struct tm parts;
    if (!gmtime_r(&local, &parts)) return 0;
    parts.tm_gmtoff = offset;
    parts.tm_zone = (char *)zone;
    return strftime(out, room, pattern, &parts);
}

long dsh_local_offset(int64_t seconds, char *abbreviation) {
    tzset();
    time_t instant = (time_t)seconds;
    struct tm parts = {0};
    localtime_r(&instant, &parts);
    snprintf(abbreviation, 16, "%s", parts.tm_zone ? parts.tm_zone : "");
    return parts.tm_gmtoff;
}
