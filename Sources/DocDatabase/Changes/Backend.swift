import DocCore
import DocSource

/// A connection to one kind of database. `DatabaseSource` makes a source of it.
package protocol Backend: AnyObject {
    /// False for a file that is yet to be made.
    var exists: Bool { get }
    /// Known once a transaction has begun.
    var hasTransactions: Bool { get }
    /// Without transactions: whether something has been written, or may have been.
    var mayHaveWritten: Bool { get }

    /// Connects, if need be.
    func begin(_ access: Access) throws
    func commit() throws
    func rollBack()
    /// Marks the start of a statement inside a longer transaction.
    func beginStatement() throws
    /// Throws if what has been written breaks a constraint that was put off.
    func checkConstraints() throws
    /// False if the whole transaction is lost.
    func endStatement(keeping: Bool) -> Bool

    func tableNames() throws -> [String]
    /// The name is among `tableNames`.
    func table(named name: String) throws -> any StoredTable
    /// One that its first write makes.
    func newTable(named name: String) throws -> any StoredTable
    /// Tells it from other databases, however it is reached.
    func identity() throws -> String
    /// Nil if there is none with that stored name.
    func store(named name: String) throws -> (any RowStore)?
    /// Adds rows that may refer to each other, in any order.
    func reinsert(_ parts: [(store: any RowStore, images: [Value])]) throws
    /// Goes up with each row that changes, whatever changes it.
    func changedRowCount() throws -> Int
    /// Nil if it cannot tell. The first call gives true, as there is nothing to compare with.
    func hasChanged(tables: [String]) throws -> Bool?
}

extension Backend {
    package var exists: Bool { true }
    package var hasTransactions: Bool { true }

    package var mayHaveWritten: Bool { false }

    package func checkConstraints() {}

    package func changedRowCount() -> Int { 0 }

    package func hasChanged(tables: [String]) -> Bool? { nil }
}

package enum Access {
    case reading
    /// Statements are yet to come, and may write.
    case open
    case writing
}

/// A table, view or collection, as its database describes it.
package protocol StoredTable: AnyObject {
    /// False until its first write.
    var exists: Bool { get }
    /// Nil where documents may differ in their fields.
    var columnNames: [String]? { get }
    var primaryKey: [String] { get }
    var foreignKeys: [ForeignKey] { get }

    /// Whether the database fills that field in where a new document lacks it.
    func makesValue(of field: String) -> Bool
    /// Nil if the database cannot test what is there.
    func traits(at path: [String]) throws -> FieldTraits?
    func fetch(_ selection: Selection) throws -> Fetch
    /// With no changes, they make a table that does not exist yet.
    func writes(for changes: Changes) throws -> [Write]
    /// Nil if there is nothing to do.
    func indexWrite(on path: [String], isWanted: Bool) throws -> Write?
    /// Those that `indexWrite` has made an index on.
    func indexedFields() throws -> [String]
    /// The fields by which the database knows a document, with the most telling first.
    func identifyingFields(in ledger: Ledger) throws -> [[String]]
    /// The name of a column's type, if docshell cannot order its values.
    func unorderedType(of column: String) throws -> String?
}

/// A request for rows, which has not been sent.
package struct Fetch {
    /// For `explain`.
    package let text: () -> String
    package let open: () throws -> any Cursor

    package init(text: @escaping () -> String, open: @escaping () throws -> any Cursor) {
        self.text = text
        self.open = open
    }
}

/// Gives a line of JSON for each row, in the form that `Selection` describes. It throws unless it comes to the true end.
/// Other requests may be made between its reads.
package protocol Cursor: ByteStream {
    func close()
}

/// A request that changes something, and has not been sent.
package struct Write {
    /// For a dry run.
    package let text: () -> String
    /// Returns the documents that it made, if they are wanted.
    package let send: () throws -> [Value]
    /// What a dry run does in place of sending it.
    package var rehearse: () throws -> Void = {}

    package init(text: @escaping () -> String, send: @escaping () throws -> [Value]) {
        self.text = text
        self.send = send
    }
}

/// What one stage does to one table.
package struct Changes {
    package struct Update {
        package let identity: Value
        /// Of its place.
        package let ordinal: Int
        package let old: Members
        package let new: Members
    }

    package let ledger: Ledger
    package var deletedCount: Int = 0
    /// Gives the identities of the deleted rows, which are too many to hold at once.
    package var deletedIdentity: (Int) throws -> Value = { _ in .null }
    package var updated: [Update] = []
    /// Each is an object.
    package var inserted: [Value] = []
    package var wantsInserted: Bool = false
    /// Set if the statement wants the changed documents as they are stored. It takes each with its ordinal.
    package var takeUpdated: ((Int, Value) -> Void)?
    /// It is to fail where a foreign key would change further rows.
    var refusesCascades: Bool = false
    /// A document that a change would have made, had there been a row. The table is to get columns for it.
    var example: Value?
    /// Set where all that the updates do is to give fields of every document new names.
    var renamed: [(old: String, new: String)] = []
}

extension Members {
    /// The members that are new or have changed, and with nil those that are gone.
    package func differences(from old: Members) -> [(name: Bytes, value: Value?)] {
        filter { name, value in old[name].map { !Equality.exact.holds($0, value) } ?? true }.map { ($0, $1) }
            + old.filter { self[$0.name] == nil }.map { ($0.name, nil) }
    }
}
