import DocBase
import DocCore
import DocPlan
import DocSource
import DocSyntax

/// Turns a plan into a source of rows and the operators after it.
struct PlanLowering {
    let compiler: Compiler

    init(_ compiler: Compiler) {
        self.compiler = compiler
    }

    var context: Context { compiler.context }
    var catalog: Catalog { compiler.catalog }

    /// What lowering has found out about each step of a plan, for `explain`. The start's are under nil.
    typealias StepNotes = [Int?: [String]]

    func subquery(_ pipeline: Pipeline, in scope: Scope) throws -> (node: Node, origin: Origin?) {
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
            node, by: try paths.map { try compiler.node(.field($0), in: lenient) },
            shared: compiler.role == .probe
                ? .init()
                : compiler.state(
                    .results(isRecheck: compiler.isRecheck), at: pipeline.span, make: RememberingNode.Shared.init))
    }

    /// Plans and lowers it. `takesDocuments`: its results are taken one by one, as a stage would.
    func lower(
        _ pipeline: Pipeline, in outer: Scope, writing: Dataset? = nil, takesDocuments: Bool = false,
        demand: Plan.Demand = Plan.Demand()
    ) throws
        -> CompiledPipeline
    {
        let plan = try Planner(compiler).plan(
            pipeline, in: outer, writing: writing, takesDocuments: takesDocuments, demand: demand)
        let (record, earlierCount) = (context.prefiltering, context.prefiltering.count)
        record.depth += 1
        defer { record.depth -= 1 }
        var compiled = try lower(plan, in: outer)
        if record.depth == 1, record.count > earlierCount, compiler.role == .main, !outer.repeats, !compiler.isRecheck,
            demand.tests.isEmpty
        {
            compiled.recheck = recheck(of: pipeline, in: outer, writing: writing, takesDocuments: takesDocuments)
        }
        return compiled
    }

    func lower(_ plan: Plan, in outer: Scope) throws -> CompiledPipeline {
        var stepNotes = StepNotes()
        let (compiled, slots) = try lower(plan, in: outer, notes: &stepNotes)
        if compiler.explains { compiler.notes += try explanation(of: plan, picking: slots, notes: stepNotes) }
        return compiled
    }

    func lower(_ plan: Plan, in outer: Scope, notes: inout StepNotes) throws -> (CompiledPipeline, SlotTable?) {
        let cell = OuterCell()
        var rows =
            outer.repeats ? outer.inner(document: nil, cell: cell) : Scope(repeats: true, defining: outer.defining)
        rows.counter = nil
        let start = try lowerStart(of: plan, in: outer, rows: rows, notes: &notes)
        let lowering = NodeLowering(compiler: compiler, plan: plan, outer: outer)
        let (builders, scopes) = try lowering.lower(plan.nodes[...], in: start.scope, notes: &notes)
        if let supply = start.supply as? TableSource {
            try QueryLowering(of: lowering, in: start.scope)?.attach(to: supply, notes: &notes)
        }
        let workerParts = (compiler.role == .main ? plan.sharedParts : []).map { extent in
            CompiledPipeline.WorkerPart(extent: extent) { [model = compiler.sibling(), first = extent.holder ?? 0] in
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
                plan: plan, supply: start.supply, builders: builders, scope: scopes[builders.count], cell: cell,
                workerParts: workerParts), start.slots
        )
    }

    /// Searches the results of a pipeline by running it again, once for each outer document if it needs one.
    func rerun(_ pipeline: Pipeline, in outer: Scope) -> Provenance.Search {
        var scope = outer
        (scope.slots, scope.keySets) = (nil, [:])
        let (context, use) = (context, compiler.use)
        return { test in
            guard !context.isClosed else { return false }
            return try withoutActuallyEscaping(test) { test in
                var found = false
                let visitor = Visitor { row in
                    found = try found || test(row.value)
                    return !found
                }
                let run = try PlanLowering(Compiler(context, role: .probe, use: use)).lower(pipeline, in: scope).runner(
                    into: visitor)
                let search = { (outer: Value) -> Bool in
                    // The results of a run that fails here, without the tests that guarded it, do not count.
                    do { try run(Row(outer)) } catch let error as Diagnostic where error.kind != .cancelled {}
                    return found
                }
                guard let document = scope.document, !Dependencies(of: pipeline.expression).isEmpty else {
                    return try search(.null)
                }
                return try document.containsValue(where: search)
            }
        }
    }
}
