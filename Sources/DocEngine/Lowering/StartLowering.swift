import DocCore
import DocFiles
import DocPlan
import DocSource
import DocSyntax

extension Compiler {
    /// Where a plan's rows come from, and their scope.
    struct LoweredStart {
        let supply: any RowSource
        let scope: Scope
        /// The fields that its scan picks out.
        var slots: SlotTable?
    }

    /// `outer` is the scope in which the source's own expression is worked out; `rows` starts the nodes' one.
    func lowerStart(of plan: Plan, in outer: Scope, rows: Scope, notes: inout StepNotes) throws -> LoweredStart {
        let source = plan.pipeline.source
        switch plan.start {
        case .hashed(let join): return try lower(join, in: outer, rows: rows, notes: &notes)
        case .scan(let scan):
            let start = try noting(for: nil, in: &notes) { try lower(scan, of: source, in: outer, rows: rows) }
            (start.supply as? TableSource)?.readsPart = PartialReading(of: plan, catalog: catalog)?.run
            if case let supply as TableSource = start.supply, !plan.setting.isWriting { supply.read = scan.read }
            return start
        case .listing(let listing):
            let node = ClosureNode(at: source.span) { [catalog] _ in try Listings(catalog: catalog).rows(of: listing) }
            return try values(node, from: nil, of: plan, in: outer, rows: rows)
        case .matches(let matches):
            return try noting(for: nil, in: &notes) { try lower(matches, of: source, in: outer, rows: rows) }
        case .values:
            let (node, origin) = try noting(for: nil, in: &notes) { try compile(source, in: outer) }
            return try values(node, from: origin, of: plan, in: outer, rows: rows)
        }
    }

    private func values(_ node: Node, from origin: Origin?, of plan: Plan, in outer: Scope, rows: Scope) throws
        -> LoweredStart
    {
        var scope = rows
        scope.document = origin
        if origin == nil, !plan.pipeline.stages.isEmpty {
            let source = plan.pipeline.source
            let search = rerun(Pipeline(source: source), in: outer)
            scope.document = Origin(
                Provenance(results: "element of \(source.span.shownText.clipped(to: 40))", of: nil, contains: search))
        }
        let supply = ValueSource(
            node, lookup: try plan.valueLookup.map { try lower($0, in: scope) }, monitor: context.monitor)
        return LoweredStart(supply: supply, scope: scope)
    }

    private func lower(_ lookup: Plan.Scan.Lookup, in scope: Scope) throws -> FieldLookup {
        // The filter has these values too, and says what there is to say of them.
        var unused = StepNotes()
        let values = try noting(for: nil, in: &unused) { try node(lookup.values, in: scope) }
        return FieldLookup(key: LookupKey(path: lookup.path), values: values, isList: lookup.isList)
    }

    private func lower(_ scan: Plan.Scan, of source: Expression, in outer: Scope, rows: Scope) throws -> LoweredStart {
        var scope = rows
        let supply: TableSource
        switch scan.target {
        case .collection(let collection):
            supply = TableSource(context: context) { _ in collection }
            scope.document = Origin(Provenance(collection, catalog: catalog))
            scope.stored = { collection }
        case .clause(let clause):
            let (addresses, catalog) = (try compileAddress(clause, in: outer), catalog)
            supply = TableSource(context: context) { row in
                let (address, name) = try addresses(row)
                return try placing(source.span) { try catalog.open(address, name: name) }
            }
            let home = { [latest = supply.latest] in try latest.collection.map { try catalog.reopen($0) } }
            scope.document = Origin(
                Provenance(collection: "document of \(clause.location.span.shownText.clipped(to: 60))", home))
            scope.stored = Dependencies(of: source).isEmpty ? home : nil
        }
        scope.slots = supply.slots
        (supply.offersCount, supply.offersLast) = (scan.offersCount, scan.offersLast)
        supply.lookup = try scan.lookup.map { try lower($0, in: scope) }
        return LoweredStart(supply: supply, scope: scope, slots: supply.slots)
    }

    private func lower(_ join: Plan.HashJoin, in outer: Scope, rows: Scope, notes: inout StepNotes) throws
        -> LoweredStart
    {
        let (start, slots) = try lower(join.rows, in: Scope(defining: outer.defining), notes: &notes)
        var scope = start.scope
        (scope.outer, scope.enclosing) = (rows.outer, rows.enclosing)
        var unused = StepNotes()
        let (inner, outerSide) = try noting(for: nil, in: &unused) {
            // A further key may stand behind a test that keeps it from being worked out.
            let compilers = [self] + join.keys.dropFirst().map { _ in sibling(isTentative: true) }
            return (
                try zip(compilers, join.keys).map { try $0.node($1.inner, in: scope) },
                try zip(compilers, join.keys).map { try $0.node($1.outer, in: scope) }
            )
        }
        let supply = IndexedSource(
            fill: { try start.runner(into: $0, endsFirst: true)(.none) }, inner: inner, outer: outerSide,
            test: join.test,
            keeper: RowKeeper(table: scope.wholeDocuments, copier: scope.copier(holding: join.held)),
            shared: role == .probe
                ? SharedCell()
                : state(.hashedRows(isRecheck: isRecheck), at: join.keys[0].inner.span, make: SharedCell.init),
            isWorker: isWorker,
            monitor: context.monitor)
        if !isWorker { supply.lookUp = sourceLookup(for: join) }
        scope.slots = nil
        return LoweredStart(supply: supply, scope: scope, slots: slots)
    }

    /// The source may have an index already, as it has when a loop comes by for the second time.
    private func sourceLookup(for join: Plan.HashJoin) -> ((Value) throws -> [Row]?)? {
        guard join.rows.nodes.allSatisfy({ $0.prefilter != nil }), join.test == .equals,
            case .scan(let scan) = join.rows.start,
            case .collection(let collection) = scan.target, !collection.table.isSingle,
            let path = join.keys[0].inner.fieldNames,
            !path.isEmpty, !path.contains(where: catalog.declarations.mayDefine)
        else { return nil }
        // With the outer keys known, one scan is quicker than making an index.
        if join.rows.nodes.contains(where: { $0.prefilter?.contains { $0.keySet != nil } == true }),
            case let key = LookupKey(path: path),
            collection.table.lookups.candidates[key] == nil,
            (try? collection.source.index(on: key, of: collection.table)) == nil
        {
            return nil
        }
        var remaining = collection.isQueried ? 200_000 : collection.table.lookupsWorthAScan
        return { value in
            guard remaining > 0,
                case .superset(let places) = try collection.source.offer(
                    .lookup(LookupKey(path: path), among: [value]) { false }, on: collection.table)
            else { return nil }
            remaining -= max(1, places.count)
            return remaining < 0 ? nil : try places.compactMap(collection.table.row)
        }
    }

    /// The collection that a name, or a path of members in one, stands for; nil for any other expression.
    func collection(for expression: Expression, keying: Keying) throws -> Dataset? {
        switch expression.kind {
        case .collection(let name): return try placing(expression.span) { try catalog.collection(named: name) }
        case .listing(let listing, isKeyword: false): return try catalog.find(listing.rawValue)
        case .from(let clause)
        where clause.location.literal != nil || clause.location.functionTraits.contains(.readsEnvironment):
            guard Dependencies(of: expression).isEmpty,
                let (address, name) = try? compileAddress(clause, in: Scope())(.none),
                address.location.databaseAddress != nil
            else { return nil }
            return try placing(expression.span) { try catalog.open(address, name: name) }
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
        if case .collection(let name) = clause.location.kind,
            FileEnding(of: name).isReadable || (try? catalog.find(name))?.table.isSingle != true
        {
            throw Diagnostic(
                "a file or URL is named by a string", at: clause.location.span,
                hint:
                    "write \"\(FileEnding(of: name).isReadable ? name : name + ".json")\" in quotes; a collection needs no `from` or `load`: \(name) where …"
            )
        }
        if case .path(let root, let steps) = clause.location.kind, case .collection = root.kind,
            steps.last?.fieldName.map(FileFormat.readableEndings.contains) == true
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
                    let hint = option.value.readsEnvironment ? "is the environment variable set?" : nil
                    throw Diagnostic(
                        "the value for `\(option.name)` is \(value.isNull ? "null" : "no text")", at: option.value.span,
                        hint: hint)
                }
                return SourceOption(name: option.name, value: value.plainText.string)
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
        (scope.slots, scope.keySets) = (nil, [:])
        let (context, use) = (context, use)
        return { test in
            guard !context.isClosed else { return false }
            return try withoutActuallyEscaping(test) { test in
                var found = false
                let visitor = Visitor { row in
                    found = try found || test(row.value)
                    return !found
                }
                let run = try Compiler(context, role: .probe, use: use).lower(pipeline, in: scope).runner(into: visitor)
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
