import DocBase
import DocCore
import DocSyntax

/// The one declaration of a function: its help, and how a call is compiled.
struct FunctionDeclaration: Sendable {
    let signature: FunctionSignature
    private let help: (summary: String, example: String, result: String?)
    let compile: @Sendable (Call) throws -> (node: Node, origin: Origin?)

    /// For a function that has a meaning only in `window`.
    var compileInWindow: (@Sendable (WindowCall) throws -> (WindowFunction, Origin?))?

    var name: String { signature.name }
    var topic: Topic { Topic(name: name, signature.usage, help.summary, help.example, help.result) }

    init(
        _ signature: FunctionSignature, _ summary: String, _ example: String, _ result: String?,
        compile: @escaping @Sendable (Call) throws -> (node: Node, origin: Origin?)
    ) {
        self.signature = signature
        help = (summary, example, result)
        self.compile = compile
    }

    static let families: [(name: String, functions: [FunctionDeclaration])] = [
        ("lists", lists), ("windows", windows), ("text", text + patterns + encodings), ("numbers", numbers),
        ("values", values), ("dates", dates),
    ]
    static let all: [FunctionDeclaration] = families.flatMap(\.functions)
    static let signatures: [FunctionSignature] = all.map(\.signature)

    static func named(_ name: String) -> FunctionDeclaration? {
        all.first { $0.name == name }
    }

    /// Makes a node that is quicker than the general one for the usual values, if it can for those arguments.
    typealias Shortcut = @Sendable (_ arguments: [Node], _ general: Node) -> Node?

    /// A function that decides for itself how its arguments are worked out.
    static func special(
        _ signature: FunctionSignature, _ summary: String, _ example: String, _ result: String?,
        compile: @escaping @Sendable (Call) throws -> Node
    ) -> FunctionDeclaration {
        FunctionDeclaration(signature, summary, example, result) { (try compile($0), nil) }
    }

    /// A function of its arguments' values.
    static func plain(
        _ signature: FunctionSignature, _ summary: String, _ example: String, _ result: String?,
        shortcut: Shortcut? = nil, body: @escaping @Sendable (Arguments) throws -> Value
    ) -> FunctionDeclaration {
        FunctionDeclaration(signature, summary, example, result) { call in
            let (node, origin) = try call.applying(shortcut: shortcut, body)
            return (node, signature.traits.contains(.givesElements) ? origin : nil)
        }
    }

    /// A text function that looks for its second argument, as plain text, in its first.
    static func searching(
        _ signature: FunctionSignature, _ summary: String, _ example: String, _ result: String?,
        shortcut: Shortcut? = nil, body: @escaping @Sendable (Arguments) throws -> Value
    ) -> FunctionDeclaration {
        special(signature, summary, example, result) { call in
            let (node, origin) = try call.applying(shortcut: shortcut) { try $0.forEachScalar(body) }
            call.compiler.linter.notePattern(
                call.arguments[1], soughtBy: .separator,
                in: origin ?? call.compiler.origin(ofComputed: call.arguments[0], in: call.scope))
            return node
        }
    }

    /// A text, number or date function: it gives null for null, and a list of results for a list.
    static func scalar(
        _ signature: FunctionSignature, _ summary: String, _ example: String, _ result: String?,
        shortcut: Shortcut? = nil, body: @escaping @Sendable (Arguments) throws -> Value
    ) -> FunctionDeclaration {
        plain(signature, summary, example, result, shortcut: shortcut) { try $0.forEachScalar(body) }
    }
}

/// One call of a function, while it is being compiled.
struct Call {
    let signature: FunctionSignature
    let arguments: [Expression]
    let span: ScriptSpan
    var scope: Scope
    let compiler: Compiler

    var name: String { signature.name }

    func node(_ index: Int) throws -> Node {
        try compiler.node(arguments[index], in: scope)
    }

    /// A node that gives the body its arguments' values, and the origin of the first of them. `shortcut` may wrap that
    /// node in one that is quicker for the usual values.
    func applying(
        shortcut: ((_ arguments: [Node], _ general: Node) -> Node?)? = nil,
        _ body: @escaping (Arguments) throws -> Value
    ) throws -> (node: Node, origin: Origin?) {
        let compiled = try arguments.map { try compiler.compile($0, in: scope) }
        let (name, count) = (name, compiled.count)
        let (first, second, third) = (
            compiled.first?.node, compiled.dropFirst().first?.node, compiled.dropFirst(2).first?.node
        )
        if FunctionDeclaration.numbers.contains(where: { $0.name == name }) || name == "fixed",
            let operand = compiled.first
        {
            compiler.linter.note(.arithmetic, of: operand.origin, at: arguments[0].span)
        }
        let node = ClosureNode(at: span) { row in
            try body(
                Arguments(
                    function: name, count: count, first: first?.evaluate(row) ?? .null,
                    second: second?.evaluate(row) ?? .null, third: third?.evaluate(row) ?? .null))
        }
        return (shortcut?(compiled.map(\.node), node) ?? node, compiled.first?.origin)
    }
}

/// The values that a function is called with.
package struct Arguments {
    let function: String
    package let count: Int
    package var first: Value
    let second: Value
    let third: Value

    @inline(__always)
    package subscript(index: Int) -> Value {
        index == 0 ? first : index == 1 ? second : third
    }

    /// Null if one of the first `required` arguments is.
    func forEachScalar(required: Int = 3, _ body: (Arguments) throws -> Value) throws -> Value {
        let checked = min(count, required)
        if (checked > 0 && first.meansNull) || (checked > 1 && second.meansNull) || (checked > 2 && third.meansNull) {
            return .null
        }
        guard first.isList, let elements = first.elements else {
            let result = try body(self)
            if let text = result.text, text.count > 256 { try Meter.charge(text.count >> 4) }
            return result
        }
        return .list(
            try elements.map { element in
                var arguments = self
                arguments.first = element
                try Meter.charge(8)
                return try arguments.forEachScalar(required: required, body)
            })
    }

    func unfit(_ index: Int, needs what: String, hint: String? = nil) -> Diagnostic {
        Diagnostic("`\(function)` needs \(what), and got \(self[index].described)", hint: hint).blaming(self[index])
    }

    /// A number counts as its spelling.
    package func text(_ index: Int) throws -> Bytes {
        if case .string(let text) = self[index], text.count < 1 << 20 { return text }
        guard let text = self[index].unwrapped.spelling else { throw unfit(index, needs: "text") }
        // What a function makes of a long text takes a few times its room.
        try Limits.requireRoom(forText: min(text.count * 2, Limits.documentBytes))
        return text
    }

    package func number(_ index: Int) throws -> Number {
        guard let number = try Number(self[index]) else {
            throw unfit(index, needs: "a number", hint: self[index].conversionHint)
        }
        return number
    }

    func wholeNumber(_ index: Int) throws -> Int {
        guard let number = self[index].wholeNumber else { throw unfit(index, needs: "a whole number") }
        return number
    }

    /// Nil for null.
    package func members(_ index: Int) throws -> Members? {
        guard self[index].isNull || self[index].isObject else { throw unfit(index, needs: "an object") }
        return self[index].members
    }
}

extension Value {
    @inline(__always)
    fileprivate var meansNull: Bool {
        switch self {
        case .null: true
        case .rawObject, .object: unwrapped.isNull
        default: false
        }
    }
}

extension Catalog {
    /// All that a statement may call. Of two with one name, the later counts.
    package var functions: [FunctionSignature] { FunctionDeclaration.signatures + declarations.functions }

    /// The help on the built-in functions.
    package static var functionFamilies: [(name: String, topics: [Topic])] {
        FunctionDeclaration.families.map { ($0.name, $0.functions.map(\.topic)) }
    }
}
