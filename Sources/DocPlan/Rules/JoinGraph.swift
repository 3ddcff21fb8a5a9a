import DocCore
import DocSyntax

/// The filters, joins and sorts at the start of a plan, seen as relations with tests of their own and equalities
/// between them. Relation 0 is the plan's source, and each join adds another.
struct JoinGraph {
    struct Relation {
        /// Of the join among the nodes; nil for the source.
        var position: Int?
        var name: String?
        /// A left join keeps its documents whatever the matches are, so only its own condition says anything of those.
        var isOptional: Bool = false
        var size: Int
        /// Its own pipeline has stages, which may leave few rows.
        var isNarrowed: Bool = false
        /// False for the other side of a join that has swapped its sides.
        var isHeld: Bool = true
        /// On its own rows.
        var tests: [Expression] = []
    }

    /// An expression on the rows of one relation.
    typealias Term = (relation: Int, expression: Expression)

    private let setting: Plan.Setting
    private(set) var relations: [Relation]
    /// Rows of `to` are of use only if their value is among those of `from`.
    private(set) var edges: [(from: Term, to: Term)] = []
    /// The paths of `^` that subqueries look their rows up by, with the filters that they are in and what they read.
    private(set) var lookups: [(position: Int, path: [String], key: Term, size: Int)] = []
    /// How many nodes it covers.
    private(set) var extent: Int = 0
    /// Whether some test belongs to no one relation, and is no equality of two.
    private(set) var hasOtherTests: Bool = false
    /// Whether a test of the source stands behind a join or a sort.
    private(set) var hasLateTests: Bool = false

    init(of plan: Plan, size: (Expression) -> Int?) {
        setting = plan.setting
        relations = [Relation(size: .max)]
        // A size may take opening a file, and matters only beside another.
        defer {
            if relations.count + lookups.count > 1 { relations[0].size = size(plan.pipeline.source) ?? .max }
        }
        var (isLate, isSorted) = (false, false)
        for (position, node) in plan.nodes.enumerated() {
            guard node.stage.expressions.allSatisfy({ Dependencies(of: $0).isSubset(of: .document) }) else { break }
            switch node.stage.kind {
            case .filter(let condition):
                let count = relations[0].tests.count
                for test in condition.conjuncts {
                    add(test, within: nil)
                    if node.prefilter == nil { addLookups(in: test, at: position, size: size) }
                }
                hasLateTests = hasLateTests || (isLate && relations[0].tests.count > count)
            case .join(let join)
            where Dependencies(of: join.other).isEmpty && !relations.contains { $0.name == join.name }:
                add(join, at: position, size: size)
                relations[relations.count - 1].isHeld = node.join?.swap == nil
                isLate = true
            case .sort where !isSorted:
                (isLate, isSorted) = (true, true)
                continue
            default: return
            }
            extent = position + 1
        }
    }

    private mutating func add(_ join: Stage.Join, at position: Int, size: (Expression) -> Int?) {
        let (other, own) = (join.other.asPipeline, relations.count)
        let fieldTerms =
            if case .equalFields(let fields) = join.match { fields.map { ($0, term(for: $0)) } } else {
                [(Expression, Term?)]()
            }
        relations.append(
            Relation(
                position: position, name: join.name, isOptional: join.keepsUnmatched,
                size: size(other.source) ?? 0,
                isNarrowed: !other.stages.isEmpty))
        for case (let field, let earlier?) in fieldTerms { addEdges(earlier, (own, field), within: own) }
        guard case .condition(let condition) = join.match else { return }
        for test in condition.conjuncts {
            // In a join's condition null is not equal to null. That only narrows a plain `==`, but may widen what is around one.
            var hasInnerEquality = false
            test.forEachChild { child, _ in
                hasInnerEquality = hasInnerEquality || child.containsDescendant(where: \.comparesTwoValues)
            }
            if hasInnerEquality { hasOtherTests = true } else { add(test, within: own) }
        }
    }

    /// Whether a test in that join's condition, or with nil in a filter, can rule out rows of a relation.
    private func restricts(_ relation: Int, within join: Int?) -> Bool {
        if let join, relations[join].isOptional { relation == join } else { !relations[relation].isOptional }
    }

    private mutating func add(_ test: Expression, within join: Int?) {
        if let (relation, own) = term(for: test), restricts(relation, within: join) {
            return relations[relation].tests.append(own)
        }
        if case .comparison(.equal, let left, let right) = test.kind, let first = term(for: left),
            let second = term(for: right),
            first.relation != second.relation, let join, [first.relation, second.relation].contains(join)
        {
            return addEdges(first, second, within: join)
        }
        hasOtherTests = true
        guard case .or(let alternatives) = test.kind else { return }
        // Where each alternative tests a relation, one of those tests must hold.
        for relation in relations.indices where restricts(relation, within: join) {
            let parts = alternatives.map {
                $0.conjuncts.compactMap(term).filter { $0.relation == relation }.map(\.expression)
            }
            guard !parts.contains(where: \.isEmpty) else { continue }
            relations[relation].tests.append(Expression(.or(parts.map(Expression.all)), test.span))
        }
    }

    private mutating func addEdges(_ first: Term, _ second: Term, within join: Int) {
        for (from, to) in [(first, second), (second, first)]
        where restricts(to.relation, within: join) && !relations[from.relation].isOptional {
            edges.append((from, to))
        }
    }

    private mutating func addLookups(in expression: Expression, at position: Int, size: (Expression) -> Int?) {
        guard case .pipeline(let inner) = expression.kind else {
            return expression.forEachChild { child, nesting in
                if nesting == .same { addLookups(in: child, at: position, size: size) }
            }
        }
        let plan = HashSubquery.rewrite(Plan(outlining: inner, in: setting))
        guard case .hashed(let join) = plan.start, join.test == .equals, let path = join.keys[0].outer.outerFieldNames,
            let key = term(for: .path(path, at: join.keys[0].outer.span)), !relations[key.relation].isOptional,
            let size = size(inner.source)
        else { return }
        lookups.append((position, path, key, size))
    }

    /// Nil unless the expression reads one relation and nothing else, and is cheap and safe to work out once more.
    private func term(for expression: Expression) -> Term? {
        guard Dependencies(of: expression) == .document, expression.isMovable(in: setting),
            let fields = Dependencies.fields(readBy: expression)
        else { return nil }
        let read = Set(fields.map { field in relations.firstIndex { $0.name == field } ?? 0 })
        guard read.count == 1, let relation = read.first else { return nil }
        return (relation, relations[relation].name.map(expression.relative) ?? expression)
    }
}

extension Expression {
    /// Whether it opens no collection for each document, and so may be worked out elsewhere too.
    package func isMovable(in setting: Plan.Setting) -> Bool {
        guard !Dependencies(of: self).isEmpty else { return true }
        switch kind {
        case .pipeline, .from, .referrers: return false
        case .path(let root, let steps):
            if case .collection = root.kind { return false }
            if steps.contains(where: { $0.isArrow || $0.fieldName.map(setting.mayBeComputed) == true }) { return false }
        case .call(let function, _):
            if function.body != nil || !function.traits.isDisjoint(with: [.staysOnOneThread, .isUnresolved]) {
                return false
            }
        default: break
        }
        var result = true
        forEachChild { child, _ in result = result && child.isMovable(in: setting) }
        return result
    }

    /// The names in a path of plain fields that starts at `^`.
    var outerFieldNames: [String]? {
        guard case .path(let root, let steps) = kind, case .outer = root.kind, steps.allSatisfy({ $0.fieldName != nil })
        else { return nil }
        return steps.compactMap(\.fieldName)
    }

    fileprivate var comparesTwoValues: Bool {
        if case .comparison(.equal, let left, let right) = kind {
            left.literal == nil && right.literal == nil
        } else {
            false
        }
    }
}
