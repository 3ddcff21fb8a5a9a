import DocCore
import DocFiles
import DocLibc

/// Watches the files of all of a store's observers on one thread, which lives only while there are any.
final class Observatory: @unchecked Sendable {
    private struct Entry {
        let observer: any Observer
        /// Nil until it has first been read.
        var footprint: Footprint?
        var isPolling: Bool = false
        /// The store could not even begin its first read, as with a broken `store.dsh`.
        var awaitsStore: Bool = false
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
    private var footprints: Set<Footprint>?
    /// A slow server must not hold up the store's own calls.
    private var urlQueue: ConnectionQueue?
    /// A pipe that wakes the thread; nil while there is none.
    private var alarm: [Int32]?
    private var hasOwnWrite: Bool = false
    /// Any result may then be out of date.
    private var hasDeclared: Bool = false

    init(queue: ConnectionQueue, isInMemory: Bool) {
        self.queue = queue
        self.isInMemory = isInMemory
        queue.onChange { [weak self] in self?.wake(afterWrite: true, afterDeclaration: $0) }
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
        lock.holding { (entries[ObjectIdentifier(observer)], footprints) = (nil, nil) }
    }

    /// For one whose first `refresh` was never called.
    func retry(_ observer: any Observer) {
        lock.holding { entries[ObjectIdentifier(observer)]?.awaitsStore = true }
    }

    /// On the connection's thread.
    func refresh(_ observer: any Observer, on connection: Connection) {
        let (_, footprint) = connection.session.tracing { observer.refresh(on: connection) }
        lock.holding {
            let isNew = entries[ObjectIdentifier(observer)]?.footprint == nil
            entries[ObjectIdentifier(observer)]?.footprint = footprint
            entries[ObjectIdentifier(observer)]?.awaitsStore = false
            footprints = nil
            // A new query may have declared what it reads.
            if !footprint.isComplete, !isInMemory, isNew || urlQueue == nil {
                urlQueue = try? ConnectionQueue(twinOf: connection)
            }
            if isNew { wake(afterWrite: false) }
        }
    }

    private func wake(afterWrite: Bool, afterDeclaration: Bool = false) {
        lock.holding {
            guard let alarm else { return }
            hasOwnWrite = hasOwnWrite || afterWrite
            hasDeclared = hasDeclared || afterDeclaration
            _ = write(alarm[1], "!", 1)
        }
    }

    // MARK: The thread

    private var currentFootprints: Set<Footprint> {
        lock.holding {
            let known = footprints ?? Set(entries.values.compactMap(\.footprint))
            footprints = known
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
        var (watched, lastPoll): (Set<Footprint>, Double) = ([], Clock.seconds)
        while goesOn() {
            let known = currentFootprints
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
        let (isOwnWrite, readsAll) = lock.holding {
            (exchange(&hasOwnWrite, with: false), exchange(&hasDeclared, with: false))
        }
        let stale = currentFootprints.filter {
            readsAll || (isInMemory && isOwnWrite) || !$0.isSettled || !$0.isUnchanged
        }
        guard !stale.isEmpty || polls else { return }
        if readsAll, lock.holding({ urlQueue != nil }) {
            let twin = try? queue.performAndWait { try ConnectionQueue(twinOf: $0) }
            lock.holding { urlQueue = twin }
        }
        if !isInMemory, !stale.isEmpty { waitUntilQuiet(stale, grantsGrace: !isOwnWrite) }
        for entry in lock.holding({ entries.values }) where !entry.isPolling {
            let isDue =
                entry.footprint.map { stale.contains($0) || (polls && !$0.isComplete) } ?? (polls && entry.awaitsStore)
            guard isDue else { continue }
            if entry.footprint?.isComplete == false {
                poll(entry.observer)
            } else {
                try? queue.performAndWait { [observer = entry.observer] in self.refresh(observer, on: $0) }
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
    private func waitUntilQuiet(_ stale: Set<Footprint>, grantsGrace: Bool) {
        let (start, read) = (Clock.seconds, stale.reduce(into: [:]) { $0.merge($1.stamps) { first, _ in first } })
        func statuses() -> [FileStatus?] { read.keys.map(FileStatus.init(path:)) }
        var earlier = statuses()
        while true {
            usleep(UInt32(Self.settlingTime * 1e6))
            let (now, elapsed) = (statuses(), Clock.seconds - start)
            let isEmptied = grantsGrace && zip(now, read.values).contains { $0?.size == 0 && $0?.stamp != $1 }
            let isMoving = now.map { $0?.stamp } != earlier.map { $0?.stamp }
            guard isEmptied ? elapsed < Self.emptyGrace : isMoving && elapsed < Self.lookInterval else { return }
            earlier = now
        }
    }
}
