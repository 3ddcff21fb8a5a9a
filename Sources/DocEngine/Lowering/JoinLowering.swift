import DocCore
import DocPlan
import DocSyntax

/// What the main thread and the workers share of a join.
private final class JoinSite {
    let table: SharedCell<JoinTable> = SharedCell()
    var relation: JoinRelation?
    var fill: (() throws -> JoinTable)?
}

extension Compiler {
    /// Fills the table, if no document has reached the join yet.
    func heldTable(ofJoinAt span: ScriptSpan) throws -> JoinTable? {
        let site = state(.join(isRecheck: false), at: span, make: JoinSite.init)
        return try site.fill.map { try site.table.content(onWorker: false, fill: $0) }
    }
}

/// The operations that have a second collection.
extension NodeLowering {
    /// Two values that have to be equal for a match.
    private struct EqualPair {
        /// Of the document.
        let own: (node: Node, origin: Origin?)
        /// Of the other side's row. Nil on a worker, which only reads the table.
        let other: (node: Node, origin: Origin?)?
        /// The field of the other side's row that `other` reads, if it is just that.
        let otherPath: [String]?
        let span: ScriptSpan
    }

    func lower(_ join: Stage.Join, _ node: Plan.Node, in scope: Scope) throws -> Lowered {
        let span = node.stage.span
        let site =
            compiler.role == .probe
            ? JoinSite() : compiler.state(.join(isRecheck: compiler.isRecheck), at: span, make: JoinSite.init)
        var demand = node.otherSide
        // Which field a relation goes by is known only once the other side is.
        if case .relation = join.match { demand.fields = .whole }
        let other = compiler.isWorker ? nil : try lowerOtherSide(join.other, demand: demand, in: scope)
        let (input, matches) = (scope.document, other?.scope.document)
        let route = { (name: String) in name == join.name ? matches : input?.appending(name) }
        let slot = scope.slots?.slot(for: join.name)
        // The condition's doubts go by the two sides, as there may be no result.
        var joined = scope.reshaped(
            as: input.map { input in
                Origin(
                    Provenance(
                        results: input.provenance.noun, of: input,
                        contains: { test in
                            try input.containsValue {
                                try test($0.merged(with: .object(Members([(Bytes(join.name), .null)]))))
                            }
                        }, route: route))
            })
        (joined.counter, joined.isJoinCondition, joined.slots) = (scope.counter, true, slot == nil ? nil : scope.slots)

        var (pairs, condition): ([EqualPair], Node?) = ([], nil)
        // They come from a filter, where null is equal to null.
        var areKeysLate = false
        var ranges: [(bound: RangeIndex.Bound, own: Node, other: Node?)] = []
        switch join.match {
        case .relation:
            let relation =
                try site.relation ?? JoinRelation.find(for: join, in: scope, to: matches, by: compiler, at: span)
            site.relation = relation
            compiler.notes.append("goes by the relation \(relation.label)")
            pairs = [
                EqualPair(
                    own: try relation.own.compile(in: scope, by: compiler, at: span),
                    other: try other.map {
                        try relation.other.compile(in: $0.scope, by: compiler, at: join.other.span)
                    }, otherPath: relation.other.path,
                    span: span)
            ]
        case .equalFields(let fields):
            pairs = try fields.map { field in
                EqualPair(
                    own: try compiler.compile(field, in: scope),
                    other: try other.map { try compiler.compiler(forUseAt: field.span).compile(field, in: $0.scope) },
                    otherPath: plan.storedPath(field),
                    span: field.span)
            }
        case .condition(let test):
            var others: [Node] = []
            for conjunct in test.conjuncts {
                if let pair = try equalPair(conjunct, name: join.name, in: scope, other: other?.scope) {
                    pairs.append(pair)
                } else {
                    others.append(try compiler.node(conjunct, in: joined))
                }
            }
            condition = others.isEmpty ? nil : LogicalNode.joining(others[...], decisive: false)
            if pairs.isEmpty {
                try compiler.noteSlips(inJoinCondition: test, name: join.name, own: input, other: matches)
                pairs = try node.laterTests.filter(\.comparesTwoFields).compactMap {
                    try equalPair($0, name: join.name, in: scope, other: other?.scope)
                }
                areKeysLate = !pairs.isEmpty
                ranges = try (areKeysLate ? [] : test.conjuncts + node.laterTests).compactMap {
                    try range($0, name: join.name, in: scope, other: other?.scope)
                }
            }
        }
        compiler.notes.append(
            !pairs.isEmpty
                ? "finds the matches through a hash table"
                : ranges.isEmpty
                    ? "tries every pair, as no fields have to be equal" : "finds the matches through an ordered index"
        )

        var matching = JoinOperator.Matching(
            keys: pairs.map(\.own.node), condition: condition,
            watches: pairs.map { compiler.kindWatch($0.own.origin, $0.other?.origin, at: $0.span, in: scope) },
            zeros: compiler.zeroWatch(at: areKeysLate ? pairs[0].span : span))
        (matching.limits, matching.matchesNull) = (ranges.map(\.own), areKeysLate)
        // A join that has spilled tests its condition after the last document has been counted.
        let maySpill = !outer.repeats && !node.stage.expressions.contains { Dependencies(of: $0).contains(.position) }
        let (keys, copier) = (
            pairs.compactMap(\.other?.node), other?.scope.copier(holding: Plan.Held(node.otherSide.fields))
        )
        let bounded = ranges.compactMap { range in range.other.map { (range.bound, $0) } }
        let fill = filling(from: other) { [monitor, areKeysLate] in
            JoinTable(
                keys: keys, matchesNull: areKeysLate, ranges: bounded, copier: copier, maySpill: maySpill,
                monitor: monitor)
        }
        if other != nil { site.fill = fill }
        let (isShared, isWorker, monitor) = (Dependencies(of: join.other).isEmpty, compiler.isWorker, monitor)
        let table = {
            let known = isShared ? try site.table.content(onWorker: isWorker, fill: fill) : try fill()
            // What has spilled is joined in order, and only once.
            guard known.isSpilled else { return known }
            try requireOrder(onWorker: isWorker)
            return known.overflow == nil ? try fill() : known
        }
        let builder: Builder = { [slots = scope.slots] in
            let extender = ObjectExtender(
                adding: join.name, slot: slot, slotCount: { slots?.fields.count ?? 0 }, at: span)
            return JoinOperator(
                extender, keepsUnmatched: join.keepsUnmatched, matching, table: table, monitor: monitor, next: $0)
        }
        var next = scope.reshaped(as: results(of: node, in: scope, route: route))
        next.slots = joined.slots
        guard plan.isBatched(node.stage), isShared, !areKeysLate, join.other.onlyFilters, let other,
            let pair = pairs.first(where: { $0.otherPath?.isEmpty == false }), let path = pair.otherPath,
            let restricting = compiler.restricting(other, to: pair.own.node, at: path)
        else { return (builder, next) }
        return ({ restricting(builder($0)) }, next)
    }

    private func lowerOtherSide(_ other: Expression, demand: Plan.Demand = Plan.Demand(), in scope: Scope) throws
        -> CompiledPipeline
    {
        try compiler.lower(
            other.asPipeline, in: Scope(outer: scope.enclosing, enclosing: scope.enclosing, defining: scope.defining),
            takesDocuments: true, demand: demand)
    }

    private func filling(from other: CompiledPipeline?, makeTable: @escaping () -> JoinTable) -> () throws -> JoinTable
    {
        var table: JoinTable?
        let run = other?.runner(
            into: Visitor { row in
                try table?.add(row)
                return true
            }, endsFirst: true)
        return {
            let new = makeTable()
            table = new
            defer { table = nil }
            try run?(.none)
            try new.seal()
            return new
        }
    }

    /// For a comparison of which one side reads only the match, and the other only the document. `other` is then
    /// for the match itself.
    private func sides(of test: Expression, name: String) -> (own: Expression, other: Expression, otherIsLeft: Bool)? {
        guard case .comparison(_, let left, let right) = test.kind else { return nil }
        for (own, other) in [(left, right), (right, left)]
        where Dependencies.fields(readBy: other) == [name] && Dependencies(of: other) == .document
            && Dependencies.fields(readBy: own)?.contains(name) == false && own.literal == nil
            && !Dependencies(of: own).contains(.chance)
        {
            return (own, other.relative(toField: name), other === left)
        }
        return nil
    }

    private func equalPair(_ test: Expression, name: String, in scope: Scope, other matches: Scope?) throws
        -> EqualPair?
    {
        guard case .comparison(.equal, _, _) = test.kind, let (own, other, _) = sides(of: test, name: name) else {
            return nil
        }
        let match = try matches.map { try compiler.compile(other, in: $0) }
        return EqualPair(
            own: try compiler.compile(own, in: scope), other: match, otherPath: plan.storedPath(other), span: test.span)
    }

    /// The test itself stays in the condition.
    private func range(_ test: Expression, name: String, in scope: Scope, other matches: Scope?) throws
        -> (bound: RangeIndex.Bound, own: Node, other: Node?)?
    {
        guard context.options.rules.contains(.filterEarly), case .comparison(let comparison, _, _) = test.kind,
            [.less, .lessOrEqual, .greater, .greaterOrEqual].contains(comparison), test.isMovable(in: plan.setting),
            let (own, other, otherIsLeft) = sides(of: test, name: name), Dependencies(of: own).contains(.document)
        else { return nil }
        let (tentative, isBelow) = (
            compiler.sibling(isTentative: true), otherIsLeft == (comparison == .less || comparison == .lessOrEqual)
        )
        return (
            isBelow ? .atMost : .atLeast, try tentative.node(own, in: scope),
            try matches.map { try tentative.node(other, in: $0) }
        )
    }

    func lowerDiff(to other: Expression, _ node: Plan.Node, in scope: Scope) throws -> Lowered {
        let new = try lowerOtherSide(other, in: scope)
        let (origins, catalog, monitor) = ([scope.document, new.scope.document], compiler.catalog, monitor)
        let key = {
            try origins.compactMap { try $0?.path.isEmpty == true ? $0?.provenance.home().flatMap(catalog.key) : nil }
                .first
        }
        let builder: Builder = {
            DiffOperator(to: { try new.runner(into: $0)(.none) }, key: key, monitor: monitor, next: $0)
        }
        return (builder, scope.reshaped(as: results(of: node, in: scope)))
    }
}

extension Expression {
    /// Whether its results are documents of its source, and none depends on the others being there.
    fileprivate var onlyFilters: Bool {
        guard case .pipeline(let pipeline) = kind else { return true }
        return !Dependencies(of: pipeline.stages[...]).contains(.position)
            && pipeline.stages.allSatisfy { if case .filter = $0.kind { true } else { false } }
    }
}

extension Expression {
    /// A comparison of plain fields cannot fail, however early it is worked out.
    fileprivate var comparesTwoFields: Bool {
        if case .comparison(_, let left, let right) = kind {
            left.fieldNames != nil && right.fieldNames != nil
        } else {
            false
        }
    }
}
