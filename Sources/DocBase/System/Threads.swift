import DocLibc

#if canImport(ObjectiveC)
    import ObjectiveC
#endif

/// On Apple's systems, frees what Foundation has left to be released later. A thread of our own has no such pool.
package func withAutoreleasePool(_ body: () -> Void) {
    #if canImport(ObjectiveC)
        autoreleasepool(invoking: body)
    #else
        body()
    #endif
}

/// A thread with a stack that is deep enough for the stated limits on nesting.
package final class WorkerThread {
    private final class Task {
        let body: () -> Void

        init(_ body: @escaping () -> Void) {
            self.body = body
        }
    }

    package static let processorCount: Int = max(1, Int(dsh_processor_count()))
    private let handle: pthread_t

    /// Fails when the system has no thread to give.
    package init?(_ body: @escaping () -> Void) {
        var attributes = pthread_attr_t()
        pthread_attr_init(&attributes)
        defer { pthread_attr_destroy(&attributes) }
        pthread_attr_setstacksize(&attributes, 16 << 20)
        let task = Unmanaged.passRetained(Task(body))
        #if canImport(Darwin)
            var created: pthread_t?
        #else
            var created = pthread_t()
        #endif
        let status = pthread_create(
            &created, &attributes,
            { context in
                (context as UnsafeMutableRawPointer?).map {
                    withAutoreleasePool(Unmanaged<Task>.fromOpaque($0).takeRetainedValue().body)
                }
                return nil
            }, task.toOpaque())
        guard status == 0, let handle = created as pthread_t? else {
            task.release()
            return nil
        }
        self.handle = handle
    }

    package func join() { pthread_join(handle, nil) }

    /// Instead of `join`.
    package func detach() { pthread_detach(handle) }
}

/// A recursive lock with a condition to wait on.
package final class Lock: @unchecked Sendable {
    private let mutex: UnsafeMutablePointer<pthread_mutex_t> = .allocate(capacity: 1)
    private let condition: UnsafeMutablePointer<pthread_cond_t> = .allocate(capacity: 1)

    package init() {
        var attributes = pthread_mutexattr_t()
        pthread_mutexattr_init(&attributes)
        pthread_mutexattr_settype(&attributes, Int32(PTHREAD_MUTEX_RECURSIVE))
        pthread_mutex_init(mutex, &attributes)
        pthread_mutexattr_destroy(&attributes)
        pthread_cond_init(condition, nil)
    }

    deinit {
        pthread_mutex_destroy(mutex)
        pthread_cond_destroy(condition)
        mutex.deallocate()
        condition.deallocate()
    }

    package func holding<Result>(_ body: () throws -> Result) rethrows -> Result {
        pthread_mutex_lock(mutex)
        defer { pthread_mutex_unlock(mutex) }
        return try body()
    }

    /// Call with the lock held once.
    package func wait() {
        pthread_cond_wait(condition, mutex)
    }

    package func wait(atMost seconds: Double) {
        let end = Clock.nanosecondsSince1970 + Int(seconds * 1e9)
        var time = timespec(tv_sec: end / 1_000_000_000, tv_nsec: end % 1_000_000_000)
        pthread_cond_timedwait(condition, mutex, &time)
    }

    package func wakeOne() {
        pthread_cond_signal(condition)
    }

    package func wakeAll() {
        pthread_cond_broadcast(condition)
    }
}
