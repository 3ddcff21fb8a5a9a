import DocCore
import DocSyntax

extension Plan {
    /// What reads or holds documents takes only the fields that later operations read.
    mutating func pruneFields() {
        var needed = setting.wanted
        for position in nodes.indices.reversed() {
            let (stage, later) = (nodes[position].stage, stages(after: position))
            let before = stage.fieldsNeeded(for: needed, following: later)
            nodes[position].passed = setting.isWriting ? .everything : held(needed)
            switch (stage.kind, stage.traits.output) {
            case (.sort, _) where nodes[position].bounds.isEmpty: nodes[position].held = held(needed)
            case (.window(let calculation, _), _):
                let own = FieldSet(readBy: calculation.items.map(\.expression), except: calculation.calls)
                nodes[position].held = held(own.union(needed.removing(calculation.items.map(\.name))))
            case (.join(let join), _):
                let own = FieldSet(readBy: stage.traits.perDocument)
                let keys = if case .equalFields = join.match { own } else { own[join.name] }
                nodes[position].otherSide.fields = stored(stored(needed)[join.name].union(keys))
            case (_, .groups):
                nodes[position].held =
                    Dependencies.itemFields(readBy: later).map { held(FieldSet(names: $0)) } ?? .nothing
            default: break
            }
            needed = stored(before)
        }
        if case .hashed(var join) = start {
            (join.held, join.rows.setting.wanted) = (held(needed), needed)
            start = .hashed(join)
        }
        if case .scan(var scan) = start, !setting.isWriting {
            scan.read = held(needed)
            start = .scan(scan)
        }
    }

    /// A computed field may read any other.
    private func stored(_ fields: FieldSet) -> FieldSet {
        fields.members?.keys.contains(where: setting.mayBeComputed) == true ? .whole : fields
    }

    private func held(_ fields: FieldSet) -> Held { Held(stored(fields)) }
}

extension Plan.Held {
    package init(_ fields: FieldSet) {
        self = fields.members.map { .fields($0.keys.sorted()) } ?? .everything
    }
}
