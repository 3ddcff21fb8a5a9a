import DocCore
import DocSyntax

extension Plan {
    /// A sort whose first rows alone are wanted need hold no others.
    mutating func keepTop() {
        for position in nodes.indices {
            if case .sort = nodes[position].stage.kind {
                nodes[position].bounds = Self.bounds(in: stages(after: position))
            }
        }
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
