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
    public private(set) var documents: [Document] = []
    /// What the latest result has changed. At first, all the documents count as added.
    public private(set) var change: Change = Change()
    /// Why the result is out of date, or lacks a document that does not decode; nil if all is well.
    public private(set) var error: (any Error)?

    @ObservationIgnored private var entries: [(identity: Value, value: Value)] = []
    @ObservationIgnored private var subscription: Subscription?

    init(_ feed: Feed<Document>, in observatory: Observatory) {
        subscription = Subscription(to: feed, in: observatory) { [weak self] in self?.take($0) }
    }

    private func take(_ snapshot: Snapshot<Document>) {
        var identities = ValueSet(.loose)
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
        (entries, documents, change, error) = (snapshot.entries, snapshot.documents, new, snapshot.failure)
    }
}

/// One stored value that stays up to date, for a view or a view model to hold. It observes for as long as it lives.
@MainActor @Observable
public final class ObservedValue<Content: Sendable> {
    /// The latest value; the default if none could be read.
    public private(set) var value: Content
    /// Why the value is out of date; nil if all is well.
    public private(set) var error: (any Error)?

    @ObservationIgnored private var subscription: Subscription?

    init(_ feed: Feed<Content>, default fallback: Content, in observatory: Observatory) {
        value = fallback
        subscription = Subscription(to: feed, in: observatory) { [weak self] snapshot in
            self?.value = snapshot.documents.first ?? fallback
            self?.error = snapshot.failure
        }
    }
}

/// Brings a feed's results to the main actor, until it is let go of.
private final class Subscription: Sendable {
    /// Only the latest result waits.
    private final class Mailbox<Document: Sendable>: Sendable {
        let waiting: Mutex<Snapshot<Document>?> = Mutex(nil)
    }

    private let observatory: Observatory
    private let observer: any Observer

    /// `take` gets the first result before this returns.
    @MainActor
    init<Document>(
        to feed: Feed<Document>, in observatory: Observatory, take: @escaping @MainActor (Snapshot<Document>) -> Void
    ) {
        self.observatory = observatory
        observer = feed
        let mailbox = Mailbox<Document>()
        let collect: @MainActor () -> Void = { mailbox.waiting.withLock { $0.take() }.map(take) }
        feed.deliver = { snapshot, _ in
            if mailbox.waiting.withLock({ exchange(&$0, with: snapshot) }) == nil { Task { await collect() } }
        }
        observatory.add(feed)
        do {
            try observatory.queue.performAndWait { observatory.refresh(feed, on: $0) }
            collect()
        } catch {
            take(Snapshot(failure: error))
            observatory.retry(feed)
        }
    }

    deinit {
        observatory.remove(observer)
    }
}
