import DocCore
import DocEngine
import DocSource
import DocSyntax

/// Makes tests of documents from a request's parameters.
struct Filters {
    private enum Operator: String, CaseIterable {
        case eq, ne, lt, lte, gt, gte, `in`, contains, startsWith, endsWith, like
    }

    /// `callback` and `_` are what jQuery adds.
    private static let reserved: Set<String> = [
        "q", "_where", "_sort", "_order", "_start", "_end", "_limit", "_page", "_per_page", "_embed", "_expand",
        "_delay",
        "callback", "_",
    ]

    private static let literals: [String: Value] = [
        "true": .bool(true), "1": .bool(true), "false": .bool(false), "0": .bool(false), "null": .null,
    ]

    let collection: Dataset
    let dialect: ServerOptions.Dialect
    let snapshot: ReadSnapshot

    func tests(for request: Request) throws -> [Expression] {
        let parameters = try request.parameters.map { (name: try withoutNumbering($0.name), value: $0.value) }
        var values = Dictionary(grouping: parameters, by: \.name)
        var tests = try parameters.compactMap { name, _ -> Expression? in
            guard !Self.reserved.contains(name), let texts = values.removeValue(forKey: name)?.map(\.value) else {
                return nil
            }
            return try test(named: name, texts)
        }
        if let text = request["_where"] {
            tests.append(try test(where: Request.json(Bytes(text), name: "_where"), under: []))
        }
        return tests
    }

    /// Some clients number the repeats of a parameter, as in `id[0]=1&id[1]=2`. For a list, that is a position.
    private func withoutNumbering(_ name: String) throws -> String {
        guard case (let base, let rest?) = name.splitAtFirst("["), rest.hasSuffix("]"), Int(rest.dropLast()) != nil,
            try snapshot.example(at: field(base).names, in: collection)?.isList != true
        else { return name }
        return base
    }

    /// A way into a document.
    struct Field {
        fileprivate var steps: [(name: String, position: Int?)] = []

        /// Without the positions.
        var names: [String] { steps.filter { $0.position == nil }.map(\.name) }

        /// A new one each time, as the engine tells the places in a statement apart by those.
        var expression: Expression {
            steps.dropFirst().reduce(.field([steps[0].name])) { $1.position.map($0.element) ?? $0.member($1.name) }
        }
    }

    /// Such as `author.name`, `tags[0]` or `tags.0`.
    func field(_ written: String) throws -> Field {
        var field = Field()
        for name in written.substituting("]", with: "").substituting("[", with: ".").parts(separatedBy: ".").prefix(32)
        {
            let isPosition =
                try !field.steps.isEmpty && Int(name) != nil && !snapshot.hasField(field.names + [name], in: collection)
            field.steps.append((name, isPosition ? Int(name) : nil))
        }
        // A name in a CSV header may well have a dot or a bracket.
        guard field.steps.count > 1, try !snapshot.hasField(field.names, in: collection),
            try snapshot.hasField([written], in: collection)
        else { return field }
        return Field(steps: [(written, nil)])
    }

    /// Nil for a parameter that is to be ignored.
    private func test(named name: String, _ texts: [String]) throws -> Expression? {
        for kind in Operator.allCases where name.hasSuffix("_" + kind.rawValue) || name.hasSuffix(":" + kind.rawValue) {
            let base = try field(String(name.dropLast(kind.rawValue.count + 1)))
            // `check_in` may be a field's own name, even beside `check`.
            guard try snapshot.hasField(base.names, in: collection),
                try !snapshot.firstFieldNames(of: collection).contains(name)
            else { continue }
            let items = kind == .in ? texts.flatMap { $0.parts(separatedBy: ",") }.map(\.trimmed) : texts
            let values = items.flatMap { [.eq, .ne, .in].contains(kind) ? Self.meanings(of: $0) : [Value($0)] }
            return try Self.test(kind, of: { base.expression }, values)
        }
        if case let whole = try field(name), try snapshot.hasField(whole.names, in: collection) {
            return try Self.test(.eq, of: { whole.expression }, texts.flatMap(Self.meanings))
        }
        if case (let base, let word?) = name.splitAtFirst(":"), Operator(rawValue: word) == nil,
            try snapshot.hasField(field(base).names, in: collection)
        {
            throw Self.unknownOperator(word)
        }
        // `logged_in` is more likely a field than a test.
        let isTest = Operator.allCases.contains {
            name.hasSuffix(":" + $0.rawValue) || ($0 != .in && name.hasSuffix("_" + $0.rawValue))
        }
        return dialect == .one || isTest ? .any([]) : nil
    }

    private static func unknownOperator(_ word: String) -> Refusal {
        Refusal(
            400, "there is no operator \(Value(word).brief)",
            hint: "there are " + Operator.allCases.map(\.rawValue).joined(separator: ", "))
    }

    /// A string is equal to the number that it spells anyway.
    private static func meanings(of text: String) -> [Value] {
        [Value(text)] + (Self.literals[text].map { [$0] } ?? [])
    }

    /// The values are alternatives.
    private static func test(_ kind: Operator, of field: () -> Expression, _ values: [Value]) throws -> Expression {
        func any(_ comparison: Comparison, _ operand: (Value) throws -> Value = { $0 }) throws -> Expression {
            .any(try values.map { field().compared(comparison, to: try operand($0)) })
        }
        func pattern(_ text: String) throws -> Value {
            _ = try Regex(Bytes(text))
            return Value("(?i)" + text)
        }
        func escaped(_ value: Value) -> String { Regex.escaping(value.plainText.string) }
        switch kind {
        // `in` would take a list as a whole, and `==` looks at its elements. An id is no list.
        case .eq where field().fieldNames == ["id"], .in where field().fieldNames == ["id"]:
            return field().compared(.in, to: .list(values.filter { $0.kind != .bool }))
        case .eq, .in: return try any(.equal)
        case .ne: return .all((values + [.null]).map { field().compared(.notEqual, to: $0) })
        case .lt: return try any(.less)
        case .lte: return try any(.lessOrEqual)
        case .gt: return try any(.greater)
        case .gte: return try any(.greaterOrEqual)
        case .contains: return try any(.resembles) { .string($0.plainText) }
        case .startsWith: return try any(.matches) { try pattern("^" + escaped($0)) }
        case .endsWith: return try any(.matches) { try pattern(escaped($0) + "\\z") }
        case .like: return try any(.matches) { try pattern($0.plainText.string) }
        }
    }

    /// For such as `{"or": [{"views": {"gt": 100}}, {"author": {"name": {"eq": "Ada"}}}]}`.
    private func test(where condition: Value, under path: [String], depth: Int = 0) throws -> Expression {
        guard let members = condition.members, depth < 20 else {
            throw Refusal(400, "_where needs objects of conditions, at most 20 deep, and has \(condition.described)")
        }
        return .all(
            try members.map { member, value in
                let name = member.string
                if name == "or" || name == "and", let parts = value.elements {
                    let tests = try parts.map { try test(where: $0, under: path, depth: depth + 1) }
                    return name == "or" ? .any(tests) : .all(tests)
                }
                let inner =
                    try path
                    + (!name.includes(".") || snapshot.hasField(path + [name], in: collection)
                        ? [name] : name.parts(separatedBy: "."))
                if value.isObject { return try test(where: value, under: inner, depth: depth + 1) }
                guard !path.isEmpty else { return try Self.test(.eq, of: { .field(inner) }, [value]) }
                if let kind = Operator(rawValue: name) {
                    let items = value.elements ?? value.string?.parts(separatedBy: ",").map { Value($0.trimmed) }
                    return try Self.test(kind, of: { .field(path) }, kind == .in ? items ?? [value] : [value])
                }
                guard try snapshot.hasField(path + [name], in: collection) else { throw Self.unknownOperator(name) }
                return try Self.test(.eq, of: { .field(path + [name]) }, [value])
            })
    }
}
