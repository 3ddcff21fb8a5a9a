import DocBase
import DocCore

/// Something that holds collections: a file, piped input, a server's reply. It is all that the engine knows of one.
package protocol DataSource: AnyObject {
    /// What messages call it, with any secret masked.
    var name: String { get }
    /// False for a file that is yet to be made.
    var exists: Bool { get }
    /// Whether a server has the last word on its documents: it decides their order, and may send an error in their place.
    var isServed: Bool { get }
    /// Whether it gives a key to a new document that has none.
    func makesKeys(_ key: LookupKey, of table: any Table) -> Bool

    /// The names of the lists at its top, which are collections of their own.
    func listNames() throws -> [String]
    /// Nil if there is nothing at that path of names.
    func table(at path: [String], keying: Keying) throws -> (any Table)?

    /// Offers one step of a plan, which the source may be able to do more cheaply than a scan.
    func offer(_ step: SourceStep, on table: any Table) throws -> SourceAnswer
    /// An index that it keeps, for looking up batches of keys; nil if it has none on that key.
    func index(on key: LookupKey, of table: any Table) throws -> (any PlaceIndex)?
    /// Whether any of the documents has a value, even null, at that path.
    func anyDocument(of table: any Table, hasField path: [String]) throws -> Bool
    /// The reasons to think that the table is not all that was asked for.
    func shortfalls(of table: any Table) throws -> [Shortfall]
    /// Why the table is no real list, but what a program leaves that has failed; nil if it may be one.
    func nonAnswer(as table: any Table) throws -> String?
    /// Warnings and notes on what has been read of it.
    var remarks: [Diagnostic] { get }
    /// Whether it may have anything to say in `doubt`.
    var declaresColumns: Bool { get }
    /// What speaks against a use of one of a table's columns. It throws where the result could only be a guess.
    func doubt(about column: String, of table: any Table, usedFor use: ValueUse) throws -> Diagnostic?

    /// The way from its top to a document, and the line on which a part of that starts. Nil where it has none.
    func path(to place: Place, named name: Bytes?, in table: any Table) throws -> [PathKey]?
    func line(of part: Part?, at place: Place, in table: any Table) throws -> Int?
    /// A table's one large object, to be streamed; nil if it is to be read whole.
    func largePart(of table: any Table) throws -> Part?

    /// Text that it sent, with the secrets that it was asked with masked.
    func masking(_ text: String) -> String

    /// Throws, with the way out, unless it takes writes. `name` is the collection's.
    func requireWritable(as name: String, isInTransaction: Bool) throws
    /// `key` is what the table's documents are known by.
    func beginMutations(of table: any Table, key: @escaping () throws -> LookupKey?) throws -> any MutationBatch
    /// A quicker way to do that edit than by whole documents, if it has one.
    func cellEditor(of table: any Table, for edit: ColumnEdit) throws -> (any CellEditor)?
    /// Whether a change of one of its values may change others.
    var mayHoldAliases: Bool { get }
}

extension DataSource {
    package func makesKeys(_ key: LookupKey, of table: any Table) -> Bool { isServed }

    package func offer(_ step: SourceStep, on table: any Table) throws -> SourceAnswer { .refused }

    package func index(on key: LookupKey, of table: any Table) throws -> (any PlaceIndex)? { nil }

    package func anyDocument(of table: any Table, hasField path: [String]) throws -> Bool {
        let names = path.map { Bytes($0) }[...]
        var isFound = false
        try table.scan(fields: LookupKey(path: path).fields) { row in
            guard row.slots == nil || path.isEmpty || row.slots?.token(0) != nil else { return true }
            isFound = row.value.containsLeaf(at: names.dropLast()) { holder in
                names.last.map { holder.member($0) != nil } ?? true
            }
            return !isFound
        }
        return isFound
    }

    package func shortfalls(of table: any Table) throws -> [Shortfall] { [] }

    package func nonAnswer(as table: any Table) throws -> String? { nil }

    package var remarks: [Diagnostic] { [] }

    package var declaresColumns: Bool { false }

    package func doubt(about column: String, of table: any Table, usedFor use: ValueUse) throws -> Diagnostic? { nil }

    package func path(to place: Place, named name: Bytes?, in table: any Table) throws -> [PathKey]? { nil }

    package func line(of part: Part?, at place: Place, in table: any Table) throws -> Int? { nil }

    package func largePart(of table: any Table) throws -> Part? { nil }

    package func masking(_ text: String) -> String { text }

    package func cellEditor(of table: any Table, for edit: ColumnEdit) throws -> (any CellEditor)? { nil }

    package var mayHoldAliases: Bool { false }
}

/// A step at the start of a plan, with its values worked out.
package enum SourceStep {
    /// The documents that have one of the values under a key. None of the values is null or a list. `isKey`: that
    /// is the collection's own key.
    case lookup(LookupKey, among: [Value], isKey: () throws -> Bool)
    case count
    case last
}

package enum SourceAnswer {
    /// The step's own result, which takes its place.
    case exact(Value)
    /// At least the documents that would pass, in their order. The step still runs on them, and so no later one,
    /// such as a limit, may be offered.
    case superset([Place])
    case refused
}

/// A reason to think that a result is not the whole and right answer. It goes along with a variable or a block that
/// rests on the result, and fails a later write.
package struct Shortfall {
    package enum Consequence {
        /// The request named its own page.
        case none
        /// It is no answer at all. That fails `replace`, and a `delete` of what it lacks, and gives no warning.
        case failsMirroring
        /// It fails what would remove the documents that it lacks.
        case failsRemovals
        case failsWrites
    }

    package let warning: Diagnostic
    package let consequence: Consequence
    /// Set where it concerns a list inside the value that was read: the list's name. It then counts only for a
    /// removal that mentions that name, and gives no warning.
    package var innerList: String?

    package init(_ message: String, hint: String, _ consequence: Consequence) {
        self.init(Diagnostic(message, hint: hint), consequence)
    }

    package init(_ diagnostic: Diagnostic, _ consequence: Consequence) {
        warning = diagnostic.asWarning
        self.consequence = consequence
    }
}
