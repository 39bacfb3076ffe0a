/* Loaded into a trial's commands. It moves the date by ABIDE_CLOCK_SHIFT seconds, and leaves the other clocks alone. */

#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long shift;

__attribute__((constructor)) static void begin(void) {
    const char *digit = getenv("ABIDE_CLOCK_SHIFT");
    if (!digit) return;
    long sign = *digit == '-' ? (digit++, -1) : 1;
    for (; *digit >= '0' && *digit <= '9'; digit++) shift = shift * 10 + sign * (*digit - '0');
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    int result = syscall(SYS_clock_gettime, clock, now);
    if (result == 0 && (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)) now->tv_sec += shift;
    return result;
}

time_t time(time_t *also) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (also) *also = now.tv_sec;
    return now.tv_sec;
}

/* C libraries differ in the type of its second argument, so their declaration of it is not used. */
int shifted_gettimeofday(long *now, void *zone) __asm__("gettimeofday");
int shifted_gettimeofday(long *now, void *zone) {
    struct timespec exact;
    (void)zone;
    clock_gettime(CLOCK_REALTIME, &exact);
    if (now) now[0] = exact.tv_sec, now[1] = exact.tv_nsec / 1000;
    return 0;
}
