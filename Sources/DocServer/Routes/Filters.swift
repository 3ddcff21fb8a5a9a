import DocCore
import DocEngine
import DocPlan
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

    let collection: Dataset
    let dialect: ServerOptions.Dialect
    let inquiry: Inquiry

    func tests(for request: Request) throws -> [Expression] {
        var values = Dictionary(grouping: request.parameters, by: \.name)
        var tests = try request.parameters.compactMap { name, _ -> Expression? in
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

    /// Such as `author.name` or `tags[0]`. The names leave the positions out.
    static func field(_ written: String) -> (expression: Expression, names: [String]) {
        var (expression, names): (Expression, [String]) = (.field([]), [])
        for part in written.substituting("]", with: "").parts(separatedBy: ".").prefix(100) {
            for (index, step) in part.parts(separatedBy: "[").prefix(10).enumerated() {
                if index > 0, let position = Int(step) {
                    expression = expression.element(position)
                } else {
                    expression = names.isEmpty ? .field([step]) : expression.member(step)
                    names.append(step)
                }
            }
        }
        return (expression, names)
    }

    /// Nil for a parameter that is to be ignored.
    private func test(named name: String, _ texts: [String]) throws -> Expression? {
        for kind in Operator.allCases where name.hasSuffix("_" + kind.rawValue) || name.hasSuffix(":" + kind.rawValue) {
            let base = String(name.dropLast(kind.rawValue.count + 1))
            // `logged_in` may be a field's own name.
            guard try inquiry.hasField(Self.field(base).names, in: collection) else { continue }
            let items = kind == .in ? texts.flatMap { $0.parts(separatedBy: ",") }.map(\.trimmed) : texts
            let values = items.flatMap { [.eq, .ne, .in].contains(kind) ? Self.meanings(of: $0) : [Value($0)] }
            return try Self.test(kind, of: { Self.field(base).expression }, values)
        }
        if try inquiry.hasField(Self.field(name).names, in: collection) {
            return try Self.test(.eq, of: { Self.field(name).expression }, texts.flatMap(Self.meanings))
        }
        if case (let base, let word?) = name.splitAtFirst(":"), Operator(rawValue: word) == nil,
            try inquiry.hasField(Self.field(base).names, in: collection)
        {
            throw Self.unknownOperator(word)
        }
        return dialect == .one ? .any([]) : nil
    }

    private static func unknownOperator(_ word: String) -> Refusal {
        Refusal(
            400, "there is no operator \(Value(word).brief)",
            hint: "there are " + Operator.allCases.map(\.rawValue).joined(separator: ", "))
    }

    /// A string is equal to the number that it spells anyway.
    private static func meanings(of text: String) -> [Value] {
        [Value(text)] + (["true": [.bool(true)], "false": [.bool(false)], "null": [.null]][text] ?? [])
    }

    /// The values are alternatives. `field` gives a new expression each time, as the engine tells sites apart by those.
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
        case .eq, .in: return try values.count == 1 ? any(.equal) : field().compared(.in, to: .list(values))
        case .ne: return field().compared(.notIn, to: .list(values + [.null]))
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
                if value.isObject { return try test(where: value, under: path + [name], depth: depth + 1) }
                guard !path.isEmpty else { return try Self.test(.eq, of: { .field([name]) }, [value]) }
                if let kind = Operator(rawValue: name) {
                    return try Self.test(kind, of: { .field(path) }, kind == .in ? value.elements ?? [value] : [value])
                }
                guard try inquiry.hasField(path + [name], in: collection) else { throw Self.unknownOperator(name) }
                return try Self.test(.eq, of: { .field(path + [name]) }, [value])
            })
    }
}
