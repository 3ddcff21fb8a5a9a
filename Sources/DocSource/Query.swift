import DocCore

/// What a plan tests its documents for, as far as a database can be told.
package indirect enum Condition {
    case field([String], FieldTest)
    case not(Condition)
    case all([Condition])
    case any([Condition])
    /// It holds for all the documents that pass, and perhaps for others.
    case atLeast(Condition)
    /// Only the engine can work it out.
    case unknown
}

/// What the language asks of one field. For a list, a test holds if it does for an element.
package enum FieldTest {
    /// `==` to one of them.
    case among([Value])
    case order(Comparison, Value)
    case truth
    /// `startswith`, `endswith`, `contains` or `~`.
    case text(Comparison, Value)
    /// `sort` puts it no later than that value.
    case sorts(upTo: Value, isDescending: Bool)
}

/// The start of a plan, for a table that can do some of it itself.
///
/// The plan still runs in full on whatever comes back. So a table may always give more documents than are asked for.
package struct Query {
    /// Only the first documents of a sort are wanted.
    package struct Top {
        /// Of the first key.
        package let path: [String]
        package let isDescending: Bool
        package let hasFurtherKeys: Bool
        package let count: Int
        /// The document's first key; nil if it does not pass the plan's filters.
        package let key: (Value) throws -> Value?

        package init(
            path: [String], isDescending: Bool, hasFurtherKeys: Bool, count: Int,
            key: @escaping (Value) throws -> Value?
        ) {
            self.path = path
            self.isDescending = isDescending
            self.hasFurtherKeys = hasFurtherKeys
            self.count = count
            self.key = key
        }
    }

    package var condition: Condition
    /// The fields that are read; nil for all.
    package var only: [String]?
    package var top: Top?
    package var totals: Totals?
    /// How many documents are likely to be taken.
    package var expectedCount: Int?
    /// The rows go on to a write.
    package var needsPlaces: Bool = false

    package init(_ condition: Condition = .all([]), only: [String]? = nil) {
        self.condition = condition
        self.only = only
    }
}

/// Lets a table send one *subtotal* in place of many documents that pass the condition and agree in some fields.
///
/// A subtotal is an object with those fields, and under `member` a list: the count of its documents, and then a value for
/// each of `items`. The engine groups subtotals and documents together, by its own rules.
package struct Totals {
    package struct Item: Hashable {
        /// `count`, `sum`, `min` or `max`.
        package let aggregate: Aggregate
        package let path: [String]

        package init(_ aggregate: Aggregate, of path: [String]) {
            self.aggregate = aggregate
            self.path = path
        }
    }

    /// No database has such a name.
    package static let member: Bytes = Bytes("\0totals")

    package var keys: [[String]] = []
    /// The keys go into expressions, which may tell `1` from `1.0`, or null from a missing field.
    package var needsSpelling: Bool = false
    package var items: [Item] = []

    package init() {}
}

/// A table in a database.
package protocol QueriedTable: Table {
    /// Empty if it has none.
    var primaryKey: [String] { get }
    var foreignKeys: [ForeignKey] { get }

    /// Whether the database fills that field in where a new document lacks it.
    func makesValue(of field: String) -> Bool

    /// Visits at least the documents that the query asks for. Rows may have a slot for each of `fields`.
    func run(_ query: Query, fields: [SlotField], visit: (borrowing Row) throws -> Bool) throws
    /// What `run` would send, and whether that includes the totals.
    func explain(_ query: Query) throws -> (requests: [String], totals: Bool)
}

extension QueriedTable {
    package var isQueried: Bool { true }
}

extension Table {
    /// The flag spares a file the cast, which searches all the program's conformances.
    package var queried: (any QueriedTable)? { isQueried ? self as? any QueriedTable : nil }
}

package struct ForeignKey {
    package let column: String
    package let table: String
    package let targetColumn: String

    package init(column: String, table: String, targetColumn: String) {
        self.column = column
        self.table = table
        self.targetColumn = targetColumn
    }
}
