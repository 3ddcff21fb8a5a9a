extension Compiler {
    /// A source, and the scope of its rows.
    typealias CompiledSource = (source: Source, scope: Scope)

    /// `outer` is the scope in which the source's own expression is worked out; `rows` starts the stages' one.
    func compileSource(_ expression: Expression, hasStages: Bool, in outer: Scope, rows: Scope) throws -> CompiledSource
    {
        if let collection = try collection(for: expression, keying: hasStages ? .byIDUnlessEmpty : .never, in: outer) {
            return tableSource(collection, rows: rows)
        }
        var scope = rows
        if case .from(let clause) = expression.kind {
            isShareable = false
            let addresses = try compileAddress(clause, in: outer)
            let catalog = catalog
            let source = TableSource(known: nil, context: context) { row in
                let (address, name) = try addresses(row)
                return try placing(expression.span) { try catalog.open(address, name: name) }
            }
            let home = { [latest = source.latest] in try latest.collection.map { try catalog.reopen($0) } }
            scope.document = Origin(
                Provenance(collection: "document of \(clause.location.span.shownText.clipped(to: 60))", home))
            (scope.slots, scope.stored) = (source.slots, Dependencies(of: expression).isEmpty ? home : nil)
            notes.append("reads \(clause.location.span.shownText)")
            return (source, scope)
        }
        let node: Node
        if case .listing(let listing, _) = expression.kind {
            isShareable = false
            node = ClosureNode(at: expression.span) { [catalog] _ in try Listings(catalog: catalog).rows(of: listing) }
        } else {
            (node, scope.document) = try compile(expression, in: outer)
        }
        if scope.document == nil, hasStages {
            let rerun = rerun(Pipeline(source: expression), in: outer)
            scope.document = Origin(
                Provenance(results: "element of \(expression.span.shownText.clipped(to: 40))", of: nil, contains: rerun)
            )
        }
        return (ValueSource(node, monitor: context.monitor), scope)
    }

    func tableSource(_ collection: Dataset, rows: Scope) -> CompiledSource {
        isShareable = false
        let source = TableSource(known: collection, context: context) { _ in collection }
        var scope = rows
        scope.document = Origin(Provenance(collection, catalog: catalog))
        (scope.slots, scope.stored) = (source.slots, { collection })
        return (source, scope)
    }

    /// The collection that a name, or a path of members in one, stands for; nil for any other expression.
    func collection(for expression: Expression, keying: FileState.Keying, in scope: Scope) throws -> Dataset? {
        switch expression.kind {
        case .collection(let name): return try placing(expression.span) { try catalog.collection(named: name) }
        case .listing(let listing, isKeyword: false): return try catalog.find(listing.rawValue)
        case .path(let root, let allSteps):
            guard case .collection(let name) = root.kind, allSteps.allSatisfy({ $0.fieldName != nil }) else {
                return nil
            }
            var steps = allSteps[...]
            let collection = try descend(into: name, at: root.span, steps: &steps, keying: keying)
            return steps.isEmpty ? collection : nil
        default: return nil
        }
    }

    /// Gives the address that `load` or `from` names, and the name that it has by itself.
    func compileAddress(_ clause: SourceClause, in scope: Scope) throws -> (borrowing Row) throws -> (
        address: Address, name: String
    ) {
        if case .collection(let name) = clause.location.kind, (try? catalog.find(name))?.table.isSingle != true {
            throw Diagnostic(
                "a file or URL is named by a string", at: clause.location.span,
                hint: "write \"\(name).json\" in quotes; a collection needs no `from` or `load`: \(name) where …")
        }
        if case .path(let root, let steps) = clause.location.kind, case .collection = root.kind,
            ["json", "jsonl", "ndjson"].contains(steps.last?.fieldName)
        {
            throw Diagnostic(
                "a file or URL is named by a string", at: clause.location.span,
                hint: "write \"\(clause.location.span.text)\" in quotes")
        }
        let nodes = try clause.expressions.map { try node($0, in: scope) }
        let catalog = catalog
        return { row in
            let values = try nodes.evaluate(row)
            guard let location = values[0].string else {
                throw Diagnostic(
                    "a file or URL is named by a string, not \(values[0].described)", at: clause.location.span)
            }
            let options = try zip(clause.parameters + clause.headers, values.dropFirst()).map { option, value in
                guard !value.isNull, !value.isList, !value.isObject else {
                    let hint = option.value.calls(anyOf: ["env"]) ? "is the environment variable set?" : nil
                    throw Diagnostic(
                        "the value for `\(option.name)` is \(value.isNull ? "null" : "no text")", at: option.value.span,
                        hint: hint)
                }
                return Request.Pair(name: option.name, value: value.plainText.string)
            }
            return try placing(clause.location.span) {
                try catalog.address(
                    of: location, clause: clause, parameters: Array(options.prefix(clause.parameters.count)),
                    headers: Array(options.dropFirst(clause.parameters.count)))
            }
        }
    }

    /// Searches the results of a pipeline by running it again, once for each outer document if it needs one.
    func rerun(_ pipeline: Pipeline, in outer: Scope) -> Provenance.Search {
        var scope = outer
        scope.slots = nil
        let context = context
        return { test in
            guard !context.isClosed else { return false }
            return try withoutActuallyEscaping(test) { test in
                var found = false
                let visitor = Visitor { row in
                    found = try found || test(row.value)
                    return !found
                }
                let run = try Compiler(context, role: .probe).plan(pipeline, in: scope).runner(into: visitor)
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

    /// The first tests of a pipeline: those of the `where` stages that it starts with.
    static func leadingTests(of stages: ArraySlice<Stage>) -> [(
        comparison: Comparison, left: Expression, right: Expression
    )] {
        var tests: [(comparison: Comparison, left: Expression, right: Expression)] = []
        for stage in stages {
            guard case .filter(let condition) = stage.kind, !Dependencies(of: condition).contains(.position) else {
                break
            }
            for conjunct in condition.conjuncts {
                if case .comparison(let comparison, let left, let right) = conjunct.kind {
                    tests.append((comparison, left, right))
                }
            }
        }
        return tests
    }

    /// A test of a field against values that are known before the scan.
    func indexLookup(for stages: [Stage], in scope: Scope) throws -> TableSource.Lookup? {
        for (comparison, left, right) in Self.leadingTests(of: stages[...])
        where comparison == .equal || comparison == .in {
            let (field, values) = comparison == .equal && left.fieldNames == nil ? (right, left) : (left, right)
            guard let path = field.fieldNames, let first = path.first, !isComputed(first, in: scope),
                Dependencies(of: values).isEmpty
            else { continue }
            return TableSource.Lookup(
                key: LookupKey(path: path), values: try node(values, in: scope), isList: comparison == .in)
        }
        return nil
    }

    /// For a subquery that compares its rows with the outer document: the rows of its invariant start, hashed.
    /// Returns the count of stages that this takes care of.
    func hashedSource(for pipeline: Pipeline, in outer: Scope, rows: Scope) throws -> (
        compiled: CompiledSource, stageCount: Int
    )? {
        guard outer.repeats, Dependencies(of: pipeline.source).isEmpty,
            let split = pipeline.stages.indices.first(where: {
                !Dependencies(of: pipeline.stages[...$0]).isDisjoint(with: [.outer, .chance])
            })
        else { return nil }
        for (comparison, left, right) in Self.leadingTests(of: pipeline.stages[split...])
        where [.equal, .in, .contains].contains(comparison) {
            let leftIsInner = Dependencies(of: left) == .document
            let (inner, outerSide) = leftIsInner ? (left, right) : (right, left)
            guard Dependencies(of: inner) == .document, Dependencies(of: outerSide) == .outer else { continue }
            let start = try plan(
                Pipeline(source: pipeline.source, stages: Array(pipeline.stages[..<split])),
                in: Scope(defining: outer.defining), followedByStages: true)
            if case .holder = start.scope.outer { return nil }
            var scope = start.scope
            (scope.outer, scope.enclosing) = (rows.outer, rows.enclosing)
            let test: HashedSource.Test =
                comparison == .equal ? .equals : leftIsInner == (comparison == .contains) ? .holdsOuter : .isInOuter
            let source = HashedSource(
                fill: { try start.runner(into: $0)(.none) }, inner: try node(inner, in: scope),
                outer: try node(outerSide, in: scope),
                test: test,
                keeper: RowKeeper(
                    table: scope.wholeDocuments, copier: copier(for: pipeline.stages[split...], in: scope)),
                monitor: context.monitor)
            scope.slots = nil
            isShareable = false
            notes.append("answers the subquery through a hash index on \(inner.span.shownText)")
            return ((source, scope), split)
        }
        return nil
    }
}
