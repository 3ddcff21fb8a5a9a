import DocCore
import DocSyntax

/// `now()` in a store whose dates are numbers. It stays text for the date functions, and is converted where it meets the data.
extension Compiler {
    /// For a call whose result a write stores.
    func storing(_ node: Node, of call: Expression) -> Node {
        guard let form = catalog.hints.dateForm, call.isFromNow,
            context.write?.expressions.contains(where: { $0.passesOn(call) }) == true
        else { return node }
        return ClosureNode { row in
            let value = try node.evaluate(row)
            return Instant(value).map(form.count) ?? value
        }
    }

    /// For one side of a comparison with another.
    func comparing(_ node: Node, with other: Expression) -> Node {
        guard let form = catalog.hints.dateForm, other.isFromNow else { return node }
        func date(_ value: Value) throws -> Value {
            if let elements = value.elements { return .list(try elements.map(date)) }
            guard value.kind == .number, let number = try Number(value) else { return value }
            return Value(try form.instant(at: number).utcText)
        }
        return ClosureNode { try date(node.evaluate($0)) }
    }
}

extension Expression {
    fileprivate var isFromNow: Bool {
        functionTraits.contains(.givesNow)
            || (functionTraits.contains(.movesDate) && arguments.first?.isFromNow == true)
    }

    /// Whether the other's value becomes this one's, or a part of it, as it is.
    fileprivate func passesOn(_ other: Expression) -> Bool {
        let parts: [Expression] =
            switch kind {
            case .list(let parts), .coalesce(let parts): parts
            case .object(let members): members.map(\.value)
            case .call(let function, let arguments) where function.traits.contains(.choosesArgument):
                Array(arguments.dropFirst())
            case .pipeline(let pipeline):
                [pipeline.source] + pipeline.stages.filter(\.traits.isOneForOne).flatMap(\.expressions)
            default: []
            }
        return self === other || parts.contains { $0.passesOn(other) }
    }
}
