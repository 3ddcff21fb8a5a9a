import DocCore
import DocEngine
import DocSource
import DocSyntax

/// What a call keeps between its tries. A call that comes to a URL is rolled back to its last finished statement, and
/// leaves the queue. It is tried again once the reply is there. The tries come one after another.
final class Resumption: @unchecked Sendable {
    /// Each try reads again what the ones before it have read, so a call with more URLs waits for them in the queue.
    private static let replyLimit: Int = 200

    fileprivate var replies: [RemoteAddress: Result<any DataSource, any Error>] = [:]
    fileprivate var finishedCount: Int = 0
    fileprivate var variables: [String: Variable]?
    /// Its monitor is the one that the replies report to.
    private var fetcher: ConnectionQueue?

    fileprivate var isFull: Bool { replies.count >= Self.replyLimit }

    func fetch(_ needed: NeedsFetch, for queue: ConnectionQueue) async throws {
        let fetcher = try fetcher ?? queue.twin()
        self.fetcher = fetcher
        try await fetcher.perform { [self] connection in
            connection.forbidRetry()
            let reply = Result { try connection.session.catalog.remote.source(at: needed.address) }
            try connection.session.monitor.check()
            replies[needed.address] = reply
        }
    }
}

extension Connection {
    func resume(_ resumption: Resumption) {
        self.resumption = resumption
        session.catalog.remote.prefetched = resumption.replies
        allowRetry()
    }

    /// Says that another try would repeat nothing that has been saved so far.
    func allowRetry() {
        guard resumption?.isFull == false else { return }
        let transactions = session.transactions
        session.catalog.remote.defersFetch = { [unowned transactions, count = transactions.commitCount] in
            transactions.commitCount == count
        }
    }

    /// Call before code of the app's that must run only once.
    func forbidRetry() { (session.catalog.remote.defersFetch, resumption) = (nil, nil) }

    /// Passes over the statements that an earlier try has finished.
    func runResumably(_ statements: [Statement]) throws {
        if let variables = resumption?.variables { session.variables = variables }
        for index in statements.indices.dropFirst(resumption?.finishedCount ?? 0) {
            try run(statements[index])
            guard let resumption, !session.isInTransaction else { continue }
            (resumption.finishedCount, resumption.variables) = (index + 1, session.variables)
            // The statement may have made replies out of date.
            resumption.replies = session.catalog.remote.prefetched
            allowRetry()
        }
    }
}
