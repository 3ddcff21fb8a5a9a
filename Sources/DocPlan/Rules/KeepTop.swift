import DocCore
import DocSyntax

/// A sort whose first rows alone are wanted need hold no others.
enum KeepTop {
    static func rewrite(_ plan: Plan) -> Plan {
        plan.replacingOperations { operation, position in
            guard case .sort(var sort) = operation, case let later = plan.stages(after: position) else { return nil }
            sort.bounds = bounds(in: later)
            sort.groupBound = later.first.flatMap { isGroupBound($0, in: plan.setting) ? $0 : nil }
            return .sort(sort)
        }
    }

    /// Its keys are read before the sort too, so they must be plain fields, which cannot fail.
    private static func isGroupBound(_ stage: Stage, in setting: Plan.Setting) -> Bool {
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
