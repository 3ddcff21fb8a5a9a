import DocBase
import DocCore
import DocPlan
import DocSource
import DocSyntax

/// What the rule `filterEarly` adds to a plan.
extension NodeLowering {
    func lowerPrefilter(_ tests: [Expression], in scope: Scope) throws -> Builder {
        let tentative = compiler.sibling(isTentative: true)
        func nodes(areBinding: Bool) throws -> [Node] {
            try tests.filter { ($0.keySet?.isBinding == true) == areBinding }.map { try tentative.node($0, in: scope) }
        }
        let (free, binding, record) = (try nodes(areBinding: false), try nodes(areBinding: true), context.prefiltering)
        record.count += 1
        return { PrefilterOperator(tests: free, binding: binding, failed: record.hasFailed, next: $0) }
    }

    func arrivalWatch(after node: Plan.Node) -> Builder? {
        guard node.watchesArrivals else { return nil }
        let arrived = compiler.state(.arrivals, at: node.stage.span) { [record = context.prefiltering] in
            record.arrivals.append(SharedFlag())
            return record.arrivals[record.arrivals.count - 1]
        }
        return { ArrivalWatch(arrived, next: $0) }
    }
}

extension PlanLowering {
    /// For the end of a run that has had prefilters. They change which rows a test sees, and so which doubts it raises.
    /// So wherever there may be one, the pipeline runs again as it is written, and that run's errors and doubts count.
    func recheck(of pipeline: Pipeline, in outer: Scope, writing: Dataset?, takesDocuments: Bool) -> () throws -> Void {
        let again = compiler.sibling()
        again.isRecheck = true
        return { [context, record = context.prefiltering] in
            let doubts = context.doubts(within: pipeline.span)
            guard !context.ignoresDoubts,
                try record.hasFailed.holds || !record.arrivals.allSatisfy(\.holds)
                    || doubts.contains(where: { try $0.mayStand() })
            else { return }
            for doubt in doubts { doubt.withdraw() }
            try PlanLowering(again).lower(pipeline, in: outer, writing: writing, takesDocuments: takesDocuments).runner(
                into: Operator())(.none)
        }
    }

    func test(of value: Expression, among keys: KeySet, in scope: Scope) throws -> Node {
        let isHeld = if case .held = keys.source { true } else { false }
        let cell = compiler.state(
            isHeld ? .heldKeys : .scannedKeys, at: keys.key.span, make: SharedCell<KeyFilter>.init)
        let (certain, isWorker) = (compiler.sibling(), compiler.isWorker)
        return KeyFilterTest(try compiler.node(value, in: scope)) {
            try cell.content(onWorker: isWorker) { try PlanLowering(certain).filter(of: keys) }
        }
    }

    private func filter(of keys: KeySet) throws -> KeyFilter {
        let filter = KeyFilter()
        func adding(in scope: Scope) throws -> (borrowing Row) throws -> Bool {
            var lenient = scope
            lenient.expectsMissingFields = true
            let key = try compiler.sibling(role: .probe).node(keys.key, in: lenient)
            return { try filter.add(key, of: $0) }
        }
        do {
            switch keys.source {
            case .held(let span):
                let table = try heldTable(ofJoinAt: span)
                filter.isFull = table?.isSpilled != false
                if !filter.isFull { try table?.forEachRow(adding(in: Scope(repeats: true))) }
            case .scan(let source, let tests):
                let demand = Plan.Demand(tests: tests, fields: FieldSet(readBy: [keys.key]))
                let rows = try lower(Pipeline(source: source), in: Scope(), takesDocuments: true, demand: demand)
                try rows.runner(into: Visitor(visit: adding(in: rows.scope)), endsFirst: true)(.none)
            }
        } catch let failure as Diagnostic where failure.kind != .cancelled {
            // The stage that it belongs to gives this error, if a row comes that far.
            filter.isFull = true
        }
        filter.seal()
        return filter
    }
}
