import DocCore
import DocSyntax

extension Plan {
    /// What holds documents holds only the fields that later operations read.
    mutating func pruneFields() {
        if case .hashed(var join) = start {
            join.held = held(for: stages(after: -1))
            start = .hashed(join)
        }
        if case .scan(var scan) = start, !setting.isWriting {
            scan.read = held(as: Dependencies.fields(readThroughGroupsBy: stages(after: -1)))
            start = .scan(scan)
        }
        for position in nodes.indices {
            let later = stages(after: position)
            if case .sort = nodes[position].stage.kind, nodes[position].bounds.isEmpty {
                nodes[position].held = held(for: later)
            } else if case .window = nodes[position].stage.kind {
                let parts = nodes[position].stage.expressions.map(Dependencies.fields(readBy:))
                nodes[position].held = held(as: Dependencies.union(of: parts + [Dependencies.fields(readBy: later)]))
            } else if case .groups = nodes[position].stage.traits.output {
                nodes[position].held = Dependencies.itemFields(readBy: later).map(held(as:)) ?? .nothing
            }
        }
    }

    private func held(for stages: ArraySlice<Stage>) -> Held {
        held(as: Dependencies.fields(readBy: stages))
    }

    /// A computed field may read any other.
    private func held(as fields: Set<String>?) -> Held {
        fields.flatMap { $0.contains(where: setting.mayBeComputed) ? nil : .fields($0.sorted()) } ?? .everything
    }
}
