import DocCore
import DocSyntax

/// What reads or holds documents takes only the fields that later operations read.
struct PruneFields {
    private let setting: Plan.Setting

    static func rewrite(_ plan: Plan) -> Plan {
        let rule = PruneFields(setting: plan.setting)
        var (new, needed) = (plan, plan.setting.wanted)
        for (position, node) in plan.nodes.enumerated().reversed() {
            let later = plan.stages(after: position)
            new.nodes[position].passed = plan.setting.isWriting ? .everything : rule.held(needed)
            new.nodes[position].operation = rule.pruning(node, to: needed, before: later)
            needed = rule.stored(node.stage.fieldsNeeded(for: needed, following: later))
        }
        switch plan.start {
        case .hashed(var join):
            (join.held, join.rows.setting.wanted) = (rule.held(needed), needed)
            return new.replacing(start: .hashed(join))
        case .scan(var scan) where !plan.setting.keepsPlaces:
            scan.read = rule.held(needed)
            return new.replacing(start: .scan(scan))
        default: return new
        }
    }

    /// `needed` is what is read of the node's results.
    private func pruning(_ node: Plan.Node, to needed: FieldSet, before later: ArraySlice<Stage>) -> Plan.Operation {
        switch node.operation {
        case .sort(var sort) where sort.bounds.isEmpty:
            sort.held = held(needed)
            return .sort(sort)
        case .window(var window):
            let items = window.calculation.items
            let own = FieldSet(readBy: items.map(\.expression), except: window.calculation.calls)
            window.held = held(own.union(needed.removing(items.map(\.name))))
            return .window(window)
        case .join(var join):
            let (own, name) = (FieldSet(readBy: node.stage.traits.perDocument), join.written.name)
            let keys = if case .equalFields = join.written.match { own } else { own[name] }
            let fields = stored(stored(needed)[name].union(keys))
            join.held = Plan.Held(fields)
            join.swap?.held = held(own.union(needed).removing([name]))
            // Which field a relation goes by is known only once the other side is.
            join.other.setting.wanted = if case .relation = join.written.match { .whole } else { fields }
            return .join(join)
        case .relate:
            guard case .link(.relate(_, _, let name?)) = node.stage.kind, !setting.batchesLookups else {
                return node.operation
            }
            return .relate(held(stored(needed)[name]))
        case .aggregate(var group):
            guard case .items = group.results else { return node.operation }
            group.held = Dependencies.itemFields(readBy: later).map { held(FieldSet(names: $0)) } ?? .nothing
            return .aggregate(group)
        default: return node.operation
        }
    }

    /// A computed field may read any other.
    private func stored(_ fields: FieldSet) -> FieldSet {
        fields.members?.keys.contains(where: setting.mayBeComputed) == true ? .whole : fields
    }

    private func held(_ fields: FieldSet) -> Plan.Held { Plan.Held(stored(fields)) }
}
