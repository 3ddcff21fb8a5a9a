import DocBase
import DocCore
import DocPlan
import DocSyntax

/// What the main thread and the workers share of a join.
private final class JoinSite {
    let table: SharedCell<JoinTable> = SharedCell()
    var relation: JoinRelation?
    var fill: (() throws -> JoinTable)?
}

extension PlanLowering {
    /// Fills the table, if no document has reached the join yet.
    func heldTable(ofJoinAt span: ScriptSpan) throws -> JoinTable? {
        let site = compiler.state(.join(isRecheck: false), at: span, make: JoinSite.init)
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

    func lower(_ operation: Plan.Join, _ node: Plan.Node, in scope: Scope) throws -> Lowered {
        let (join, span, areKeysLate) = (operation.written, node.stage.span, operation.areKeysLate)
        let site =
            compiler.role == .probe
            ? JoinSite() : compiler.state(.join(isRecheck: compiler.isRecheck), at: span, make: JoinSite.init)
        let other = compiler.isWorker ? nil : try lowerOtherSide(operation.other, in: scope)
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

        var pairs = try operation.keys.map {
            operation.move == nil
                ? try pair(of: $0, in: scope, other: other?.scope)
                : try movedPair(of: $0, in: scope, other: other?.scope)
        }
        if case .relation = join.match {
            let relation =
                try site.relation ?? JoinRelation.find(for: join, in: scope, to: matches, by: compiler, at: span)
            site.relation = relation
            pairs = [try pair(of: relation, in: scope, other: other?.scope, at: (span, join.other.span))]
        }
        let residual = try operation.residual.map { try compiler.node($0, in: joined) }
        let condition = residual.isEmpty ? nil : LogicalNode.joining(residual[...], decisive: false)
        if case .condition(let test) = join.match, operation.lacksWrittenKeys {
            try compiler.linter.noteSlips(inJoinCondition: test, name: join.name, own: input, other: matches)
        }
        let tentative = compiler.sibling(isTentative: true)
        let ranges = try operation.ranges.map { bound, key in
            (
                bound: bound, own: try tentative.node(key.own, in: scope),
                other: try other.map { try tentative.node(key.other, in: $0.scope) }
            )
        }
        compiler.notes.append(
            !pairs.isEmpty
                ? "finds the matches through a hash table"
                : ranges.isEmpty
                    ? "tries every pair, as no fields have to be equal" : "finds the matches through an ordered index"
        )

        var matching = JoinOperator.Matching(
            keys: pairs.map(\.own.node), condition: condition,
            watches: operation.move != nil
                ? [] : pairs.map { compiler.linter.kindWatch($0.own.origin, $0.other?.origin, at: $0.span, in: scope) },
            zeros: compiler.linter.zeroWatch(at: areKeysLate ? pairs[0].span : span))
        (matching.limits, matching.matchesNull) = (ranges.map(\.own), areKeysLate)
        // A join that has spilled tests its condition after the last document has been counted.
        let maySpill = !outer.repeats && !node.stage.expressions.contains { Dependencies(of: $0).contains(.position) }
        let (keys, copier) = (
            pairs.compactMap(\.other?.node), other?.scope.copier(holding: operation.held)
        )
        let slotFields = { [slots = scope.slots] in slots?.fields ?? [] }
        let extender = { ObjectExtender(adding: join.name, slot: slot, among: slotFields, at: span) }
        var next = scope.reshaped(as: results(of: node, in: scope, route: route))
        next.slots = joined.slots
        if operation.swap != nil || operation.move != nil { context.prefiltering.noteGuess() }
        if let swap = operation.swap, let other {
            let side = SwappedJoinOperator.OtherSide(keys: keys, copier: copier) {
                try other.runner(into: $0, endsFirst: true)(.none)
            }
            let builder: Builder = { [monitor, own = scope.copier(holding: swap.held)] in
                SwappedJoinOperator(
                    extender(), matching, copier: own, slotFields: slotFields, other: side, byteLimit: swap.byteLimit,
                    monitor: monitor, next: $0)
            }
            return (builder, next)
        }
        let bounded = ranges.compactMap { range in range.other.map { (range.bound, $0) } }
        let fill = filling(from: other) { [monitor] in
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
        if let move = operation.move, let position = move.names.firstIndex(of: join.name) {
            let order =
                scope.joinOrder ?? JoinOrder(names: move.names, ordersMembers: ordersMembers, monitor: monitor)
            matching.reordering = (order, position)
            if move.isLast { next.slots = nil } else { next.joinOrder = order }
        }
        let builder: Builder = { [move = operation.move, order = matching.reordering?.restorer] next in
            let joining = JoinOperator(
                extender(), keepsUnmatched: join.keepsUnmatched, matching, table: table, monitor: monitor,
                next: (move?.isLast == true ? order?.closing(next) : nil) ?? next)
            return (move?.isFirst == true ? order?.opening(joining) : nil) ?? joining
        }
        guard plan.isBatched(node.stage), isShared, !areKeysLate, join.other.onlyFilters, let other,
            let pair = pairs.first(where: { $0.otherPath?.isEmpty == false }), let path = pair.otherPath,
            let restricting = compiler.restricting(other, to: pair.own.node, at: path)
        else { return (builder, next) }
        return ({ restricting(builder($0)) }, next)
    }

    /// Whether anything sees the order of the members that some moved joins add.
    private var ordersMembers: Bool {
        plan.nodes.contains {
            if case .join(let join) = $0.operation {
                join.move?.isLast == true && $0.passed == .everything
            } else {
                false
            }
        }
    }

    /// It has no doubts. A slip in a key leaves no result, and the pipeline then runs again as it is written.
    private func movedPair(of key: Plan.Join.Key, in scope: Scope, other matches: Scope?) throws -> EqualPair {
        var (own, other) = (scope, matches)
        own.expectsMissingFields = true
        other?.expectsMissingFields = true
        return try pair(of: key, in: own, other: other)
    }

    private func lowerOtherSide(_ other: Plan, in scope: Scope) throws -> CompiledPipeline {
        try PlanLowering(compiler).lower(
            other, in: Scope(outer: scope.enclosing, enclosing: scope.enclosing, defining: scope.defining))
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

    private func pair(of key: Plan.Join.Key, in scope: Scope, other matches: Scope?) throws -> EqualPair {
        // In `on id` one text stands for both sides, and each has doubts of its own.
        let match = try matches.map {
            try (key.own === key.other ? compiler.compiler(forUseAt: key.span) : compiler).compile(key.other, in: $0)
        }
        return EqualPair(
            own: try compiler.compile(key.own, in: scope), other: match, otherPath: plan.storedPath(key.other),
            span: key.span)
    }

    private func pair(
        of relation: JoinRelation, in scope: Scope, other matches: Scope?,
        at spans: (own: ScriptSpan, other: ScriptSpan)
    ) throws -> EqualPair {
        compiler.notes.append("goes by the relation \(relation.label)")
        return EqualPair(
            own: try relation.own.compile(in: scope, by: compiler, at: spans.own),
            other: try matches.map { try relation.other.compile(in: $0, by: compiler, at: spans.other) },
            otherPath: relation.other.path, span: spans.own)
    }

    func lowerDiff(to other: Plan, _ node: Plan.Node, in scope: Scope) throws -> Lowered {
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
