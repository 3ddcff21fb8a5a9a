import DocBase
import DocCore

/// A source and the stages that its documents pass through.
package struct Pipeline: Sendable {
    package let source: Expression
    package var stages: [Stage]

    package init(source: Expression, stages: [Stage] = []) {
        self.source = source
        self.stages = stages
    }

    package var span: ScriptSpan { stages.last.map { source.span.through($0.span) } ?? source.span }

    /// The last stage, if it writes or exports.
    package var effect: Stage? { stages.last.flatMap { $0.hasEffect ? $0 : nil } }

    /// Without that stage.
    package var reading: Pipeline { effect == nil ? self : Pipeline(source: source, stages: stages.dropLast()) }

    /// Whether it may give other results each time, from the same data.
    package var isVolatile: Bool { Dependencies(of: expression).contains(.chance) }

    package var expression: Expression { stages.isEmpty ? source : Expression(.pipeline(self), span) }
}

package struct SortTerm: Sendable {
    package let expression: Expression
    package let isDescending: Bool
}

package struct NamedExpression: Sendable {
    package let name: String
    package let expression: Expression

    package init(name: String, expression: Expression) {
        self.name = name
        self.expression = expression
    }
}

package struct Assignment: Sendable {
    package enum Operation: String, Sendable {
        case set = "="
        case add = "+="
        case remove = "-="
    }

    package var target: Expression
    package let operation: Operation
    package let value: Expression
    /// An object that it stores keeps the order that its members have in the file.
    package var keepsStoredOrder: Bool = false
}
