import DocCore
import DocSource

/// A table that holds rows itself, reached by their images (see `RowJournal`).
///
/// An *identity* here finds a row again until the next write. A visitor may make no request.
package protocol RowStore: AnyObject {
    /// As messages show it.
    var name: String { get }
    /// What `Backend.store(named:)` finds it by, in any session.
    var storedName: String { get }
    /// Differs if images from another time no longer fit.
    var layout: String { get }
    /// Of the cells of an image; empty where an image is a document.
    var columns: [String] { get }
    /// Whether no two rows can be alike.
    var hasKey: Bool { get }
    /// Some of its rows may be beyond the user's sight, though not beyond a foreign key's reach.
    var hidesRows: Bool { get }
    /// The stored names of the tables that it refers to.
    var parents: [String] { get }
    /// The foreign keys that refer to it.
    var links: [Link] { get }

    /// What would run besides such a change, or besides its reverse.
    func hindrance(to change: RowJournal.Change) -> Hindrance?
    /// The rows of `child` that refer to these, each with the position of the one that it refers to.
    func forEachReferrer(
        to identities: [Value], in child: any RowStore, by link: Link,
        visit: (Int, _ identity: Value, _ image: Value) throws -> Void
    ) throws
    /// Whether a foreign key sees no change between those cells of a column.
    func isSameKey(_ old: Value, _ new: Value, in column: String) -> Bool
    /// The cell that a column gets by default.
    func defaultCell(of column: String) throws -> Value

    /// For each image, the identity of a row that is just like it, and that no other image has taken.
    func locate(_ images: [Value]) throws -> [Value?]
    func remove(_ identities: [Value]) throws
    /// Changes rows from their `new` images back to their `old` ones.
    func restore(_ rows: [RowChange]) throws
}

extension RowStore {
    package var hidesRows: Bool { false }

    package func isSameKey(_ old: Value, _ new: Value, in column: String) -> Bool { Equality.exact.holds(old, new) }
}

package struct RowChange {
    package let identity: Value
    package let old: Value
    package var new: Value

    package init(identity: Value, old: Value, new: Value) {
        (self.identity, self.old, self.new) = (identity, old, new)
    }
}

extension [RowChange] {
    /// The positions of the cells that differ in any of them.
    package var changedCells: [Int] {
        Set(
            flatMap { row in
                zip(row.old.asList, row.new.asList).enumerated().filter { !Equality.exact.holds($1.0, $1.1) }.map(
                    \.offset)
            }
        )
        .sorted()
    }
}

/// Why a change to a table cannot be undone.
package enum Hindrance {
    case trigger
    /// Such as `a view`.
    case holdsNoRows(String)
}

/// A foreign key, as the table that it refers to sees it.
package struct Link {
    package enum Action {
        case none, cascade, setNull, setDefault
    }

    /// The stored name of the table that has it.
    package let child: String
    package let columns: [String]
    package let targets: [String]
    package let onDelete: Action
    package let onUpdate: Action
    /// Those that a deletion resets.
    package var resetColumns: [String]

    package init(child: String, columns: [String], targets: [String], onDelete: Action, onUpdate: Action) {
        (self.child, self.columns, self.targets, resetColumns) = (child, columns, targets, columns)
        (self.onDelete, self.onUpdate) = (onDelete, onUpdate)
    }
}

/// Stands for an identity in sets of millions.
struct Fingerprint: Hashable {
    private let low: Int
    private let high: Int

    init(_ identity: Value) {
        var first = Hasher()
        (identity.rawContainer ?? identity.json).withBuffer { first.combine(bytes: UnsafeRawBufferPointer($0)) }
        var second = first
        second.combine(UInt8.max)
        (low, high) = (first.finalize(), second.finalize())
    }

    func hash(into hasher: inout Hasher) { hasher.combine(low) }
}
