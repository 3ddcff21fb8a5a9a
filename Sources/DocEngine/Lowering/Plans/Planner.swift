import DocBase
import DocCore
import DocPlan
import DocSource
import DocSyntax

/// Makes the plan of a pipeline: it binds the names through the catalog, lints the result, and optimises it.
struct Planner {
    private let compiler: Compiler

    init(_ compiler: Compiler) {
        self.compiler = compiler
    }

    private var context: Context { compiler.context }
    private var catalog: Catalog { compiler.catalog }

    var binder: Binder { Binder(collection: collection, reopen: catalog.reopen) }

    /// The plan of a pipeline that has no effect, before any rule. With `writing`, that collection stands in for
    /// its source, and the rows keep their places for a write.
    func bind(_ pipeline: Pipeline, repeats: Bool, writing: Dataset? = nil, takesDocuments: Bool = false) throws -> Plan
    {
        var setting = Plan.Setting(
            repeats: repeats, isWriting: writing != nil,
            definitions: { [declarations = catalog.declarations] name in
                declarations.definitions.filter { $0.field.path[0] == name }.map(\.expression)
            })
        setting.writeReadsOuter = writing != nil && context.write?.readsOuter == true
        setting.batchesLookups = catalog.reachesDatabases && context.options.rules.contains(.pushDown)
        return try binder.bind(pipeline, in: setting, takesDocuments: takesDocuments, writing: writing)
    }

    func plan(_ pipeline: Pipeline, in outer: Scope, writing: Dataset?, takesDocuments: Bool, demand: Plan.Demand)
        throws
        -> Plan
    {
        var plan = try bind(pipeline, repeats: outer.repeats, writing: writing, takesDocuments: takesDocuments)
        compiler.linter.raise(Lints.findings(in: plan))
        plan.setting.outerKeys = outer.keySets
        // A forgiven migration changes its tests as it compiles them.
        // A subquery that is in no pipeline has nothing that could recheck it.
        let isAsWritten =
            compiler.role == .probe || compiler.isRecheck || compiler.namesInForgivenWrite != nil
            || (outer.repeats && context.prefiltering.depth == 0 && compiler.role == .main)
        let rules = context.options.rules.filter { $0 != .filterEarly || !isAsWritten }
        return Optimizer(rules: rules, estimates: Estimates(size: size, sample: sample)).optimize(plan.meeting(demand))
    }

    /// The collection that a name, or a path of members in one, stands for; nil for any other expression.
    func collection(for expression: Expression, keying: Keying) throws -> Dataset? {
        switch expression.kind {
        case .collection(let name): return try placing(expression.span) { try catalog.collection(named: name) }
        case .listing(let listing, isKeyword: false): return try catalog.find(listing.rawValue)
        case .from(let clause)
        where clause.location.literal != nil || clause.location.functionTraits.contains(.readsEnvironment):
            guard Dependencies(of: expression).isEmpty,
                let (address, name) = try? compiler.compileAddress(clause, in: Scope())(.none),
                address.location.databaseAddress != nil
            else { return nil }
            return try placing(expression.span) { try catalog.open(address, name: name) }
        case .path(let root, let allSteps):
            guard case .collection(let name) = root.kind, allSteps.allSatisfy({ $0.fieldName != nil }) else {
                return nil
            }
            var steps = allSteps[...]
            let collection = try compiler.descend(into: name, at: root.span, steps: &steps, keying: keying)
            return steps.isEmpty ? collection : nil
        default: return nil
        }
    }

    /// Of the file that a pipeline starts with; nil for anything else.
    private func location(of source: Expression) -> Location? {
        let location: Location? =
            switch source.kind {
            case .collection(let name): try? catalog.address(of: name)?.location
            case .from(let clause) where clause.location.literal != nil && clause.expressions.count == 1:
                try? compiler.compileAddress(clause, in: Scope())(.none).address.location
            default: nil
            }
        return location?.filePath == nil ? nil : location
    }

    private func size(of source: Expression) -> Int? {
        guard let location = location(of: source) else { return nil }
        return (try? collection(for: source, keying: .byIDUnlessEmpty))?.table.byteCount ?? location.fileSize
    }

    private func sample(of source: Expression, at paths: [[String]]) -> Estimates.Sample? {
        guard location(of: source) != nil else { return nil }
        var dataset = try? collection(for: source, keying: .byIDUnlessEmpty)
        if case .from(let clause) = source.kind,
            let (address, name) = try? compiler.compileAddress(clause, in: Scope())(.none)
        {
            dataset = try? catalog.open(address, name: name)
        }
        return try? dataset?.table.estimateKeys(at: paths).map {
            Estimates.Sample(rowCount: $0.rowCount, distinctCounts: $0.distinctCounts)
        }
    }
}
