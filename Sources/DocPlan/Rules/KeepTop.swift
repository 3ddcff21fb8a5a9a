import DocCore
import DocSyntax

extension Plan {
    /// A sort whose first rows alone are wanted need hold no others.
    mutating func keepTop() {
        for position in nodes.indices {
            if case .sort = nodes[position].stage.kind {
                nodes[position].bounds = Self.bounds(in: stages(after: position))
                nodes[position].groupBound = stages(after: position).first.flatMap { isGroupBound($0) ? $0 : nil }
            }
        }
    }

    /// Its keys are read before the sort too, so they must be plain fields, which cannot fail.
    private func isGroupBound(_ stage: Stage) -> Bool {
        guard case .slice(.limitPerGroup(let count, let keys)) = stage.kind else { return false }
        return Dependencies(of: count).isEmpty
            && keys.allSatisfy { $0.expression.fieldNames?.contains(where: setting.mayBeComputed) == false }
    }

    /// The skips up to the first limit, and that; none if something else comes between.
    private static func bounds(in stages: ArraySlice<Stage>) -> [Stage] {
        var bounds: [Stage] = []
        for stage in stages where !stage.traits.isOneForOne {
            guard case .slice(let slice) = stage.kind, stage.expressions.allSatisfy({ Dependencies(of: $0).isEmpty })
            else { break }
            switch slice {
            case .limit, .first: return bounds + [stage]
            case .skip: bounds.append(stage)
            case .last, .limitPerGroup, .tail, .sample, .reverse: return []
            }
        }
        return []
    }
}
