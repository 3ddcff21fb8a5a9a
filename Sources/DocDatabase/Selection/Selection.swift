import DocCore
import DocSource

/// What a database is asked for, in terms that each can put into its own language.
///
/// A row comes back as its document, or with `identifies` as `[identity, document]`. A subtotal comes as
/// `{"_id": {"k0": …}, "all": …, "decided": …, "t0": …}`: its keys, how many rows passed the filter, how many of those
/// are in the totals, and the totals.
package struct Selection {
    /// Rows with null there are left out, or come last.
    package struct Ordering {
        package let path: [String]
        package let isDescending: Bool
        /// If set, all values of other kinds come first.
        package let lastKind: Kinds?
        /// If set, the numbers that come after this one may be left out.
        package var threshold: Value?
    }

    package struct Grouping {
        package let totals: Totals
        /// The rows that the totals take in.
        package let decided: Filter
    }

    package var filter: Filter = .constant(true)
    /// Nil for all fields. It may name some that there are not.
    package var only: [String]?
    package var identifies: Bool = false
    /// If set, it looks only at that many rows, which are picked at random.
    package var sampleSize: Int?
    package var ordering: Ordering?
    package var limit: Int?
    package var grouping: Grouping?
    /// All of its rows will be read, so that they need not come in parts.
    package var isReadWhole: Bool = false
    package var expectedCount: Int?
}

/// The kinds of stored values that a database tells apart.
package struct Kinds: OptionSet, Hashable {
    package let rawValue: Int

    package init(rawValue: Int) {
        self.rawValue = rawValue
    }

    /// Also a missing field.
    package static let null: Kinds = Kinds(rawValue: 1)
    package static let bool: Kinds = Kinds(rawValue: 2)
    package static let number: Kinds = Kinds(rawValue: 4)
    package static let text: Kinds = Kinds(rawValue: 8)
    /// In the database's own type for that.
    package static let time: Kinds = Kinds(rawValue: 16)
    /// PostgreSQL's `uuid`, or MongoDB's object id.
    package static let identifier: Kinds = Kinds(rawValue: 32)
    /// Also whatever lies inside a list on the way to it.
    package static let list: Kinds = Kinds(rawValue: 64)
    /// Objects, bytes, and numbers and times that have no plain spelling.
    package static let other: Kinds = Kinds(rawValue: 128)

    static let scalars: Kinds = [.null, .bool, .number, .text, .time, .identifier]
    package static let all: Kinds = [.scalars, .list, .other]

    var each: [Kinds] { (0..<8).map { Kinds(rawValue: 1 << $0) }.filter(contains) }
}

/// What a database can do with the values at one path.
package struct FieldTraits {
    /// Those that may be there.
    package var kinds: Kinds
    /// Its numbers are decimal, and never binary fractions.
    package var hasExactNumbers: Bool = false
    /// In nanoseconds.
    package var timeStep: Int = 1000
    /// Otherwise they are UUIDs.
    package var hasObjectIDs: Bool = false
    /// The database can put text into Unicode's composed form.
    package var composesText: Bool = false
    /// A test of a list holds if it does for an element, as docshell's does.
    package var looksIntoLists: Bool = false
    /// Its texts are not ordered as texts are.
    package var hasOwnOrder: Bool = false
    package var isIndexed: Bool = false
    /// A sample is cheap, and a threshold from it saves more than it costs.
    package var sortsBySample: Bool = false

    package init(kinds: Kinds) {
        self.kinds = kinds
    }
}

/// A test of rows. It is true or false for each, and never unknown.
package indirect enum Filter {
    case constant(Bool)
    /// The value is of one of the kinds, or it matches.
    case field([String], Kinds, [Match])
    /// The value itself is of one of the kinds, and not just an element of it.
    case kind([String], Kinds)
    /// It is null, or a number that the database can add without loss.
    case summable([String])
    /// At least the rows that have the field, even as null.
    case exists([String])
    case not(Filter)
    case all([Filter])
    case any([Filter])

    package var truth: Bool? { if case .constant(let truth) = self { truth } else { nil } }

    var negated: Filter { truth.map { .constant(!$0) } ?? .not(self) }

    static func and(_ parts: [Filter]) -> Filter { joining(parts, decisive: false) }

    static func or(_ parts: [Filter]) -> Filter { joining(parts, decisive: true) }

    private static func joining(_ parts: [Filter], decisive: Bool) -> Filter {
        guard !parts.contains(where: { $0.truth == decisive }) else { return .constant(decisive) }
        let open = parts.filter { $0.truth == nil }
        return open.count > 1 ? (decisive ? .any(open) : .all(open)) : open.first ?? .constant(!decisive)
    }
}

/// A test that holds only for values of one kind. Text is compared by its bytes.
package enum Match {
    case bool(Bool)
    /// Also the binary fraction that is nearest to each.
    case numbers([Value])
    case number(Comparison, Value)
    case times([Instant])
    case time(Comparison, Instant)
    /// In lower case.
    case identifiers([String])
    case identifier(Comparison, String)

    case texts([String])
    /// In any case. These are in lower case.
    case uuids([String])
    /// Its composed form is one of these. A database that cannot compose gives all text beyond ASCII with one of the
    /// prefixes.
    case composed([(text: String, prefix: String)])
    case prefix(String)
    /// It has this, which is in lower case, in any case; or it goes beyond ASCII.
    case containing(String)
    /// It starts with a digit or a minus sign.
    case numeric
    case notEmpty
    case range(from: String?, before: String?)
    /// At least all text that is no ISO date.
    case noDate
    /// In lower case it compares so; or it is `numeric`, or goes beyond printable ASCII.
    case lowercased(Comparison, String)

    package var kind: Kinds {
        switch self {
        case .bool: .bool
        case .numbers, .number: .number
        case .times, .time: .time
        case .identifiers, .identifier: .identifier
        case .texts, .uuids, .composed, .prefix, .containing, .numeric, .notEmpty, .range, .noDate, .lowercased: .text
        }
    }

    /// Most valid ISO dates, and nothing else.
    package static let datePattern: String =
        "^[0-9]{4}-((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
        + "([T ]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?(Z|[-+]([01][0-9]|2[0-3])(:?[0-5][0-9])?)?)?"

    /// How those UUIDs may start, so that an index can find them; nil if they are too many for that.
    package static func prefixes(ofUUIDs uuids: [String]) -> [String]? {
        uuids.count > 16
            ? nil
            : uuids.flatMap { uuid in
                uuid.prefix(4).reduce([""]) { starts, letter in
                    Set([String(letter), letter.uppercased()]).sorted().flatMap { next in starts.map { $0 + next } }
                }
            }
    }
}
