import DocBase
import DocCore
import DocEngine

/// Saves the writes that are waiting in one commit, and only then replies to them. It is for one thread.
final class GroupCommit: @unchecked Sendable {
    private static let groupLimit: Int = 256
    /// Another program may have saved the file meanwhile.
    private static let tryLimit: Int = 3

    private let options: ServerOptions
    private let objects: WriteAnswer.KnownObjects = WriteAnswer.KnownObjects()
    /// Clients that were in the last group are likely to be back in a moment.
    private var expectedCount: Int = 1

    init(options: ServerOptions) {
        self.options = options
    }

    @Sendable func run(_ first: Job, in session: Session, crew: WorkerPool) {
        defer { session.catalog.remote.forget() }
        var (group, others): ([Job], [Job]) = ([], [])
        var next: Job? = first
        while let job = next {
            if answer(job, in: session).changesFiles { group.append(job) } else { others.append(job) }
            let count = group.count + others.count
            next = count < Self.groupLimit ? crew.takeJob(within: count < expectedCount ? 0.0005 : 0) : nil
        }
        if !group.isEmpty { save(group, in: session) }
        expectedCount = group.count + crew.waitingCount
        for job in others { job.finish(replyAlone(to: job, in: session)) }
    }

    private func answer(_ job: Job, in session: Session) -> WriteAnswer {
        WriteAnswer(request: job.request, options: options, session: session, objects: objects)
    }

    private func save(_ group: [Job], in session: Session, tries: Int = 1) {
        do {
            let replies = try session.transactions.block {
                try group.map { job -> WriteAnswer.Outcome in
                    do {
                        return try session.transactions.guarding(answer(job, in: session).carryOut)
                    } catch let error where (error as? Diagnostic)?.cause != .conflict && session.isInTransaction {
                        return { Refusal(for: error).reply }
                    }
                }
            }
            for (job, reply) in zip(group, replies) { job.finish(reply()) }
        } catch let failure as Diagnostic where failure.cause == .conflict {
            guard tries == Self.tryLimit else { return save(group, in: session, tries: tries + 1) }
            for job in group { job.finish(Refusal(for: failure).reply) }
        } catch {
            // Nothing has been saved, and the fault may lie with just one of them.
            guard group.count > 1 else { return group[0].finish(Refusal(for: error).reply) }
            for half in [group.prefix(group.count / 2), group.dropFirst(group.count / 2)] {
                save(Array(half), in: session)
            }
        }
    }

    /// For a database or a URL.
    private func replyAlone(to job: Job, in session: Session) -> Reply {
        let answer = answer(job, in: session)
        do {
            return try (answer.needsTransaction ? session.transactions.block(answer.carryOut) : answer.carryOut())()
        } catch {
            return Refusal(for: error).reply
        }
    }
}
