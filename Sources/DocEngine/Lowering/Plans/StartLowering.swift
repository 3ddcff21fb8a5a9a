import DocBase
import DocCore
import DocFiles
import DocPlan
import DocSource
import DocSyntax

extension PlanLowering {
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
            if case let supply as TableSource = start.supply, !plan.setting.keepsPlaces { supply.read = scan.read }
            return start
        case .listing(let listing):
            let node = ClosureNode(at: source.span) { [catalog] _ in try Listings(catalog: catalog).rows(of: listing) }
            return try values(node, from: nil, of: plan, in: outer, rows: rows)
        case .matches(let matches):
            return try noting(for: nil, in: &notes) { try lower(matches, of: source, in: outer, rows: rows) }
        case .values:
            let (node, origin) = try noting(for: nil, in: &notes) { try compiler.compile(source, in: outer) }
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
        let values = try noting(for: nil, in: &unused) { try compiler.node(lookup.values, in: scope) }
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
            let (addresses, catalog) = (try compiler.compileAddress(clause, in: outer), catalog)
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
            let compilers = [compiler] + join.keys.dropFirst().map { _ in compiler.sibling(isTentative: true) }
            return (
                try zip(compilers, join.keys).map { try $0.node($1.inner, in: scope) },
                try zip(compilers, join.keys).map { try $0.node($1.outer, in: scope) }
            )
        }
        let supply = IndexedSource(
            fill: { try start.runner(into: $0, endsFirst: true)(.none) }, inner: inner, outer: outerSide,
            test: join.test,
            keeper: RowKeeper(table: scope.wholeDocuments, copier: scope.copier(holding: join.held)),
            shared: compiler.role == .probe
                ? SharedCell()
                : compiler.state(
                    .hashedRows(isRecheck: compiler.isRecheck), at: join.keys[0].inner.span, make: SharedCell.init),
            isWorker: compiler.isWorker,
            monitor: context.monitor)
        if !compiler.isWorker { supply.lookUp = sourceLookup(for: join) }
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

}
