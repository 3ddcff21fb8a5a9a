import DocCore
import DocPlan
import DocSource
import DocSyntax

/// What is known, while compiling, of the rows that an expression will be worked out on.
struct Scope {
    /// What `^` is.
    enum Outer {
        case cell(OuterCell, Origin?)
        /// The document that `each` took the row from.
        case holder(Origin?)

        var origin: Origin? {
            switch self {
            case .cell(_, let origin), .holder(let origin): origin
            }
        }
    }

    var document: Origin?
    /// Whether the expression is worked out more than once, so that its invariant parts are worth keeping.
    var repeats: Bool = false
    /// Set while the rows are documents as the scanner found them.
    var slots: SlotTable?
    var outer: Outer?
    /// What `^` is where there is no holder.
    var enclosing: Outer?
    var counter: PositionOperator.Counter?
    /// Set between joins that run in another order than is written.
    var joinOrder: JoinOrder?
    /// Set while the rows are whole stored documents, or parts of them; it gives their collection.
    var stored: (() throws -> Dataset?)?
    /// The rows are elements within documents.
    var holdsParts: Bool = false
    /// A missing field is expected here.
    var expectsMissingFields: Bool = false
    /// What to say of a field that no document has, where no other field's name is near.
    var missingFieldHint: String?
    /// The computed fields being compiled, within which their names mean the stored fields.
    var defining: [String] = []
    /// The fields on the other side of the comparison that this is a part of.
    var comparedFields: [[String]] = []
    /// The call of a list function that this is within the argument of.
    var aggregate: (name: String, argument: Expression)?
    /// The pipeline whose results the documents are, for hints.
    var input: Pipeline?
    /// Set in a stage that aggregates the results of `group`.
    var summarizing: SummaryAdvice?
    /// The fields that this very stage adds, which it cannot read yet.
    var namesBeingMade: [String] = []
    /// It lies inside `not`.
    var isNegated: Bool = false
    /// It is the condition of a join, in which null is not equal to null.
    var isJoinCondition: Bool = false
    /// For the subqueries in a filter: sets that have every value which a field will have.
    var keySets: [[String]: KeySet] = [:]
    /// Gives what stands for an expression that its stage works out by other means, such as an aggregate.
    var substitute: ((Expression) -> (node: Node, origin: Origin?)?)?

    /// The scope of an expression that is worked out on each of some other values, with this one's document as `^`.
    func inner(document: Origin?, cell: OuterCell) -> Scope {
        let outer = Outer.cell(cell, self.document)
        return Scope(
            document: document, repeats: true, outer: outer, enclosing: outer, counter: counter, defining: defining)
    }

    /// The scope after a stage that makes new values.
    func reshaped(as document: Origin?) -> Scope {
        Scope(document: document, repeats: true, outer: outer, enclosing: enclosing, defining: defining)
    }

    /// What cuts its documents down, if only some fields are to be held.
    func copier(holding held: Plan.Held) -> FieldCopier? {
        guard case .fields(let fields) = held else { return nil }
        // An error names a document by its key.
        return FieldCopier(Set(fields + ["id", "_id"])) { slots?.slot(for: $0) }
    }

    /// The table from which rows can be read again by their places.
    var wholeDocuments: (() throws -> (any Table)?)? {
        guard let stored, !holdsParts else { return nil }
        return { try stored()?.table }
    }
}
