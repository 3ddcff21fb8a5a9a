import DocBase
import DocCore
import DocSource
import DocSyntax

extension FunctionDeclaration {
    static let values: [FunctionDeclaration] = [
        .special(
            .init("has", "PATH", traits: .takesPath), "Whether the field is there, even if it is null.",
            "users where has(nickname) get name",
            #""Cleo Tanaka""#, compile: compileHas),
        type,
        .special(.init("keys", "object"), "The members' names.", "topics first get keys(this)", #""id" "name""#) {
            call in
            let names = MemberNames()
            return try call.applying { arguments in
                if let list = names.list(of: arguments.first) { return list }
                guard arguments.first.isNull else { throw arguments.unfit(0, needs: "an object") }
                return .null
            }.node
        },
        .plain(.init("values", "object"), "The members' values.", "values({a: 1, b: 2})", "1 2") { arguments in
            arguments.first.isList ? arguments.first : try arguments.members(0).map { .list($0.map(\.value)) } ?? .null
        },
        .plain(
            .init("entries", "object"), "The members as a list of `{key, value}`.", "entries({a: 1})",
            #"{"key":"a","value":1}"#
        ) { arguments in
            let (key, value) = (Bytes("key"), Bytes("value"))
            return try arguments.members(0).map {
                .list($0.map { .object(Members(distinct: [(key, .string($0.name)), (value, $0.value)])) })
            } ?? .null
        },
        .plain(
            .init("object", "entries"), "The inverse of `entries`.", "object(topics select key: name, value: id)",
            #"{"garden":1,"kitchen":2,"workshop":3}"#
        ) { arguments in
            guard !arguments.first.isNull else { return .null }
            let members = try arguments.first.asList.map { entry in
                guard let name = entry["key"]?.spelling, let value = entry["value"] else {
                    throw Diagnostic(
                        "`object` needs entries with a `key` that is text and a `value`, and got \(entry.described)")
                }
                return (name: name, value: value)
            }
            return .object(Members(members))
        },
        .plain(
            .init("merge", "a", "b"),
            "The members of `b` over those of `a`, at every depth. A null counts as no members.",
            "merge({db: {port: 1, tls: true}}, {db: {port: 2}})", #"{"db":{"port":2,"tls":true}}"#
        ) { arguments in
            let (own, other) = (try arguments.members(0), try arguments.members(1))
            return own == nil
                ? arguments.second : other == nil ? arguments.first : arguments.first.merged(with: arguments.second)
        },
        .plain(
            .init("number", "x", optional: ["fallback"]),
            "The number that a string spells; 1 or 0 for a bool. Blank text gives null, and other text the fallback or an error.",
            #"[number(" 0.50 "), number("N/A", 0)]"#, "0.50 0"
        ) { arguments in
            try arguments.forEachScalar(required: 1) { $0.count > 1 ? (try? number($0)) ?? $0.second : try number($0) }
        },
        .plain(
            .init("amount", "x", optional: ["mark", "fallback"]),
            #"The value of an amount as people write it, without its currency. The decimal mark is `"."`, `","`, or null to go by the text. Text that is no amount gives the fallback or an error."#,
            #"[amount("($1,234.50)"), amount("1.234", ","), amount("soon", null, 0)]"#, "-1234.50 1234 0"
        ) { try $0.forEachScalar(required: 1, amount) },
        .plain(
            .init("string", "x"), "A value as text; lists and objects as JSON.", "string(1.50)", #""1.50""#,
            shortcut: { StringNode(of: $0[0], general: $1) },
            body: { $0.first.isNull ? .null : .string($0.first.writtenText) }),
        .special(
            .init("if", "condition", "a", "b", traits: .choosesArgument),
            "`a` if the condition is true, else `b`. Only that one is worked out.",
            #"users first get if(age > 30, "older", "younger")"#, #""older""#
        ) { call in
            let (condition, whenTrue, whenFalse) = (
                try call.compiler.node(call.arguments[0], in: call.scope, for: .truth), try call.node(1),
                try call.node(2)
            )
            return ClosureNode { row in try condition.test(row) ? whenTrue.evaluate(row) : whenFalse.evaluate(row) }
        },
        position,
        key,
        file,
        path,
        line,
        .plain(
            .init("tree", "leaves"), "The inverse of `leaves`. Elements that no path names are null.",
            #"tree([{path: "a.b[0]", value: 1}])"#, #"{"a":{"b":[1]}}"#
        ) { try TreeAssembly.value(of: $0.first.asList) },
        .plain(.init("uuid", traits: .isVolatile), "A new random UUID, in lower case.", "length(uuid())", "36") { _ in
            Value(randomUUID())
        },
        .special(
            .init("env", "name", traits: [.readsEnvironment, .staysOnOneThread]), "An environment variable, or null.",
            #"env("NO_SUCH_VARIABLE") ?? "none""#, #""none""#
        ) {
            call in
            try call.applying { try Environment.value(of: $0.text(0).string).map { Value($0) } ?? .null }.node
        },
    ]

    static let type: FunctionDeclaration = .special(
        .init("type", "x"), "One of `null`, `bool`, `number`, `string`, `list` and `object`.", "type([])", #""list""#
    ) { call in
        let node = try call.compiler.node(call.arguments[0], in: call.scope, for: .typeTest)
        return ClosureNode { Value(try node.evaluate($0).kind.rawValue) }
    }

    static let position: FunctionDeclaration = .special(
        .init("position", traits: .readsPosition), "The document's position in this stage's input, from 0.",
        "topics sort name desc get [position(), id]", "[0,3] [1,2] [2,1]"
    ) { call in
        guard let counter = call.scope.counter else {
            throw Diagnostic("`position()` works only in a stage", at: call.span)
        }
        return ClosureNode { _ in .integer(counter.position) }
    }

    static let key: FunctionDeclaration = .special(
        .init("key", traits: [.readsDocument, .staysOnOneThread, .givesKey]),
        "The document's key, which in a keyed collection and after `.*` is its member's name.", "topics get key()",
        "1 2 3"
    ) { call in
        let (origin, catalog) = (call.scope.document, call.compiler.catalog)
        var known: (key: LookupKey?, isNameOnly: Bool)?
        return ClosureNode(at: call.span) { row in
            if let name = row.context?.memberName { return .string(name) }
            if known == nil {
                let home = try origin?.provenance.home()
                let key = try home.flatMap(catalog.key)
                known = (key, key == .memberName && home?.address.keying == .always && origin?.path.isEmpty == true)
            }
            if let value = known?.key?.value(of: row) { return value }
            if known?.isNameOnly == true || (origin == nil && row.value["id"] == nil && row.value["_id"] == nil) {
                throw Diagnostic.lostName
            }
            return row.value["id"] ?? row.value["_id"] ?? .null
        }
    }

    private static func compileHas(_ call: Call) throws -> Node {
        var scope = call.scope
        scope.expectsMissingFields = true
        let path = call.arguments[0]
        if case .path(let root, let steps) = path.kind, let first = steps.firstIndex(where: \.isWildcard),
            case let pattern = PathPattern(steps[first...].compactMap(\.patternStep)),
            pattern.steps.count == steps.count - first
        {
            let start = try call.compiler.node(root.appending(Array(steps[..<first])), in: scope)
            return ClosureNode { .bool(try pattern.reachesAnything(in: start.evaluate($0))) }
        }
        guard case .path(let root, let steps) = path.kind, let last = steps.last, let name = last.fieldName,
            !call.compiler.isComputed(name, in: scope)
        else {
            let node = try call.compiler.compilePath(path, in: scope).node
            return ClosureNode { row in .bool(try (node as? PathNode)?.find(row) != nil) }
        }
        // A field of a list is a list even where no element has it, so the last step is taken here.
        let parent = try call.compiler.node(
            steps.count == 1
                ? root : Expression(.path(root, steps.dropLast()), root.span.through(steps[steps.count - 2].span)),
            in: scope)
        let (field, slot) = (Bytes(name), root.isThis && steps.count == 1 ? scope.slots?.slot(for: name) : nil)
        return ClosureNode { row in
            if let slot, let slots = row.slots { return .bool(slots.token(slot) != nil) }
            return .bool(try parent.evaluate(row).containsLeaf(at: []) { $0.member(field) != nil })
        }
    }

    private static func amount(_ arguments: Arguments) throws -> Value {
        guard arguments.second.isNull || [".", ","].contains(arguments.second.string) else {
            throw arguments.unfit(1, needs: #"the decimal mark "." or ",""#)
        }
        let given = arguments.second.text?[0]
        if given == nil, arguments.first.numeral != nil, arguments.first.kind == .number || arguments.first.isAmount {
            return try number(arguments)
        }
        let text = try arguments.text(0).trimmed
        guard !text.isEmpty else { return .null }
        guard let amount = Amount(text), given.map(amount.allows) != false else {
            guard arguments.count < 3 else { return arguments.third }
            throw arguments.unfit(0, needs: "an amount" + (given == nil ? "" : " with that decimal mark"))
        }
        guard let mark = given ?? amount.decimalMark else {
            throw arguments.unfit(0, needs: "to be told the decimal mark", hint: arguments.first.conversionHint)
        }
        return .number(amount.number(decimalMark: mark))
    }

    private static func number(_ arguments: Arguments) throws -> Value {
        if case let value = arguments.first.typed?.meaning ?? arguments.first.unwrapped, value.kind == .number {
            return value
        }
        if arguments.first.kind == .bool { return .integer(arguments.first.isTrue ? 1 : 0) }
        let text = try arguments.text(0)
        if text.first?.isDigit == true, text.first != .digitZero, text.last?.isDigit == true, Numeral(text) != nil {
            return .number(text)
        }
        var digits = Array(text.string.trimmed.utf8)[...]
        guard !digits.isEmpty else { return .null }
        let sign = digits.first == .minus ? "-" : ""
        if digits.first == .minus || digits.first == .plus { digits.removeFirst() }
        while digits.first == .digitZero, digits.dropFirst().first?.isDigit == true { digits.removeFirst() }
        let spelling = Bytes(sign + (digits.first == .dot ? "0" : "") + String(decoding: digits, as: UTF8.self))
        guard digits.first != .minus, Numeral(spelling) != nil else {
            throw arguments.unfit(
                0, needs: "text that spells a number",
                hint: arguments.first.conversionHint ?? "for null in its place, give a fallback: number(x, null)")
        }
        return .number(spelling)
    }
}
