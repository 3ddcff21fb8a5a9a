/// A compiled pipeline that still needs somewhere to send its results.
struct Plan {
    typealias Builder = (_ next: Operator) -> Operator

    /// The first stages of a scan, which workers can run.
    struct SharedStart {
        /// Where the workers' part ends among the operators.
        let count: Int
        /// Whether the operator there merges the workers' results, or must get their rows one by one.
        let merges: Bool
        let compileForWorker: () throws -> (builders: [Builder], prefetchers: [ReferencePrefetcher])
    }

    let source: Source
    let builders: [Builder]
    /// Of the results.
    let scope: Scope
    let cell: OuterCell
    let sharedStart: SharedStart?

    /// Puts the operators together. The result does one whole run for an outer row.
    func runner(into sink: Operator) -> (borrowing Row) throws -> Void {
        let operators = Self.assemble(builders, into: sink)
        if let sharedStart, let table = source as? TableSource {
            let boundary = operators[sharedStart.count]
            let merger = (sharedStart.merges ? boundary as? any Mergeable : nil) ?? RowRelay(next: boundary)
            table.makeParallelPlan = {
                ParallelPlan(
                    makeWorker: {
                        let relay = RowRelay(next: Operator())
                        let (builders, prefetchers) = try sharedStart.compileForWorker()
                        let own = Self.assemble(builders, into: relay)
                        return try StageWorker(
                            head: own[0], tail: own[sharedStart.count] as? any Mergeable ?? relay,
                            prefetchers: prefetchers)
                    }, absorb: merger.absorb)
            }
        }
        let (source, cell, head) = (source, cell, operators[0])
        return { outer in try cell.holding(outer.value) { try source.run(outer, into: head) } }
    }

    /// The operators in order, the sink last.
    private static func assemble(_ builders: [Builder], into sink: Operator) -> [Operator] {
        builders.reversed().reduce(into: [sink]) { $0.append($1($0[$0.count - 1])) }.reversed()
    }
}

extension Compiler {
    func compileSubquery(_ pipeline: Pipeline, in scope: Scope) throws -> (node: Node, origin: Origin?) {
        let plan = try plan(pipeline, in: scope)
        let collector = Collector()
        let run = plan.runner(into: collector)
        let node = ClosureNode { row in
            try run(row)
            return collector.takeResult()
        }
        return (node, plan.scope.document)
    }

    /// Compiles a pipeline that has no effect. With `collection`, that stands in for its source, and the
    /// rows keep their places for a write.
    func plan(_ pipeline: Pipeline, in outer: Scope, writing collection: Dataset? = nil, followedByStages: Bool = false)
        throws -> Plan
    {
        let cell = OuterCell()
        var rows =
            outer.repeats ? outer.inner(document: nil, cell: cell) : Scope(repeats: true, defining: outer.defining)
        rows.counter = nil
        let hashed = try hashedSource(for: pipeline, in: outer, rows: rows)
        let (source, start) =
            try hashed?.compiled ?? collection.map { tableSource($0, rows: rows) }
            ?? compileSource(
                pipeline.source, hasStages: followedByStages || !pipeline.stages.isEmpty, in: outer, rows: rows)
        let table = source as? TableSource
        table?.lookup = try indexLookup(for: pipeline.stages, in: start)
        let noteCount = notes.count
        let stages = StageCompiler(compiler: self, pipeline: pipeline, outer: outer, isWriting: collection != nil)
        let compiled = try stages.compile(from: hashed?.stageCount ?? 0, upTo: pipeline.stages.count, in: start)
        if let table, let collection = table.latest.collection {
            notes.insert(contentsOf: try describeScan(of: collection, source: table), at: noteCount)
        }
        let sharedStart = table.map { _ in
            Plan.SharedStart(count: compiled.sharedCount, merges: compiled.merges) { [context] in
                let worker = StageCompiler(
                    compiler: Compiler(context, role: .worker), pipeline: pipeline, outer: outer,
                    isWriting: collection != nil)
                let builders = try worker.compile(
                    from: 0, upTo: compiled.sharedCount + (compiled.merges ? 1 : 0), in: start
                ).builders
                return (builders, worker.compiler.prefetchers)
            }
        }
        return Plan(
            source: source, builders: compiled.builders, scope: compiled.scope, cell: cell,
            sharedStart: role == .main ? sharedStart : nil)
    }

    private func describeScan(of collection: Dataset, source: TableSource) throws -> [String] {
        guard explains else { return [] }
        if catalog.remote.isPretended(collection.address.location) {
            return ["fetches \(collection.label), and scans it"]
        }
        if let key = source.lookup?.key, let kind = try catalog.describeIndex(on: key, of: collection) {
            return ["looks documents of \(collection.label) up in the \(kind) on \(Names.path(key.path))"]
        }
        let fields = source.slots.fields.map(Names.quoted)
        let scan = "scans \(collection.label), \(collection.table.text.source.count.byteSize), with no index"
        return [scan + (fields.isEmpty ? "" : ", picking out \(fields.listed())")]
    }
}
