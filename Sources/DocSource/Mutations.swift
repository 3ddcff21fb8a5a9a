import DocBase
import DocCore

/// A document that is to be added.
package struct NewDocument {
    package let value: Value
    /// The member's name, in a keyed collection.
    package let name: Bytes?
    /// Set for one that the table already holds, and that keeps its spelling.
    package let storedAt: Place?
    /// The statement wants it as the source has stored it.
    package var isWantedBack: Bool = false

    package init(_ value: Value, name: Bytes?, storedAt: Place? = nil) {
        self.value = value
        self.name = name
        self.storedAt = storedAt
    }
}

/// What is to become of a stored value.
package enum Revision {
    case value(Value)
    /// The same, and its objects' members come in this order, where the source keeps one.
    case orderedValue(Value)
    case renaming(Renaming)

    package var value: Value? {
        switch self {
        case .value(let value), .orderedValue(let value): value
        case .renaming: nil
        }
    }
}

/// Members get new names, and keep their places.
package struct Renaming {
    /// The way to the objects that hold them.
    package let holders: [PathPattern.Step]
    /// The objects at any depth below those count too.
    package let isDeep: Bool
    /// Gives nil for a member that keeps its name.
    package let newName: (Bytes) -> Bytes?

    package init(holders: [PathPattern.Step], isDeep: Bool = false, newName: @escaping (Bytes) -> Bytes?) {
        (self.holders, self.isDeep, self.newName) = (holders, isDeep, newName)
    }

    /// Whether it concerns only a document's own fields.
    package var isAtTop: Bool { holders.isEmpty && !isDeep }
}

/// The values that writes have set to what they were, by their hashes.
package struct RestatedValues {
    private var hashes: Set<UInt64> = []

    package init() {}

    package var isEmpty: Bool { hashes.isEmpty }

    private static func hash(_ value: Value, named name: Bytes?) -> UInt64 {
        Hashing.mix(Hashing.hash(value), name?.stableHash ?? 0)
    }

    /// The name is that of its member; nil where the write does not spell one out.
    package mutating func insert(_ value: Value, named name: Bytes?) { hashes.insert(Self.hash(value, named: name)) }

    package mutating func formUnion(_ other: RestatedValues) { hashes.formUnion(other.hashes) }

    package func mayContain(_ value: Value, named name: Bytes?) -> Bool {
        [name, nil].contains { hashes.contains(Self.hash(value, named: $0)) }
    }
}

/// The changes that one stage makes to one collection. Nothing shows until they are staged.
///
/// A row that is given to it is a document of the table, or a part of one that `each` has reached.
package protocol MutationBatch: AnyObject {
    /// Sees each changed document, old and new, and may refuse it. It gives the member's new name, if that changes.
    typealias Review = (_ old: Row, _ new: Value) throws -> Bytes?

    var review: Review? { get set }

    /// Returns the document as it will be stored.
    @discardableResult
    func insert(_ document: NewDocument) throws -> Value
    /// Returns the new value; nil if it stays as it is.
    @discardableResult
    func update(_ row: borrowing Row, by revision: Revision) throws -> Value?
    /// Puts another document in this one's place, which is how an order is changed. Returns it as it will be stored.
    func overwrite(_ row: borrowing Row, with document: NewDocument) throws -> Value
    func delete(_ row: borrowing Row) throws
    /// For a change that has reached no document: gives a table that has columns those that the change implies.
    func reshape(by revision: (borrowing Row) throws -> Revision) throws
    /// Says which assignments have set a value to what it was. No difference shows them, yet those values are to stay.
    func noteRestated(_ values: RestatedValues) throws
    /// Has it fail where a database's own rules would change further rows.
    func refuseCascades()
    /// The statement wants the changed documents as the source has stored them.
    func wantRevisedBack()
    /// Makes changes of whole documents of those to their parts, and has them reviewed.
    func finish() throws
    /// From here on the table shows the changes. They become lasting with the transaction, or by `deferred`.
    func stage() throws -> Staging
}

extension MutationBatch {
    package func reshape(by revision: (borrowing Row) throws -> Revision) {}

    package func noteRestated(_ values: RestatedValues) {}

    package func refuseCascades() {}

    package func wantRevisedBack() {}
}

package struct Staging {
    package let warnings: [Diagnostic]
    /// Set where the source cannot take part in a transaction.
    package let deferred: (any DeferredWrite)?
    /// The new documents that were wanted back, where the source has completed them.
    package let made: [Value]?
    /// The same for changed ones, by the ordinals of their places.
    package var revised: [Int: Value] = [:]

    package init(warnings: [Diagnostic] = [], deferred: (any DeferredWrite)? = nil, made: [Value]? = nil) {
        self.warnings = warnings
        self.deferred = deferred
        self.made = made
    }
}

/// Requests that cannot be taken back, and so wait until the whole statement is known to be allowed.
package protocol DeferredWrite: AnyObject {
    /// As a dry run prints them.
    var requests: [String] { get }
    var deletes: Bool { get }
    /// What has been read from addresses with this server is out of date afterwards.
    var server: String { get }

    /// Finds out, for a dry run, what else the requests would change.
    func rehearse() throws
    /// Makes the table look unchanged again.
    func withdraw()
    /// Returns the documents that the server made. `done` names the statement's requests that have been carried
    /// out, of `total`, for the message of a failure.
    func send(done: inout [String], total: Int) throws -> [Value]
}

extension DeferredWrite {
    package func rehearse() {}
}
