import DocLibc

/// Lets code that has no monitor at hand, and cannot throw, obey the monitor of the statement that its thread runs.
///
/// Parts of a computed value may be shared, so a walk through one can take far longer than its memory suggests. Every
/// such walk asks `allows` at each step. Once the monitor has halted, the walk leaves the rest out. Its result is then
/// worthless, and the monitor's next check throws before anything is shown or saved.
package enum Meter {
    /// The steps between two checks.
    private static var interval: Int { 1 << 14 }

    static var monitor: Monitor? {
        get { dsh_thread_meter().pointee.monitor.map { Unmanaged.fromOpaque($0).takeUnretainedValue() } }
        set { dsh_thread_meter().pointee.monitor = newValue.map { Unmanaged.passUnretained($0).toOpaque() } }
    }

    /// Counts that many steps of work. False once the statement is to stop.
    @inline(__always)
    package static func allows(_ steps: Int = 1) -> Bool {
        let meter = dsh_thread_meter()
        meter.pointee.credit &-= steps
        return meter.pointee.credit > 0 || checkIn()
    }

    /// The same for work that can throw.
    @inline(__always)
    package static func charge(_ steps: Int = 1) throws {
        if !allows(steps) { try monitor?.check() }
    }

    @inline(never)
    private static func checkIn() -> Bool {
        let goesOn = monitor?.goesOn() ?? true
        dsh_thread_meter().pointee.credit = goesOn ? interval : 0
        return goesOn
    }
}
