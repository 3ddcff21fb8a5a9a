import DocCore
import Observation
import Synchronization

/// Documents that stay up to date, for a view or a view model to hold. It observes for as long as it lives.
///
///     @State private var todos = store.collection("todos", of: Todo.self).observe()
///     var body: some View { List(todos.documents) { Text($0.title) } }
@MainActor @Observable
public final class ObservedResults<Document: Sendable> {
    /// How the documents differ from those before them. They are told apart by their keys.
    public struct Change: Sendable {
        /// The documents that are new.
        public fileprivate(set) var added: [Document] = []
        /// Those that differ, as they are now.
        public fileprivate(set) var changed: [Document] = []
        /// Those that have gone, as they were.
        public fileprivate(set) var removed: [Document] = []
    }

    /// The latest result.
    public var documents: [Document] { current.snapshot.documents }
    /// What the latest result has changed. At first, all the documents count as added.
    public var change: Change { current.change }
    /// Why the result is out of date, or lacks a document that does not decode; nil if all is well.
    public var error: (any Error)? { current.snapshot.failure }
    /// Whether the first result is still to come, as from a URL.
    public var isLoading: Bool { !current.hasResult }

    @ObservationIgnored private var state: (snapshot: Snapshot<Document>, change: Change, hasResult: Bool) = (
        Snapshot(), Change(), false
    )
    @ObservationIgnored private var relay: MainActorRelay<Document>?

    init(_ feed: Subscription<Document>, in center: ObservationCenter) {
        relay = MainActorRelay(to: feed, in: center) { [weak self] in
            guard let self else { return }
            withMutation(keyPath: \.documents) { self.relay?.takeLatest().map(take) ?? () }
        }
        relay?.takeLatest().map(take)
    }

    /// A result that has arrived is taken at once, so that a write shows before the main actor has been told of it.
    private var current: (snapshot: Snapshot<Document>, change: Change, hasResult: Bool) {
        access(keyPath: \.documents)
        relay?.takeLatest().map(take)
        return state
    }

    private func take(_ snapshot: Snapshot<Document>) {
        let (entries, documents) = (state.snapshot.entries, state.snapshot.documents)
        var identities = ValueSet(.textual)
        var unmatched = Dictionary(grouping: entries.indices) { identities.insert(entries[$0].identity).position }
            .mapValues { $0[...] }
        var new = Change()
        for (entry, document) in zip(snapshot.entries, snapshot.documents) {
            guard let old = identities.position(of: entry.identity).flatMap({ unmatched[$0]?.popFirst() }) else {
                new.added.append(document)
                continue
            }
            if !Equality.exact.holds(entries[old].value, entry.value) { new.changed.append(document) }
        }
        new.removed = unmatched.values.joined().sorted().map { documents[$0] }
        state = (snapshot, new, true)
    }
}

/// One stored value that stays up to date, for a view or a view model to hold. It observes for as long as it lives.
@MainActor @Observable
public final class ObservedValue<Content: Sendable> {
    /// The latest value; the default if none could be read.
    public var value: Content { current.documents.first ?? fallback }
    /// Why the value is out of date; nil if all is well.
    public var error: (any Error)? { current.failure }

    private let fallback: Content
    @ObservationIgnored private var snapshot: Snapshot<Content> = Snapshot()
    @ObservationIgnored private var relay: MainActorRelay<Content>?

    init(_ feed: Subscription<Content>, default fallback: Content, in center: ObservationCenter) {
        self.fallback = fallback
        relay = MainActorRelay(to: feed, in: center) { [weak self] in self?.withMutation(keyPath: \.value) {}
        }
    }

    private var current: Snapshot<Content> {
        access(keyPath: \.value)
        snapshot = relay?.takeLatest() ?? snapshot
        return snapshot
    }
}

/// Brings a feed's results to the main actor, until it is let go of.
private final class MainActorRelay<Document: Sendable>: Sendable {
    /// Only the latest result waits.
    private final class Mailbox: Sendable {
        let waiting: Mutex<Snapshot<Document>?> = Mutex(nil)
        let isAnnounced: Atomic<Bool> = Atomic(true)
    }

    private let center: ObservationCenter
    private let observer: any Observer
    private let mailbox: Mailbox = Mailbox()

    /// `announce` is called after each result but one that is there before this returns.
    @MainActor
    init(to feed: Subscription<Document>, in center: ObservationCenter, announce: @escaping @MainActor () -> Void) {
        self.center = center
        observer = feed
        let post: @Sendable (Snapshot<Document>) -> Void = { [mailbox] snapshot in
            mailbox.waiting.withLock { $0 = snapshot }
            guard !mailbox.isAnnounced.exchange(true, ordering: .sequentiallyConsistent) else { return }
            Task { @MainActor in
                mailbox.isAnnounced.store(false, ordering: .sequentiallyConsistent)
                announce()
            }
        }
        feed.deliver = { snapshot, _ in post(snapshot) }
        center.add(feed)
        center.start(feed, needsOwnConnection: feed.needsOwnConnection) { post(Snapshot(failure: $0)) }
        mailbox.isAnnounced.store(false, ordering: .sequentiallyConsistent)
    }

    func takeLatest() -> Snapshot<Document>? { mailbox.waiting.withLock { $0.take() } }

    deinit {
        center.remove(observer)
    }
}
