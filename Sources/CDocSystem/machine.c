#define _GNU_SOURCE
#include "CDocSystem.h"

#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __APPLE__
#include <TargetConditionals.h>
#include <mach/mach.h>
#if TARGET_OS_IPHONE
#include <os/proc.h>
#endif
#endif

dsh_meter *dsh_thread_meter(void) {
    static _Thread_local dsh_meter meter;
    return &meter;
}

int dsh_processor_count(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}


static int64_t resource_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? (int64_t)limit.rlim_cur : 0;
}

int64_t dsh_memory_allowance(void) {
    int64_t allowance = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
#ifdef __APPLE__
#if TARGET_OS_IPHONE
    // iOS ends an app long before the device's memory is used up. A simulator gives 0.
    int64_t left = (int64_t)os_proc_available_memory();
    if (left > 0) allowance = left + dsh_memory_in_use();
#endif
#endif
    int64_t limits[] = {resource_limit(RLIMIT_AS), resource_limit(RLIMIT_DATA)};
    for (int index = 0; index < 2; index++) {
        if (limits[index] > 0 && limits[index] < allowance) allowance = limits[index];
    }
    return allowance;
}

int64_t dsh_memory_in_use(void) {
#ifdef __APPLE__
    task_vm_info_data_t usage;
    mach_msg_type_number_t count = TASK_VM_INFO_COUNT;
    bool is_known = task_info(mach_task_self(), TASK_VM_INFO, (task_info_t)&usage, &count) == KERN_SUCCESS;
    return is_known ? (int64_t)usage.phys_footprint : 0;
#else
    long long pages = 0;
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file) return 0;
    // The address space, or the resident pages.
    if (fscanf(file, resource_limit(RLIMIT_AS) ? "%lld" : "%*s %lld", &pages) != 1) pages = 0;
    fclose(file);
    return pages * sysconf(_SC_PAGESIZE);
#endif
}

bool dsh_terminal_size(int descriptor, int *columns, int *rows) {
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return false;
    *columns = size.ws_col;
    *rows = size.ws_row;
    return true;
}

void dsh_prefer_large_pages(void *start, size_t size) {
#ifdef MADV_HUGEPAGE
    // All of the block's pages: advice for a part would split its mapping, which realloc could then not move.
    size_t before = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)start - before, before + size, MADV_HUGEPAGE);
#endif
}
