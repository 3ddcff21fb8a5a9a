extension Statement {
    /// What to do when it has run out of memory, by what in it holds the most.
    var memoryHint: String {
        var stages: [Stage] = []
        for expression in expressions {
            expression.forEachDescendant { if case .pipeline(let pipeline) = $0.kind { stages += pipeline.stages } }
        }
        if let hint = stages.lazy.compactMap(\.memoryHint).first { return hint }
        switch kind {
        case .bind, .loop, .watch:
            return "the whole result is held here; `select` fewer fields, or narrow it with `where`"
        default: return "a list or subquery is held whole; narrow it with `where`, or go through it with `each`"
        }
    }
}

extension Stage {
    fileprivate var memoryHint: String? {
        switch kind {
        case .sort: "`sort` holds every document, unless `limit` follows it; or `select` fewer fields before it"
        case .group: "`group` holds the documents of each group; `count by` and `sum … by` hold one row for each"
        case .aggregate(.median, _, _): "`median` holds every number; narrow them with `where`"
        case .aggregate(_, _, let keys) where !keys.isEmpty:
            "each different key after `by` is held; choose a coarser one"
        case .distinct, .duplicates: "`\(name)` holds each different value; narrow them with `where`"
        case .add, .change:
            "`\(name)` holds its changes until they are saved; make them in parts, with `where` or `limit`"
        default: nil
        }
    }
}
