import DocBase
import DocCore

/// A source that keeps its own transactions. It begins one when it is first asked for anything.
package protocol Database: DataSource {
    /// Whether the open transaction has changed it.
    var hasWritten: Bool { get }

    /// Of the open transaction.
    var journal: RowJournal { get }

    /// Tells it from other databases, however it is reached. It holds no secret.
    func identity() throws -> String
    /// Takes a recorded transaction back, as part of the open one. Throws `RowsHaveChanged` if it must not.
    func undo(_ record: any RecordedRows) throws
    /// What the database's own rules have done since the last call, in words for a summary.
    func takeEffects() -> [String]
    /// The indexes that `setIndex` has made.
    func indexes() throws -> [(table: String, field: String)]

    /// Call before the reads that a write rests on. Throws `Contention` if that is too late.
    func prepareToWrite() throws
    /// Makes an empty table, which takes its columns from the first documents that it gets.
    func create(table name: String) throws
    /// Makes or drops an index of the database's own. Returns what a dry run would have sent.
    func setIndex(on path: [String], of table: any Table, isWanted: Bool) throws -> [String]
    /// Fetches the keys that were asked for while `DatabaseWork.collectsKeys` was set. False if there were none.
    func fetchCollectedKeys() throws -> Bool

    /// Call after each run of a pipeline or an expression. Returns what a dry run would have sent.
    func finishRun() throws -> [String]
    /// Ends a statement inside a longer transaction. False if the whole transaction is lost.
    func endStatement(keeping: Bool) -> Bool
    /// If it throws `Contention`, is cancelled or has the cause `database`, nothing has been written.
    func commit() throws
    func rollBack()

    /// Whether the tables that were read last may have changed since the last call; nil if it cannot tell.
    func hasChanged() throws -> Bool?
}

/// Opens one kind of database.
package protocol DatabaseDriver: SendableMetatype {
    /// `place` is a URL or a resolved path. Nil if it is not of this kind. It connects to nothing.
    static func address(of place: String) throws -> RemoteAddress?
    static func open(_ address: RemoteAddress, for work: DatabaseWork) throws -> any Database
}

/// What a session is in the middle of, which all of its databases go by.
package final class DatabaseWork {
    package enum Duration {
        case statement, transaction, migration
    }

    /// Where the record of migrations is kept. Listings leave it out.
    package static let migrationTable: String = "docshell_migrations"

    package let options: SessionOptions
    package let monitor: Monitor
    package var duration: Duration = .statement
    /// The databases whose transactions are to begin ready for writing.
    package var writers: Set<ObjectIdentifier> = []
    /// While set, a key that is not at hand is noted, and `KeyNotFetched` is thrown.
    package var collectsKeys: Bool = false
    /// What servers have warned of, and has not been shown yet.
    package var warnings: [String] = []
    /// Set while the documents are read that are to be added to this database.
    package var copyTarget: (any Database)?
    /// Called before the first write to a database that has no transactions, and may refuse it. What it returns is
    /// called if nothing was written after all.
    package var beforeUnguardedWrite: (any Database) throws -> () -> Void = { _ in {} }
    /// The name of the one place that the transaction has written to.
    package var writtenPlace: String?

    package init(options: SessionOptions, monitor: Monitor) {
        self.options = options
        self.monitor = monitor
    }

    /// Call before a write. With nil, it goes to files or to a REST server.
    package func claim(_ database: (any Database)?) throws {
        let place = database?.name ?? "files"
        guard let other = writtenPlace, other != place else {
            writtenPlace = place
            return
        }
        throw Diagnostic(
            "one transaction cannot write both to \(other) and to \(place), as the two cannot be saved together",
            hint: "commit the changes to one before you write to the other")
    }
}

/// The transaction is lost to another writer, or was begun only for reading. Running it again may succeed.
package struct Contention: Error {
    /// For where it cannot be run again.
    package let diagnostic: Diagnostic

    package init(_ message: String) {
        diagnostic = Diagnostic(message, hint: "nothing was written; run it again", cause: .conflict)
    }
}

package struct KeyNotFetched: Error {
    package init() {}
}
