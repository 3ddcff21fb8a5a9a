/// What a statement says of its result's columns.
package struct ResultColumns {
    /// The fields that `select` gives every row; empty if it does not say.
    private(set) var selected: [String] = []
    /// The fields that it sorts by, and then those that it filters by.
    private(set) var featured: [[String]] = []

    init(of pipeline: Pipeline) {
        var filtered: [[String]] = []
        for stage in pipeline.stages {
            switch stage.kind {
            case .sort(let terms): featured = terms.flatMap { Self.fields(in: $0.expression) } + featured
            case .filter(let condition): filtered += Self.fields(in: condition)
            case .select(let items): selected = items.map(\.name)
            case .with(let items) where !selected.isEmpty:
                selected += items.map(\.name).filter { !selected.contains($0) }
            case .without(let paths): selected.removeAll { name in paths.contains { $0.fieldNames == [name] } }
            default: if !stage.onlyPicks { selected = [] }
            }
        }
        featured += filtered
    }

    private static func fields(in expression: Expression) -> [[String]] {
        if let steps = expression.documentSteps {
            let names = steps.prefix { $0.fieldName != nil }.compactMap(\.fieldName)
            return names.isEmpty ? [] : [names]
        }
        var paths: [[String]] = []
        expression.forEachChild { child, nesting in if nesting == .same { paths += fields(in: child) } }
        return paths
    }
}
