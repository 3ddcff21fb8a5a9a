import DocCore
import DocPlan
import DocSyntax

/// Operators that let a stage fetch what it needs from a database in a few requests.
extension Compiler {
    /// For the references and subqueries of a stage; nil if it has none.
    func batchingLookups(of stage: Stage, in scope: Scope, setting: Plan.Setting) -> CompiledPipeline.Builder? {
        guard role == .main, !explains else { return nil }
        let probing = Compiler(context, role: .probe, use: use)
        // A part of a join's condition or of a summary may make no sense for the bare document.
        var probes = stage.traits.perDocument.flatMap(setting.lookups).filter(mayReachDatabase).compactMap {
            try? probing.node($0, in: scope)
        }
        switch stage.kind {
        case .link(.relate(let path, let target, _)), .link(.follow(let path, let target, _)):
            guard let (references, origin) = try? probing.compile(path, in: scope) else { break }
            let resolver = probing.resolver(for: origin, written: [], explicit: target, at: path.span).resolver
            probes.append(ArrowNode(of: RootNode(references), resolver: resolver, readsCarriedFields: false))
        default: break
        }
        guard !probes.isEmpty else { return nil }
        var isFirst = true
        return batching(firstCount: 1) { [databases = catalog.databases] rows, _ in
            // The first row goes unprepared, as it settles where the references lead.
            if !isFirst { try databases.prefetch(probes, for: rows) }
            isFirst = false
        }
    }

    /// A subquery on a file would only be worked out twice.
    private func mayReachDatabase(_ expression: Expression) -> Bool {
        guard case .pipeline(let inner) = expression.kind, Dependencies(of: inner.source).isEmpty else { return true }
        return (try? Planner(self).collection(for: inner.source, keying: .byID))?.isQueried == true
    }

    /// For a join with a table in a database: where the documents are few, only their matches are fetched.
    /// `key` is of a document, and `path` of its match.
    func restricting(_ other: CompiledPipeline, to key: Node, at path: [String]) -> CompiledPipeline.Builder? {
        guard role == .main, let supply = other.supply as? TableSource, supply.query != nil else { return nil }
        return batching(firstCount: .max) { rows, areAll in
            guard areAll, let keys = try? rows.map({ try key.evaluate($0) }), !keys.contains(where: \.isList) else {
                return
            }
            supply.restriction = .field(path, .among(keys.filter { !$0.isNull }))
        }
    }

    private func batching(firstCount: Int, prepare: @escaping ([Row], Bool) throws -> Void) -> CompiledPipeline.Builder
    {
        { [pipes = catalog.pipes] next in
            let batcher = BatchingOperator(firstCount: firstCount, next: next, prepare: prepare)
            // Rows must not wait for input that may be long in coming.
            pipes.onPause = { [weak batcher, later = pipes.onPause] isLong in
                if isLong { try batcher?.flush() }
                try later(isLong)
            }
            return batcher
        }
    }
}
