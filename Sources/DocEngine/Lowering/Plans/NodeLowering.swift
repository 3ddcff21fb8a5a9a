import DocBase
import DocCore
import DocPlan
import DocSource
import DocSyntax

/// Turns the nodes of one plan into operators.
struct NodeLowering {
    typealias Builder = CompiledPipeline.Builder
    /// An operator to be, and the scope of its results.
    typealias Lowered = (builder: Builder, scope: Scope)

    let compiler: Compiler
    let plan: Plan
    /// The scope around the pipeline.
    let outer: Scope

    var context: Context { compiler.context }
    var monitor: Monitor { compiler.context.monitor }

    /// Gives a builder for each node, and the scope before each and after the last.
    func lower(_ nodes: ArraySlice<Plan.Node>, in start: Scope, notes: inout PlanLowering.StepNotes) throws -> (
        builders: [Builder], scopes: [Scope]
    ) {
        var (builders, scopes) = ([Builder](), [start])
        for node in nodes {
            var scope = scopes[builders.count]
            guard node.prefilter == nil else {
                builders.append(try lower(node, in: scope).builder)
                scopes.append(scope)
                continue
            }
            scope.input = pipeline(before: node.id)
            scope.counter = node.stage.positionCounter()

            scope.summarizing =
                compiler.role == .main ? scope.input.flatMap { SummaryAdvice(for: node.stage, after: $0) } : nil
            scope.namesBeingMade =
                if case .extended(let items) = node.stage.traits.output { items.map(\.name) } else { [] }
            compiler.linter.noteNames(in: node.stage, scope: scope)
            var lowered = try PlanLowering(compiler).noting(for: node.id, in: &notes) { try lower(node, in: scope) }
            if let watch = arrivalWatch(after: node) {
                lowered.builder = { [builder = lowered.builder] in builder(watch($0)) }
            }
            let counted =
                scope.counter.map { counter in { PositionOperator(counter, next: lowered.builder($0)) } }
                ?? lowered.builder
            let batching =
                plan.isBatched(node.stage)
                ? compiler.batchingLookups(of: node.stage, in: scope, setting: plan.setting) : nil
            builders.append(batching.map { batching in { batching(counted($0)) } } ?? counted)
            scope = lowered.scope
            if node.stage.traits.dropsHolder { scope.outer = scope.enclosing }
            scopes.append(scope)
        }
        return (builders, scopes)
    }

    private func lower(_ node: Plan.Node, in scope: Scope) throws -> Lowered {
        switch node.operation {
        case .filter(let filter): return (try lower(filter, node, in: scope), scope)
        case .prefilter(let tests): return (try lowerPrefilter(tests, in: scope), scope)
        case .sort(let sort): return (try lower(sort, node, in: scope), scope.unscanned)
        case .aggregate(let aggregation): return try lower(aggregation, node, in: scope)
        case .window(let window): return try lower(window, node, in: scope)
        case .join(let join): return try lower(join, node, in: scope)
        case .diff(let other): return try lowerDiff(to: other, node, in: scope)
        case .relate, .asWritten: return try lowerAsWritten(node, in: scope)
        }
    }

    private func lower(_ filter: Plan.Filter, _ node: Plan.Node, in scope: Scope) throws -> Builder {
        var own = scope
        own.keySets = filter.outerKeys
        var test = try compiler.node(compiler.withoutAbsentTests(filter.condition, in: scope), in: own, for: .truth)
        if let taker = plan.subtotals?.node, node.id < taker {
            test = ClosureNode { [test] in .bool(try $0.value.member(Totals.member) != nil || test.evaluate($0).isTrue)
            }
        }
        return { FilterOperator(test, next: $0) }
    }

    private func lowerAsWritten(_ node: Plan.Node, in scope: Scope) throws -> Lowered {
        switch node.stage.kind {
        case .slice(let slice): return try lower(slice, node, in: scope)
        case .project(let projection): return try lower(projection, node, in: scope)
        case .expand(.copies(let path)): return try lowerCopies(path, node, in: scope)
        case .expand(.elements(let list)): return try lowerElements(list, node, in: scope)
        case .expand(.leaves):
            let spellsPaths = if case .fields(let read) = node.passed { read.contains("path") } else { true }
            var next = scope.reshaped(as: results(of: node, in: scope))
            next.slots = SlotTable(fixed: LeavesOperator.slotNames)
            return ({ LeavesOperator(takesWholeValue: node.id == 0, spellsPaths: spellsPaths, next: $0) }, next)
        case .distinct(let key, let kept):
            let (value, origin) = try compiler.compile(key, in: scope)
            let next = kept == .values ? scope.reshaped(as: origin ?? results(of: node, in: scope)) : scope
            return ({ [monitor] in DistinctOperator(value, output: kept, monitor: monitor, next: $0) }, next)
        case .expand(.fields(let unpivot)): return try lower(unpivot, node, in: scope)
        case .invalid(let schema): return try lowerInvalid(against: schema, in: scope)
        case .validate(let schema): return try lowerValidation(against: schema, node, in: scope)
        case .search(let text): return (try lowerSearch(for: text, in: scope), scope)
        case .link(.relate(let path, let target, let name)):
            return try lowerRelate(path, to: target, as: name, node, in: scope)
        case .link(.follow(let path, let target, let depth)):
            return try lowerFollow(path, to: target, depth: depth, in: scope)
        case .digest(let summary): return lower(summary, node, in: scope)
        // The binder has made operations of the first six, and the others end a statement.
        case .filter, .sort, .aggregate, .window, .join, .diff, .export, .add, .change, .edit, .browse:
            throw Diagnostic("`\(node.stage.name)` cannot be used here", at: node.stage.span)
        }
    }

    // MARK: What the operations share

    func pipeline(before id: Int) -> Pipeline {
        Pipeline(source: plan.pipeline.source, stages: Array(plan.pipeline.stages[..<id]))
    }

    /// The origin of a node's new values. `route` names the fields that it passes on.
    func results(of node: Plan.Node, in scope: Scope, route: @escaping (String) -> Origin? = { _ in nil }) -> Origin {
        let search = PlanLowering(compiler).rerun(pipeline(before: node.id + 1), in: outer)
        return Origin(
            Provenance(results: "result of `\(node.stage.name)`", of: scope.document, contains: search, route: route))
    }

    /// A count that is worked out once for each run. `word` is what takes it.
    func count(_ expression: Expression, for word: String, in scope: Scope) throws -> () throws -> Int {
        let node = try compiler.node(expression, in: scope.forEachRun)
        return {
            let value = try node.evaluate(.none)
            guard let count = value.wholeNumber, count >= 0 else {
                throw Diagnostic(
                    "`\(word)` needs a whole number that is not negative, and got \(value.described)",
                    at: expression.span)
            }
            return count
        }
    }

    func nodes(of keys: [NamedExpression], in scope: Scope) throws -> [Node] {
        try keys.map { try compiler.node($0.expression, in: scope) }
    }

    func mapping(_ node: Node) -> Builder {
        { [monitor] in MapOperator(node, monitor: monitor, next: $0) }
    }

    // MARK: Order

    private func lower(_ slice: Stage.Slice, _ node: Plan.Node, in scope: Scope) throws -> Lowered {
        func slicing(_ expression: Expression, skips: Bool) throws -> Lowered {
            let count = try count(expression, for: node.stage.name, in: scope)
            return ({ SliceOperator(skips: skips, count: count, next: $0) }, scope)
        }
        func picking(last: Bool) -> Lowered {
            let (keepsRow, monitor) = (plan.setting.isWriting, monitor)
            return ({ PickOperator(picksLast: last, keepsRow: keepsRow, monitor: monitor, next: $0) }, scope.unscanned)
        }
        func holding(_ choice: HoldingOperator.Choice, _ expression: Expression) throws -> Lowered {
            let size = try count(expression, for: node.stage.name, in: scope)
            return ({ [monitor] in HoldingOperator(choice, count: size, monitor: monitor, next: $0) }, scope.unscanned)
        }
        switch slice {
        case .limit(let count): return try slicing(count, skips: false)
        case .skip(let count): return try slicing(count, skips: true)
        case .first: return picking(last: false)
        case .last: return picking(last: true)
        case .tail(let count): return try holding(.last, count)
        case .sample(let count): return try holding(.random, count)
        case .reverse: return (reversing(node, in: scope), scope.unscanned)
        case .limitPerGroup(let expression, let keys):
            let (key, count) = (try nodes(of: keys, in: scope), try count(expression, for: node.stage.name, in: scope))
            return ({ LimitByOperator(key, count: count, next: $0) }, scope)
        }
    }

    /// It is a sort by the order of arrival, and so spills as any sort does.
    private func reversing(_ node: Plan.Node, in scope: Scope) -> Builder {
        { [isWorker = compiler.isWorker, monitor, copier = scope.copier(holding: node.passed)] next in
            SortOperator(
                [], perGroup: nil, keeper: RowKeeper(table: scope.wholeDocuments, copier: copier), isWorker: isWorker,
                monitor: monitor, next: next)
        }
    }

    private func lower(_ sort: Plan.Sort, _ node: Plan.Node, in scope: Scope) throws -> Builder {
        let compiled = try sort.terms.map { term in
            let (key, origin) = try compiler.compile(term.expression, in: scope)
            let watch = compiler.linter.orderWatch(term.expression, origin: origin, at: term.expression.span)
            return SortOperator.Term(node: key, isDescending: term.isDescending, watch: watch)
        }
        let (isWorker, monitor) = (compiler.isWorker, monitor)
        if let wanted = try wantedCount(by: sort.bounds, in: scope), wanted <= Self.topLimit {
            let bar =
                compiler.role == .probe
                ? TopOperator.SharedBar()
                : compiler.state(.sortBar, at: node.stage.span, make: TopOperator.SharedBar.init)
            return {
                TopOperator(compiled, wanted: wanted, sharedBar: bar, isWorker: isWorker, monitor: monitor, next: $0)
            }
        }
        var perGroup: SortOperator.PerGroup?
        if let bound = sort.groupBound, case .slice(.limitPerGroup(_, let keys)) = bound.kind,
            let count = try wantedCount(by: [bound], in: scope), (1...Self.groupTopLimit).contains(count)
        {
            perGroup = SortOperator.PerGroup(keys: try nodes(of: keys, in: scope), count: count)
        }
        let copier = scope.copier(holding: sort.held)
        return {
            SortOperator(
                compiled, perGroup: perGroup, keeper: RowKeeper(table: scope.wholeDocuments, copier: copier),
                isWorker: isWorker,
                monitor: monitor, next: $0)
        }
    }

    /// Past these counts, sorting everything is quicker than picking the best.
    static let topLimit: Int = 20_000
    private static let groupTopLimit: Int = 64

    /// How many rows some slices take together. Nil if a count is no good, which its own stage will say.
    func wantedCount(by slices: [Stage], in scope: Scope) throws -> Int? {
        guard !slices.isEmpty, !compiler.explains || slices.flatMap(\.expressions).allSatisfy({ $0.literal != nil })
        else { return nil }
        let counts = try slices.map { slice in
            try slice.traits.perRun.first.map { try count($0, for: slice.name, in: scope) } ?? { 1 }
        }
        return try? counts.reduce(0) { min(.max / 4, $0 + min(.max / 4, try $1())) }
    }
}

extension Scope {
    /// For what a stage works out once for each run.
    var forEachRun: Scope { Scope(repeats: true, outer: enclosing, enclosing: enclosing) }

    /// For rows that have been held, and so have lost their slots.
    var unscanned: Scope {
        var scope = self
        scope.slots = nil
        return scope
    }
}

extension Stage {
    /// A new counter, if its expressions ask for `position()`.
    func positionCounter() -> PositionOperator.Counter? {
        expressions.contains { Dependencies(of: $0).contains(.position) } ? PositionOperator.Counter() : nil
    }
}
