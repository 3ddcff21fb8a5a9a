/// Constants that stand where a field or a test was most likely meant, as habits from SQL and English put them.
extension Compiler {
    func noteSlips(in stage: Stage, scope: Scope) {
        guard role == .main else { return }
        var keys: [Expression] = []
        switch stage.kind {
        case .sort(let terms): keys = terms.map(\.expression)
        case .group(let items), .select(let items): keys = items.unnamed
        case .aggregate(_, let value, let items): keys = [value].compactMap { $0 } + items.unnamed
        case .distinct(let key, _), .duplicates(let key), .get(let key): keys = [key]
        case .filter(let condition):
            keys = [condition]
            noteSlips(inTest: condition, scope: scope)
        default: break
        }
        for key in keys { noteNames(in: key, scope: scope) }
        if case .sort = stage.kind, let number = keys.first(where: { $0.literal?.kind == .number }) {
            raiseAtOnce {
                Diagnostic(
                    "this number is the same for every document, so it sorts nothing", at: number.span,
                    hint: "name the field")
            }
        }
    }

    private func noteSlips(inTest test: Expression, scope: Scope) {
        switch test.kind {
        case .comparison(_, let left, let right) where Dependencies(of: right).isEmpty:
            noteNames(in: test.isConstant ? test : left, scope: scope)
        case .not(let operand):
            noteNames(in: operand, scope: scope)
            noteSlips(inTest: operand, scope: scope)
        case .and(let operands), .or(let operands):
            for operand in operands {
                noteSlips(inTest: operand, scope: scope)
                guard operand.literal?.spelling != nil, Dependencies(of: test).contains(.document) else { continue }
                raiseAtOnce { Self.uncompared(operand) }
            }
        default: break
        }
    }

    private static func uncompared(_ value: Expression) -> Diagnostic {
        Diagnostic(
            "this value is not compared with anything", at: value.span,
            hint: #"for one of several values, write city in ["Oslo", "Lima"]"#)
    }

    /// Other languages join text with `||`, or give a default with it.
    func noteLiterals(amongAlternatives operands: [Expression]) {
        guard let value = operands.dropFirst().first(where: \.isWrittenValue),
            value.literal?.kind == .string || !operands.allSatisfy(\.isConstant)
        else { return }
        raiseAtOnce {
            if case .comparison = operands[0].kind { return Self.uncompared(value) }
            return Diagnostic(
                "`or` and `||` give true or false, and never this value", at: value.span,
                hint: #"for a default write a ?? b, and to join text write "\(a) \(b)""#)
        }
    }

    private func noteNames(in expression: Expression, scope: Scope) {
        guard expression.isConstant, let origin = scope.document else { return }
        expression.forEachDescendant { constant in
            guard let value = constant.literal, value.spelling != nil else { return }
            try? doubt(at: constant.span) { ConstantNameDoubt(value, in: origin, at: constant.span) }?.raise(
                onWorker: false)
        }
    }

    /// For `count` without `by`: an object is one value, however much it holds.
    func objectWatch(at span: SourceSpan, of source: Expression, in scope: Scope) -> ((Value) throws -> Void)? {
        guard role == .main, let doubt = plainDoubt(at: span, about: .countedObject) else { return nil }
        return { [origin = scope.document] value in
            guard !doubt.isRaised, let members = value.unwrapped.members, value["id"] == nil, value["_id"] == nil,
                try origin?.path.isEmpty == false || origin?.provenance.home()?.table.isSingle != false
            else { return }
            let name = source.span.shownText.clipped(to: 40)
            let lists = members.filter(\.value.isList).map { "\(name).\(Names.quoted($0.name.string)) count" }
            let isMap =
                members.allSatisfy { $0.value.kind == members[0].value.kind }
                && (members.count > 1 || members.first?.value.isObject == true)
            guard isMap || !lists.isEmpty else { return }
            let hints = [
                lists.isEmpty ? nil : "for a list in it, write \(lists.listed("or", limit: 3))",
                isMap ? "for its members, write count(keys(\(name))), or load it with `keyed`" : nil,
            ]
            try doubt.raise(onWorker: false) {
                Diagnostic(
                    "this is one object, so it counts as 1", at: span,
                    hint: hints.compactMap { $0 }.joined(separator: "; "))
            }
        }
    }
}

extension [NamedExpression] {
    fileprivate var unnamed: [Expression] { filter { $0.name == $0.expression.span.text }.map(\.expression) }
}

extension Expression {
    /// Whether it is worked out from literals alone.
    fileprivate var isConstant: Bool {
        !containsDescendant { part in
            switch part.kind {
            case .literal, .arithmetic, .negate, .comparison, .not, .coalesce: false
            case .call(_, let arguments): arguments.count != 1
            default: true
            }
        }
    }

    /// Text, a number, a list or an object, as it is written.
    fileprivate var isWrittenValue: Bool {
        switch kind {
        case .literal(let value): !value.isNull && value.kind != .bool
        case .interpolation, .list, .object: true
        default: false
        }
    }
}

/// Stands if the first documents have a field that is called what the constant says.
private final class ConstantNameDoubt: Doubt {
    private let constant: Value
    private let origin: Origin
    private let span: SourceSpan

    init(_ constant: Value, in origin: Origin, at span: SourceSpan) {
        self.constant = constant
        self.origin = origin
        self.span = span
    }

    override func diagnostic() throws -> Diagnostic? {
        guard let name = constant.spelling, try origin.firstValues.contains(where: { $0.member(name) != nil }) else {
            return nil
        }
        return Diagnostic(
            "this is a \(constant.kind.rawValue), and not the field of that name", at: span,
            hint: "for the field, write \(Names.quoted(name.string))")
    }
}
