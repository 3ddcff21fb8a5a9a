import DocBase
import DocCore
import DocFiles
import DocLibc

/// Watches the files of all of a store's observers on one thread, which lives only while there are any.
final class ObservationCenter: @unchecked Sendable {
    private struct Entry {
        let observer: any Observer
        /// Nil until it has first been read.
        var readSet: ReadSet?
        var isPolling: Bool = false
        /// The store could not even begin its first read, as with a broken `store.dsh`.
        var awaitsStore: Bool = false
        /// Its first read has come to a URL, and is to be done again away from the store's queue.
        var awaitsFetch: Bool = false
    }

    /// For file systems that send no notifications.
    private static let lookInterval: Double = 0.25
    private static let urlInterval: Double = 2
    /// By then a file's stamp shows any further change.
    private static let settlingTime: Double = 0.015
    /// How long a file that has just been emptied is taken to be in the middle of a rewrite.
    private static let emptyGrace: Double = 2

    let queue: ConnectionQueue
    private let isInMemory: Bool
    private let lock: Lock = Lock()
    private var entries: [ObjectIdentifier: Entry] = [:]
    /// Many observers read the same files.
    private var readSets: Set<ReadSet>?
    /// A slow server must not hold up the store's own calls.
    private var urlQueue: ConnectionQueue?
    /// A pipe that wakes the thread; nil while there is none.
    private var alarm: [Int32]?

    init(queue: ConnectionQueue, isInMemory: Bool) {
        self.queue = queue
        self.isInMemory = isInMemory
        queue.onChange { [weak self] in self?.catchUp(on: $0, afterDeclaration: $1) }
    }

    /// The caller then has the queue call `refresh`, for the first result.
    func add(_ observer: any Observer) {
        lock.holding {
            entries[ObjectIdentifier(observer)] = Entry(observer: observer)
            var ends: [Int32] = [-1, -1]
            guard alarm == nil else { return }
            if pipe(&ends) == 0 {
                for end in ends { _ = (fcntl(end, F_SETFL, O_NONBLOCK), fcntl(end, F_SETFD, FD_CLOEXEC)) }
            }
            alarm = ends
            WorkerThread { [self, ends] in watch(alarm: ends) }?.detach()
        }
    }

    func remove(_ observer: any Observer) {
        lock.holding { (entries[ObjectIdentifier(observer)], readSets) = (nil, nil) }
    }

    /// For one whose first `refresh` was never called.
    func retry(_ observer: any Observer) {
        lock.holding { entries[ObjectIdentifier(observer)]?.awaitsStore = true }
    }

    /// Has a new observer read, and waits for that unless it would mean waiting for other work.
    func start(_ observer: any Observer, needsOwnConnection: Bool, onFailure: @escaping @Sendable (any Error) -> Void) {
        let read: @Sendable (Connection) -> Void = { self.refreshFirst(observer, on: $0) }
        let fail: @Sendable (any Error) -> Void = {
            onFailure($0)
            self.retry(observer)
        }
        guard let free = queue.isIdle ? queue : isInMemory || needsOwnConnection ? nil : try? queue.twin() else {
            return queue.submit(read) { if case .failure(let error) = $0 { fail(error) } }
        }
        do { try free.performAndWait(read) } catch { fail(error) }
    }

    /// The same as `refresh`, but it leaves a URL to be polled.
    func refreshFirst(_ observer: any Observer, on connection: Connection) {
        // A store in memory has no other connection to poll on.
        if !isInMemory { connection.resume(Resumption()) }
        refresh(observer, on: connection)
    }

    /// On the connection's thread.
    private func refresh(_ observer: any Observer, on connection: Connection) {
        let (isDone, readSet) = connection.session.tracing { observer.refresh(on: connection) }
        lock.holding {
            let id = ObjectIdentifier(observer)
            let isNew = entries[id]?.readSet == nil
            entries[id]?.readSet = readSet
            entries[id]?.awaitsStore = false
            entries[id]?.awaitsFetch = !isDone
            readSets = nil
            // A new query may have declared what it reads.
            if !readSet.isComplete, !isInMemory, isNew || urlQueue == nil {
                urlQueue = try? ConnectionQueue(connection.setup, options: queue.options)
            }
            if isNew, let alarm { _ = write(alarm[1], "!", 1) }
        }
    }

    /// At the end of a call of the store's own, so that what it has written shows by the time it returns.
    private func catchUp(on connection: Connection, afterDeclaration: Bool) {
        let stale = currentReadSets.filter { afterDeclaration || isInMemory || !$0.isSettled || !$0.isUnchanged }
        for entry in lock.holding({ entries.values }) where !entry.isPolling {
            guard let readSet = entry.readSet, stale.contains(readSet) else { continue }
            if readSet.isComplete || isInMemory {
                try? connection.call { refreshFirst(entry.observer, on: connection) }
            } else {
                lock.holding { entries[ObjectIdentifier(entry.observer)]?.awaitsFetch = true }
            }
        }
        lock.holding {
            if afterDeclaration, urlQueue != nil { urlQueue = try? queue.twin() }
            if let alarm { _ = write(alarm[1], "!", 1) }
        }
    }

    // MARK: The thread

    private var currentReadSets: Set<ReadSet> {
        lock.holding {
            let known = readSets ?? Set(entries.values.compactMap(\.readSet))
            readSets = known
            return known
        }
    }

    /// False once there are no observers, and the thread is to end.
    private func goesOn() -> Bool {
        lock.holding {
            if entries.isEmpty { (alarm, urlQueue) = (nil, nil) }
            return !entries.isEmpty
        }
    }

    private func watch(alarm: [Int32]) {
        let notifier = dsh_watcher_open()
        defer { for descriptor in alarm + [notifier] where descriptor >= 0 { close(descriptor) } }
        var (watched, lastPoll): (Set<ReadSet>, Double) = ([], Clock.seconds)
        while goesOn() {
            let known = currentReadSets
            if known != watched, notifier >= 0 {
                for folder in Set(known.flatMap(\.stamps.keys).map(Paths.folder)) { dsh_watcher_add(notifier, folder) }
            }
            watched = known
            Self.wait(
                for: [alarm[0], notifier], atMost: known.allSatisfy(\.isSettled) ? Self.lookInterval : Self.settlingTime
            )
            let polls = Clock.seconds - lastPoll > Self.urlInterval
            if polls { lastPoll = Clock.seconds }
            refreshWhatHasChanged(polls: polls)
        }
    }

    private func refreshWhatHasChanged(polls: Bool) {
        let stale = currentReadSets.filter { !$0.isSettled || !$0.isUnchanged }
        if !isInMemory, !stale.isEmpty { waitUntilQuiet(stale) }
        for entry in lock.holding({ entries.values }) where !entry.isPolling {
            let isDue =
                entry.awaitsFetch
                || entry.readSet.map { stale.contains($0) || (polls && !$0.isComplete) }
                    ?? (polls && entry.awaitsStore)
            guard isDue else { continue }
            if entry.readSet?.isComplete == false {
                poll(entry.observer)
            } else {
                try? queue.performAndWait { [observer = entry.observer] in self.refreshFirst(observer, on: $0) }
            }
        }
    }

    private func poll(_ observer: any Observer) {
        let own = lock.holding {
            entries[ObjectIdentifier(observer)]?.isPolling = true
            return urlQueue ?? queue
        }
        own.submit {
            self.refresh(observer, on: $0)
        } finish: { _ in
            self.lock.holding { self.entries[ObjectIdentifier(observer)]?.isPolling = false }
        }
    }

    private static func wait(for descriptors: [Int32], atMost seconds: Double) {
        var requests = descriptors.map { pollfd(fd: $0, events: Int16(POLLIN), revents: 0) }
        guard DocLibc.poll(&requests, nfds_t(requests.count), Int32(seconds * 1000)) > 0 else { return }
        var events = [UInt8](repeating: 0, count: 4096)
        for descriptor in descriptors where descriptor >= 0 { while read(descriptor, &events, events.count) > 0 {} }
    }

    /// Another program may be in the middle of saving.
    private func waitUntilQuiet(_ stale: Set<ReadSet>) {
        let (start, read) = (Clock.seconds, stale.reduce(into: [:]) { $0.merge($1.stamps) { first, _ in first } })
        func statuses() -> [FileStatus?] { read.keys.map(FileStatus.init(path:)) }
        var earlier = statuses()
        while true {
            usleep(UInt32(Self.settlingTime * 1e6))
            let (now, elapsed) = (statuses(), Clock.seconds - start)
            let isEmptied = zip(now, read.values).contains { $0?.size == 0 && $0?.stamp != $1 }
            let isMoving = now.map { $0?.stamp } != earlier.map { $0?.stamp }
            guard isEmptied ? elapsed < Self.emptyGrace : isMoving && elapsed < Self.lookInterval else { return }
            earlier = now
        }
    }
}
