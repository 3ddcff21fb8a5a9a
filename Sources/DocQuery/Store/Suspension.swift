#if os(iOS) && canImport(ObjectiveC)
    import Foundation
    import Synchronization

    /// Asks iOS not to suspend the app during the body, since it ends an app that is suspended with a lock held in a
    /// shared container. `stop` is called if the time runs out all the same.
    func delayingSuspension(stop: @escaping @Sendable () -> Void, _ body: () -> Void) {
        final class Activity: Sendable {
            let isGranted: Atomic<Bool> = Atomic(false)
            let end: DispatchGroup = DispatchGroup()
        }
        let activity = Activity()
        activity.end.enter()
        defer { activity.end.leave() }
        ProcessInfo.processInfo.performExpiringActivity(withReason: "DocQuery") { hasExpired in
            if !hasExpired {
                activity.isGranted.store(true, ordering: .relaxed)
            } else if activity.isGranted.load(ordering: .relaxed) {
                stop()
            }
            activity.end.wait()
        }
        body()
    }
#else
    /// Only iOS suspends an app.
    func delayingSuspension(stop: @escaping @Sendable () -> Void, _ body: () -> Void) { body() }
#endif
