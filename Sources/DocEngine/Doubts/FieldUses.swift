import DocCore
import DocPlan
import DocSyntax

/// What some expressions do straight with the fields that they name, whichever collection those are of.
struct FieldUses {
    private var uses: [String: Remark.Use] = [:]

    init(in expressions: [Expression]) {
        for expression in expressions { expression.forEachDescendant { note(partsOf: $0) } }
    }

    func concern(_ remark: Remark) -> Bool {
        remark.subject.map { uses[$0.field]?.isDisjoint(with: $0.use) == false } ?? true
    }

    private mutating func note(_ use: Remark.Use, of operands: [Expression]) {
        for name in operands.compactMap({ $0.pathSteps?.last?.fieldName }) { uses[name, default: []].insert(use) }
    }

    private mutating func note(_ aggregate: Aggregate?, of operands: [Expression]) {
        switch aggregate {
        case .min, .max: note(.order, of: operands)
        case .sum, .avg, .median, .stddev, .variance, .percentile, .corr: note(.arithmetic, of: operands)
        case .count, .countDistinct, .first, .last, .list, nil: break
        }
    }

    private mutating func note(partsOf expression: Expression) {
        switch expression.kind {
        case .path: note(.any, of: [expression])
        case .negate(let operand): note(.arithmetic, of: [operand])
        case .arithmetic(let first, let rest): note(.arithmetic, of: [first] + rest.map(\.operand))
        case .not(let operand): note(.truth, of: [operand])
        case .and(let operands), .or(let operands): note(.truth, of: operands)
        case .comparison(let comparison, let left, let right):
            if [.less, .lessOrEqual, .greater, .greaterOrEqual].contains(comparison) {
                note(.order, of: [left, right])
            }
        case .call(let function, let arguments): note(function.aggregate, of: arguments)
        case .pipeline(let pipeline): for stage in pipeline.stages { note(partsOf: stage) }
        default: break
        }
    }

    private mutating func note(partsOf stage: Stage) {
        switch stage.kind {
        case .filter(let condition): note(.truth, of: [condition])
        case .sort: note(.order, of: stage.expressions)
        case .aggregate(.one(let aggregate, let operand), _): note(aggregate, of: [operand])
        case .aggregate(.pivot(_, let aggregate, let operand?), _): note(aggregate, of: [operand])
        case .change(.update(let assignments)):
            note(.arithmetic, of: assignments.filter { $0.operation != .set }.map(\.target))
        default: break
        }
    }
}
