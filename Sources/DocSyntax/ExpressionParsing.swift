import DocBase
import DocCore

extension Parser {
    private static let operatorWords: [String] = [
        "and", "or", "not", "in", "contains", "startswith", "endswith", "matches",
    ]

    static func isOperatorWord(_ word: String) -> Bool {
        operatorWords.contains(word)
    }

    /// An expression that is worked out for each document.
    func parseDocumentExpression() throws -> Expression {
        try reading(fields: true, parseExpression)
    }

    /// An expression that is worked out once.
    func parseOuterExpression() throws -> Expression {
        try reading(fields: false, parseExpression)
    }

    func parseExpression() throws -> Expression {
        try parseChain(["or", "||"], Expression.Kind.or) {
            try parseChain(["and", "&&"], Expression.Kind.and, parseNegation)
        }
    }

    /// Operands in a row make one node, so that a long row does not make a deep tree.
    private func parseChain(
        _ spellings: [String], _ combine: ([Expression]) -> Expression.Kind, _ parseOperand: () throws -> Expression
    ) rethrows -> Expression {
        let first = try parseOperand()
        var operands = [first]
        while let spelling = current.spelling, spellings.contains(spelling) {
            advanceOverKeyword(continuing: true)
            operands.append(try parseOperand())
        }
        offer(.keyword(spellings[0]))
        return operands.count == 1 ? first : Expression(combine(operands), first.span.through(previousSpan))
    }

    private func parseNegation() throws -> Expression {
        let start = currentSpan
        guard take("not", continuing: true) || take("!", continuing: true) else { return try parseComparison() }
        return Expression(.not(try nested(parseNegation)), start.through(previousSpan))
    }

    private func parseComparison() throws -> Expression {
        let left = try parseCoalescing()
        if let spelled = try parseSQLComparison(of: left) { return spelled }
        guard let comparison = takeComparison() else { return left }
        if comparison == .in || comparison == .notIn {
            offerInList(.value(comparedWith: left))
        } else {
            offer(.value(comparedWith: left))
        }
        let takesList = (comparison == .in || comparison == .notIn) && current.symbol == "("
        listStart = takesList ? current.range.lowerBound : listStart
        var right = try current.word == "not" || current.symbol == "!" ? parseNegation() : parseCoalescing()
        if takesList, let value = right.literal, !value.isList, !value.isObject {
            right = Expression(.literal(.list([value])), right.span)
        }
        guard notes != nil || takeComparison() == nil else {
            throw Diagnostic.syntax(
                "comparisons do not chain", at: previousSpan, hint: "join them with `and`: 1 < n and n < 5")
        }
        return Expression(.comparison(comparison, left, right), left.span.through(previousSpan))
    }

    /// `is [not] null` and `[not] between A and B`; nil if neither comes next.
    private func parseSQLComparison(of left: Expression) throws -> Expression? {
        if current.word == "is", following.word == "null" || following.word == "not" {
            advance()
            let comparison: Comparison = take("not") ? .notEqual : .equal
            try expect("null")
            return Expression(
                .comparison(comparison, left, Expression(.literal(.null), previousSpan)),
                left.span.through(previousSpan))
        }
        let isNegated = current.word == "not" && following.word == "between"
        if isNegated { advance() }
        guard current.word == "between" else { return nil }
        advanceOverKeyword(continuing: true)
        let low = try parseCoalescing()
        try expect("and", continuing: true)
        let (high, span) = (try parseCoalescing(), left.span.through(previousSpan))
        let tests = [
            Expression(.comparison(isNegated ? .less : .greaterOrEqual, left, low), left.span.through(low.span)),
            Expression(.comparison(isNegated ? .greater : .lessOrEqual, left, high), low.span.through(high.span)),
        ]
        return Expression(isNegated ? .or(tests) : .and(tests), span)
    }

    private func takeComparison() -> Comparison? {
        offer(.comparison)
        guard let spelling = current.spelling else { return nil }
        if spelling == "not", following.word == "in" { advanceOverKeyword(continuing: true) }
        let comparison =
            spelling == "="
            ? .equal : spelling == "not" && current.word == "in" ? .notIn : Comparison(rawValue: spelling)
        if comparison != nil { advanceOverKeyword(continuing: true) }
        return comparison
    }

    private func parseCoalescing() throws -> Expression {
        try parseChain(["??"], Expression.Kind.coalesce) {
            try parseArithmetic([.add, .subtract]) {
                try parseArithmetic([.multiply, .divide, .remainder], parseUnary)
            }
        }
    }

    private func parseArithmetic(_ operations: [Arithmetic], _ parseOperand: () throws -> Expression) rethrows
        -> Expression
    {
        let first = try parseOperand()
        var rest: [(operation: Arithmetic, operand: Expression)] = []
        while let operation = current.symbol.flatMap(Arithmetic.init), operations.contains(operation) {
            advanceOverKeyword(continuing: true)
            rest.append((operation, try parseOperand()))
        }
        return rest.isEmpty ? first : Expression(.arithmetic(first, rest), first.span.through(previousSpan))
    }

    private func parseUnary() throws -> Expression {
        let start = currentSpan
        guard take("-", continuing: true) else { return try parsePostfix() }
        let operand = try nested(parseUnary)
        if case .number(let digits) = operand.literal, digits[0] != .minus {
            return Expression(.literal(.number(Bytes("-" + digits.string))), start.through(previousSpan))
        }
        return Expression(.negate(operand), start.through(previousSpan))
    }

    func parsePostfix() throws -> Expression {
        let startsDeep = namesAreFields && current.symbol == "." && following.symbol == "." && !following.followsSpace
        let root = startsDeep ? Expression(.this, currentSpan) : try parsePrimary()
        var steps: [PathStep] = []
        while true {
            guard steps.count <= Limits.dataNesting else {
                throw failure("the path has more than \(Limits.dataNesting.grouped) steps")
            }
            let start = currentSpan
            if current.symbol == ".", following.symbol == "." || following.symbol == "*", !following.followsSpace {
                advance()
                let isDeep = current.symbol == "."
                advance()
                if isDeep { offer(.descendant(of: root.appending(steps))) }
                steps.append(
                    PathStep(
                        kind: isDeep ? .descendants(try parseMemberName("a field's name")) : .values,
                        span: start.through(previousSpan)))
            } else if take(".") {
                offer(.member(of: root.appending(steps)))
                steps.append(PathStep(kind: .field(try parseMemberName("a field's name")), span: previousSpan))
            } else if current.symbol == "[", !current.followsSpace {
                steps.append(PathStep(kind: try bracketed(until: "]", parseIndex), span: start.through(previousSpan)))
            } else if take("->", continuing: true) {
                steps.append(PathStep(kind: .arrow, span: start))
                offer(.member(of: root.appending(steps)))
                if current.symbol == "{" {
                    let object = try within(.elements(root.appending(steps))) { try reading(fields: true, parseObject) }
                    steps.append(PathStep(kind: .projection(object), span: object.span))
                } else if !take("this") {
                    steps.append(
                        PathStep(
                            kind: .field(try parseMemberName("a field, `this` or `{` after `->`")), span: previousSpan))
                }
            } else {
                return steps.isEmpty ? root : Expression(root.appending(steps).kind, root.span.through(previousSpan))
            }
        }
    }

    private func parseIndex() throws -> PathStep.Kind {
        let index = current.symbol == ":" ? nil : try parseExpression()
        if let index, current.symbol != ":" { return index.literal?.string.map { .field($0) } ?? .index(index) }
        advance()
        return .slice(from: index, to: current.symbol == "]" ? nil : try parseExpression())
    }

    /// A pipeline; or directly after `in`, a list.
    private func parseParenthesized() throws -> Expression.Kind {
        let mayBeList = listStart == current.range.lowerBound
        return try bracketed(until: ")") {
            let pipeline = try parsePipeline(allowsEffect: false)
            guard mayBeList, pipeline.stages.isEmpty, take(",") else { return pipeline.expression.kind }
            return Self.list(of: try [pipeline.source] + parseCommaSeparated(parseExpression))
        }
    }

    private static func list(of elements: [Expression]) -> Expression.Kind {
        let literals = elements.compactMap(\.literal)
        return literals.count == elements.count ? .literal(.list(literals)) : .list(elements)
    }

    /// A name after a dot, where keywords and names that start with `$` are fine.
    func parseMemberName(_ what: String) throws -> String {
        if case .variable(let name) = current.kind {
            advance()
            return "$" + name
        }
        if case .number(let digits) = current.kind {
            let name = digits.string.parts(separatedBy: ".")[0]
            throw expected(what, hint: "write .`\(name)` for a member of that name, or [\(name)] for a list's element")
        }
        return try expectName(what)
    }

    private func parsePrimary() throws -> Expression {
        let start = currentSpan
        let kind: Expression.Kind
        offer(namesAreFields ? .field : .collection)
        offer(.function)
        if !namesAreFields, definition == nil, let name = takeFileName() {
            return Expression(.collection(name), start.through(previousSpan))
        }
        switch current.kind {
        case .number(let digits): kind = .literal(.number(digits))
        case .string(let parts): kind = try parseString(parts)
        case .variable(let name): kind = .variable(name)
        case .word("true"): kind = .literal(.bool(true))
        case .word("false"): kind = .literal(.bool(false))
        case .word("null"): kind = .literal(.null)
        case .word("this") where namesAreFields: kind = .this
        case .word("this"): throw failure("`this` has no document here", hint: "it is for the expressions of a stage")
        case .word("not"): throw expected("a value", hint: "put `not …` in parentheses")
        case .word(let name) where following.symbol == "(" && !following.followsSpace: return try parseCall(name)
        case .word(let name) where definition?.parameters.contains(name) == true:
            kind = .parameter(definition?.parameters.firstIndex(of: name) ?? 0)
        case .word(let name):
            kind =
                Listing(rawValue: name).flatMap {
                    namesAreFields || $0 == .indexes ? nil : .listing($0, isKeyword: false)
                } ?? bareName(name)
        case .quotedName(let name): kind = bareName(name)
        case .symbol("^"): kind = .outer
        case .symbol("@"):
            advance()
            offer(.collection)
            return Expression(
                .collection(try takeFileName() ?? expectName("a collection's name")), start.through(previousSpan))
        case .symbol("("): return Expression(try parseParenthesized(), start.through(previousSpan))
        case .symbol("["): return try parseList()
        case .symbol("{"): return try parseObject()
        default: throw expected("a value")
        }
        advance()
        return Expression(kind, start)
    }

    private func bareName(_ name: String) -> Expression.Kind {
        namesAreFields ? Expression.path([name], at: currentSpan).kind : .collection(name)
    }

    private func parseString(_ parts: [Token.StringPart]) throws -> Expression.Kind {
        if let text = current.plainString { return .literal(.string(text)) }
        let span = currentSpan
        return .interpolation(
            try parts.map { part in
                switch part {
                case .text(let text): Expression(.literal(.string(text)), span)
                case .code(let tokens): try interpolating(tokens) { try parsePipeline(allowsEffect: false).expression }
                }
            })
    }

    /// Items between brackets, with an optional comma after the last.
    func parseItems<Item>(until closer: String, _ parseItem: (_ earlier: [Item]) throws -> Item) throws
        -> [Item]
    {
        try bracketed(until: closer) {
            var items: [Item] = []
            while current.symbol != closer {
                items.append(try parseItem(items))
                guard take(",") else { break }
            }
            return items
        }
    }

    private func parseList() throws -> Expression {
        let start = currentSpan
        let elements = try parseItems(until: "]") { _ in try parseExpression() }
        return Expression(Self.list(of: elements), start.through(previousSpan))
    }

    private func parseObject() throws -> Expression {
        let start = currentSpan
        let members = try parseItems(until: "}") { _ in try parseMember() }
        let literals = members.compactMap { member in
            member.name.literal?.text.flatMap { name in member.value.literal.map { (name: name, value: $0) } }
        }
        let kind: Expression.Kind =
            literals.count == members.count ? .literal(.object(Members(literals))) : .object(members)
        return Expression(kind, start.through(previousSpan))
    }

    private func parseMember() throws -> (name: Expression, value: Expression) {
        let start = currentSpan
        func named(_ name: String) -> Expression { Expression(.literal(Value(name)), start) }
        if case .string = current.kind, following.symbol == ":" {
            let name = try parsePrimary()
            advance()
            return (name, try parseExpression())
        }
        if following.symbol == ":" {
            let name = try parseMemberName("a member's name")
            advance()
            return (named(name), try parseExpression())
        }
        let value = try parsePostfix()
        let parameter = if case .parameter = value.kind { value.span.text } else { String?.none }
        guard let name = value.naturalName ?? parameter else { throw expected("`:`") }
        return (named(name), value)
    }

    /// `C`, `C.field` or `C.a.b`.
    func parseFieldName(requiresPath: Bool) throws -> FieldName {
        let start = currentSpan
        _ = take("@")
        offer(.collection)
        let collection = try takeFileName() ?? expectName("a collection's name")
        var path: [String] = []
        while take(".") {
            offer(
                .member(
                    of: Expression(.collection(collection), start).appending(
                        path.map { PathStep(kind: .field($0), span: start) })))
            path.append(try parseMemberName("a field's name"))
        }
        guard !requiresPath || !path.isEmpty else {
            throw expected("`.` and a field", hint: "name both, as in posts.userId")
        }
        return FieldName(collection: collection, path: path, span: start.through(previousSpan))
    }
}

extension Expression {
    package var pathSteps: [PathStep]? {
        if case .path(_, let steps) = kind { steps } else { nil }
    }

    /// The name that a path or variable gives its value in a new object.
    package var naturalName: String? {
        switch kind {
        case .variable(let name), .collection(let name): name
        default: pathSteps?.last?.fieldName
        }
    }
}
