import DocCore
import DocSyntax

/// What a statement says of its result's columns.
package struct ResultColumns {
    /// The fields that every row has; empty if the statement does not say.
    private(set) var selected: [String] = []
    /// The fields that it sorts by, and then those that it filters by.
    package private(set) var featured: [[String]] = []

    /// What a format that has only named values calls the rows.
    package let listName: String?

    package init(of pipeline: Pipeline, listName: String? = nil) {
        self.listName = listName ?? pipeline.source.naturalName
        var filtered: [[String]] = []
        for stage in pipeline.stages {
            let read = stage.traits.perDocument.flatMap { $0.fieldPaths(outsideFolds: false) }
            if case .sort = stage.kind { featured = read + featured }
            if case .filter = stage.kind { filtered += read }
            switch stage.traits.output {
            case .same: break
            case .object(let items, let others): selected = items.map(\.name) + others
            case .extended(let items):
                if !selected.isEmpty { selected += items.map(\.name).filter { !selected.contains($0) } }
            case .without(let paths): selected.removeAll { name in paths.contains { $0.fieldNames == [name] } }
            case .groups, .copies, .value, .elements, .targets, .related, .report, .file, .changes: selected = []
            }
        }
        featured += filtered
    }

}
