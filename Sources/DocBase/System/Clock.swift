import DocLibc

package enum Clock {
    /// On a clock that never jumps.
    package static var nanoseconds: Int { read(CLOCK_MONOTONIC) }
    package static var seconds: Double { Double(nanoseconds) / 1e9 }
    package static var nanosecondsSince1970: Int { read(CLOCK_REALTIME) }

    private static func read(_ clock: clockid_t) -> Int {
        var time = timespec()
        clock_gettime(clock, &time)
        return time.tv_sec * 1_000_000_000 + time.tv_nsec
    }
}
