import DocCore
import DocPlan
import DocSource
import DocSyntax

/// A lowered plan that still needs somewhere to send its results.
struct CompiledPipeline {
    typealias Builder = (_ next: Operator) -> Operator

    /// Nodes that workers can run. After a holder, their builders start with its own.
    struct WorkerPart {
        let extent: Plan.SharedPart
        let lower: () throws -> (builders: [Builder], prefetchers: [ReferencePrefetcher])
    }

    let supply: any RowSource
    let builders: [Builder]
    /// Of the results.
    let scope: Scope
    let cell: OuterCell
    let workerParts: [WorkerPart]
    var recheck: (() throws -> Void)?

    /// Puts the operators together. The result does one whole run for an outer row.
    /// `endsFirst`: nothing is shown before a run has ended.
    func runner(into sink: Operator, endsFirst: Bool = false) -> (borrowing Row) throws -> Void {
        if endsFirst { (supply as? TableSource)?.allowsGuess = true }
        let operators = Self.assemble(builders, into: sink)
        for part in workerParts {
            let (first, count) = (part.extent.holder ?? 0, part.extent.count + (part.extent.holder == nil ? 0 : 1))
            let stages = SharedStages(count: count, boundary: operators[first + count], merges: part.extent.merges) {
                sink in
                let (builders, prefetchers) = try part.lower()
                return (Self.assemble(builders, into: sink), prefetchers)
            }
            if let holder = part.extent.holder {
                (operators[holder] as? BlockingOperator)?.following = stages
            } else {
                (supply as? TableSource)?.parallel = ParallelPlan(stages)
            }
        }
        let (supply, cell, head) = (supply, cell, operators[0])
        return { [recheck] outer in
            try cell.holding(outer.value) { try supply.run(outer, into: head) }
            try recheck?()
        }
    }

    /// The operators in order, the sink last.
    private static func assemble(_ builders: [Builder], into sink: Operator) -> [Operator] {
        builders.reversed().reduce(into: [sink]) { $0.append($1($0[$0.count - 1])) }.reversed()
    }
}

extension Compiler {
    /// What lowering has found out about each step of a plan, for `explain`. The start's are under nil.
    typealias StepNotes = [Int?: [String]]

    func compileSubquery(_ pipeline: Pipeline, in scope: Scope) throws -> (node: Node, origin: Origin?) {
        let compiled = try lower(pipeline, in: scope)
        let collector = Collector()
        let run = compiled.runner(into: collector, endsFirst: true)
        let node = ClosureNode { row in
            try run(row)
            return collector.takeResult()
        }
        return (try remembering(node, of: pipeline, in: scope), compiled.scope.document)
    }

    /// A subquery on a collection has the same result for all outer documents that agree in what it reads of them.
    private func remembering(_ node: Node, of pipeline: Pipeline, in scope: Scope) throws -> Node {
        guard scope.repeats, context.options.rules.contains(.hashSubquery), Dependencies(of: pipeline.source).isEmpty,
            Dependencies(of: pipeline.stages[...]).isDisjoint(with: [.chance, .parameter]), !catalog.reachesDatabases,
            let paths = FieldSet(readBy: [pipeline.expression]).paths, !paths.isEmpty,
            !paths.joined().contains(where: catalog.declarations.mayDefine)
        else { return node }
        var lenient = scope
        lenient.expectsMissingFields = true
        return RememberingNode(
            node, by: try paths.map { try self.node(.field($0), in: lenient) },
            shared: role == .probe
                ? .init() : state(.results(isRecheck: isRecheck), at: pipeline.span, make: RememberingNode.Shared.init))
    }

    /// The plan of a pipeline that has no effect, before any rule. With `writing`, that collection stands in for
    /// its source, and the rows keep their places for a write.
    func bind(_ pipeline: Pipeline, repeats: Bool, writing: Dataset? = nil, takesDocuments: Bool = false) throws -> Plan
    {
        let setting = Plan.Setting(
            repeats: repeats, isWriting: writing != nil,
            definitions: { [declarations = catalog.declarations] name in
                declarations.definitions.filter { $0.field.path[0] == name }.map(\.expression)
            })
        var plan = try binder(writing: writing).bind(
            pipeline, in: setting, takesDocuments: takesDocuments)
        plan.setting.writeReadsOuter = writing != nil && context.write?.readsOuter == true
        plan.setting.size = { [unowned self] in size(of: $0) }
        plan.setting.batchesLookups = catalog.reachesDatabases && context.options.rules.contains(.pushDown)
        return plan
    }

    func binder(writing: Dataset? = nil) -> Binder {
        Binder(collection: { try writing ?? self.collection(for: $0, keying: $1) }, reopen: catalog.reopen)
    }

    /// Binds, rewrites and lowers it. `takesDocuments`: its results are taken one by one, as a stage would.
    func lower(
        _ pipeline: Pipeline, in outer: Scope, writing: Dataset? = nil, takesDocuments: Bool = false,
        demand: Plan.Demand = Plan.Demand()
    ) throws
        -> CompiledPipeline
    {
        var plan = try bind(pipeline, repeats: outer.repeats, writing: writing, takesDocuments: takesDocuments)
        plan.meet(demand)
        plan.setting.outerKeys = outer.keySets
        // A forgiven migration changes its tests as it compiles them.
        // A subquery that is in no pipeline has nothing that could recheck it.
        let isAsWritten =
            role == .probe || isRecheck || namesInForgivenWrite != nil
            || (outer.repeats && context.prefiltering.depth == 0 && role == .main)
        plan = plan.rewritten(by: context.options.rules.filter { $0 != .filterEarly || !isAsWritten })
        plan.setting.size = { _ in nil }
        var stepNotes = StepNotes()
        let (record, earlierCount) = (context.prefiltering, context.prefiltering.count)
        record.depth += 1
        defer { record.depth -= 1 }
        let (lowered, slots) = try lower(plan, in: outer, notes: &stepNotes)
        var compiled = lowered
        if record.depth == 1, record.count > earlierCount, role == .main, !outer.repeats, !isRecheck,
            demand.tests.isEmpty
        {
            compiled.recheck = recheck(of: pipeline, in: outer, writing: writing, takesDocuments: takesDocuments)
        }
        if explains { notes += try explanation(of: plan, picking: slots, notes: stepNotes) }
        return compiled
    }

    func lower(_ plan: Plan, in outer: Scope, notes: inout StepNotes) throws -> (CompiledPipeline, SlotTable?) {
        let cell = OuterCell()
        var rows =
            outer.repeats ? outer.inner(document: nil, cell: cell) : Scope(repeats: true, defining: outer.defining)
        rows.counter = nil
        let start = try lowerStart(of: plan, in: outer, rows: rows, notes: &notes)
        let lowering = NodeLowering(compiler: self, plan: plan, outer: outer)
        let (builders, scopes) = try lowering.lower(plan.nodes[...], in: start.scope, notes: &notes)
        if let supply = start.supply as? TableSource {
            try QueryLowering(of: lowering, in: start.scope)?.attach(to: supply, notes: &notes)
        }
        let workerParts = (role == .main ? plan.sharedParts : []).map { extent in
            CompiledPipeline.WorkerPart(extent: extent) { [model = sibling(), first = extent.holder ?? 0] in
                let worker = NodeLowering(
                    compiler: model.sibling(role: .worker), plan: plan, outer: outer)
                var unused = StepNotes()
                let builders = try worker.lower(
                    plan.nodes[first..<extent.positions.upperBound], in: scopes[first], notes: &unused
                ).builders
                return (builders, worker.compiler.prefetchers)
            }
        }
        return (
            CompiledPipeline(
                supply: start.supply, builders: builders, scope: scopes[builders.count], cell: cell,
                workerParts: workerParts), start.slots
        )
    }

    /// Sets aside what the body adds to `notes`, as those of one step.
    func noting<Result>(for step: Int?, in stepNotes: inout StepNotes, _ body: () throws -> Result) rethrows -> Result {
        let count = notes.count
        defer {
            if explains { stepNotes[step, default: []] += notes[count...] }
            notes.removeLast(notes.count - count)
        }
        return try body()
    }

    private func explanation(of plan: Plan, picking slots: SlotTable?, notes: StepNotes) throws -> [String] {
        try plan.steps { try describe($0, picking: slots?.fields ?? []) }.flatMap { step in
            ["\(step.text): \(step.action)"] + (notes[step.id] ?? []).map { "    " + $0 }
        }
    }

    private func describe(_ scan: Plan.Scan, picking fields: [String]) throws -> (action: String, isAnswered: Bool) {
        guard case .collection(let collection) = scan.target else { return ("opens that, and scans it", false) }
        let (label, table) = (collection.label, collection.table)
        if catalog.remote.isPretended(collection.address.location) { return ("fetches \(label), and scans it", false) }
        if collection.isQueried { return ("asks for documents of \(label)", true) }
        if table.isSingle { return ("reads \(label), which is one value", true) }
        if let path = scan.lookup?.path, !path.isEmpty, case let key = LookupKey(path: path) {
            let isInMemory = table.lookups.candidates[key] != nil
            if try isInMemory || collection.source.index(on: key, of: table) != nil {
                return (
                    "looks documents of \(label) up in the \(isInMemory ? "index in memory" : "stored index") on \(Names.path(path))",
                    true
                )
            }
        }
        if scan.offersCount, case .exact = try collection.source.offer(.count, on: table) {
            return ("takes the count of \(label), which is known", true)
        }
        let picked = fields.isEmpty ? "" : ", picking out \(fields.map(Names.quoted).listed())"
        return ("scans \(label), \(table.byteCount.byteSize), with no index" + picked, false)
    }
}
