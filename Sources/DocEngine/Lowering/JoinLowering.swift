import DocCore
import DocPlan
import DocSyntax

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

    /// What the main thread, the workers and the probes share.
    private final class JoinSite {
        let table: SharedCell<JoinTable> = SharedCell()
        var relation: JoinRelation?
    }

    func lower(_ join: Stage.Join, _ node: Plan.Node, in scope: Scope) throws -> Lowered {
        let span = node.stage.span
        let site = compiler.state(.join, at: span, make: JoinSite.init)
        let other = compiler.isWorker ? nil : try lowerOtherSide(join.other, in: scope)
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
                if let pair = try equalPair(conjunct, name: join.name, in: scope, joined: joined.unscanned) {
                    pairs.append(pair)
                } else {
                    others.append(try compiler.node(conjunct, in: joined))
                }
            }
            condition = others.isEmpty ? nil : LogicalNode.joining(others[...], decisive: false)
            if pairs.isEmpty {
                try compiler.noteSlips(inJoinCondition: test, name: join.name, own: input, other: matches)
            }
        }
        compiler.notes.append(
            pairs.isEmpty ? "tries every pair, as no fields have to be equal" : "finds the matches through a hash table"
        )

        let matching = JoinOperator.Matching(
            keys: pairs.map(\.own.node), condition: condition,
            watches: pairs.map { compiler.kindWatch($0.own.origin, $0.other?.origin, at: $0.span, in: scope) },
            zeros: compiler.zeroWatch(at: span))
        // A join that has spilled tests its condition after the last document has been counted.
        let maySpill = !outer.repeats && !node.stage.expressions.contains { Dependencies(of: $0).contains(.position) }
        let fill = filling(from: other, keys: pairs.compactMap(\.other?.node), maySpill: maySpill)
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
        guard plan.isBatched(node.stage), isShared, join.other.onlyFilters, let other,
            let pair = pairs.first(where: { $0.otherPath?.isEmpty == false }), let path = pair.otherPath,
            let restricting = compiler.restricting(other, to: pair.own.node, at: path)
        else { return (builder, next) }
        return ({ restricting(builder($0)) }, next)
    }

    private func lowerOtherSide(_ other: Expression, in scope: Scope) throws -> CompiledPipeline {
        let pipeline = if case .pipeline(let inner) = other.kind { inner } else { Pipeline(source: other) }
        return try compiler.lower(
            pipeline, in: Scope(outer: scope.enclosing, enclosing: scope.enclosing, defining: scope.defining),
            takesDocuments: true)
    }

    private func filling(from other: CompiledPipeline?, keys: [Node], maySpill: Bool) -> () throws -> JoinTable {
        var table: JoinTable?
        let run = other?.runner(
            into: Visitor { row in
                try table?.add(row)
                return true
            })
        return { [monitor] in
            let new = JoinTable(keys: keys, maySpill: maySpill, monitor: monitor)
            table = new
            defer { table = nil }
            try run?(.none)
            try new.seal()
            return new
        }
    }

    /// For a test that one side of `==` reads only the match, and the other side only the document.
    private func equalPair(_ test: Expression, name: String, in scope: Scope, joined: Scope) throws -> EqualPair? {
        guard case .comparison(.equal, let left, let right) = test.kind else { return nil }
        for (own, other) in [(left, right), (right, left)]
        where Dependencies.fields(readBy: other) == [name] && Dependencies(of: other) == .document
            && Dependencies.fields(readBy: own)?.contains(name) == false && own.literal == nil
            && !Dependencies(of: own).contains(.chance)
        {
            let match = compiler.isWorker ? nil : try compiler.compile(other, in: joined)
            let wrapped = match.map { match in
                let node = ClosureNode { [name = Bytes(name)] row in
                    try match.node.evaluate(Row(.object(Members(distinct: [(name, row.value)]))))
                }
                return (node: node as Node, origin: match.origin)
            }
            return EqualPair(
                own: try compiler.compile(own, in: scope), other: wrapped,
                otherPath: plan.storedPath(other).map { Array($0.dropFirst()) }, span: test.span)
        }
        return nil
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
