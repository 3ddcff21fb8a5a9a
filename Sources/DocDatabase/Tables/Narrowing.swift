import DocCore
import DocSource

/// What a database can tell of a condition.
///
/// docshell's tests are wider than a database's: `a == 1` holds for `"1"` and for `[1, 2]`. So each is judged for each
/// kind of value. Where the database's own test is not provably the same, it sends the document.
struct Narrowing {
    /// All the documents that pass do pass this.
    let filter: Filter
    /// For the documents that pass this, `filter` is the condition's own answer.
    let decided: Filter

    private static var nothing: Narrowing { Narrowing(filter: .constant(true), decided: .constant(false)) }

    private init(filter: Filter, decided: Filter) {
        self.filter = filter
        self.decided = decided
    }

    init(_ condition: Condition, in table: any StoredTable) throws {
        switch condition {
        case .unknown: self = .nothing
        case .atLeast(let inner): self.init(filter: try Narrowing(inner, in: table).filter, decided: .constant(false))
        case .not(let operand):
            let inner = try Narrowing(operand, in: table)
            self.init(filter: Filter.and([inner.decided, inner.filter]).negated, decided: inner.decided)
        case .all(let operands):
            let parts = try operands.map { try Narrowing($0, in: table) }
            self.init(filter: .and(parts.map(\.filter)), decided: .and(parts.map(\.decided)))
        case .any(let operands):
            let parts = try operands.map { try Narrowing($0, in: table) }
            self.init(filter: .or(parts.map(\.filter)), decided: .and(parts.map(\.decided)))
        case .field(let path, let test):
            self = try table.traits(at: path).map { Narrowing(test, at: path, $0) } ?? .nothing
        }
    }

    private init(_ test: FieldTest, at path: [String], _ traits: FieldTraits) {
        var (whole, decided, matches): (Kinds, Kinds, [Match]) = ([], [], [])
        var isWorthDeciding = false
        let judge = PushdownRules(of: test, at: path, traits)
        for kind in traits.kinds.each {
            switch judge.verdict(on: kind) {
            case .exactly(let found):
                (matches, isWorthDeciding) = (matches + found, isWorthDeciding || !found.isEmpty)
                decided.insert(kind)
            case .always:
                isWorthDeciding = true
                whole.insert(kind)
                decided.insert(kind)
            case .atLeast(let found): matches += found
            case .unsure: whole.insert(kind)
            }
        }
        let filter: Filter =
            whole == traits.kinds
            ? .constant(true) : whole.isEmpty && matches.isEmpty ? .constant(false) : .field(path, whole, matches)
        self.init(
            filter: filter,
            decided: decided == traits.kinds
                ? .constant(true) : isWorthDeciding ? .kind(path, decided) : .constant(false))
    }
}

/// What a test comes to for the values of one kind.
enum Verdict {
    case always
    case exactly([Match])
    case atLeast([Match])
    case unsure

    static var never: Verdict { .exactly([]) }

    func or(_ other: Verdict) -> Verdict {
        switch (self, other) {
        case (.always, _), (_, .always): .always
        case (.unsure, _), (_, .unsure): .unsure
        case (.exactly(let own), .exactly(let others)): .exactly(own + others)
        case (.exactly(let own), .atLeast(let others)), (.atLeast(let own), .exactly(let others)),
            (.atLeast(let own), .atLeast(let others)):
            .atLeast(own + others)
        }
    }
}
