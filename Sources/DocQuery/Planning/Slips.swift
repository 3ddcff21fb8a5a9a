/// Constants that stand where a field or a test was most likely meant, as habits from SQL and English put them.
extension Compiler {
    func noteSlips(in stage: Stage, scope: Scope) {
        guard role == .main else { return }
        var keys: [Expression] = []
        switch stage.kind {
        case .sort(let terms): keys = terms.map(\.expression)
        case .group(let items), .aggregate(_, _, let items), .select(let items):
            keys = items.filter { $0.name == $0.expression.span.text }.map(\.expression)
        case .distinct(let key, _), .duplicates(let key): keys = [key]
        case .filter(let condition):
            keys = [condition]
            noteSlips(inTest: condition, scope: scope)
        default: break
        }
        for key in keys { noteQuotedName(key, scope: scope) }
        if case .sort = stage.kind, let number = keys.first(where: { $0.literal?.kind == .number }) {
            try? plainDoubt(at: stage.span)?.raise(onWorker: false) {
                Diagnostic(
                    "this number is the same for every document, so it sorts nothing", at: number.span,
                    hint: "name the field")
            }
        }
    }

    private func noteSlips(inTest test: Expression, scope: Scope) {
        switch test.kind {
        case .comparison(_, let left, let right) where Dependencies(of: right).isEmpty:
            noteQuotedName(left, scope: scope)
        case .not(let operand):
            noteQuotedName(operand, scope: scope)
            noteSlips(inTest: operand, scope: scope)
        case .and(let operands), .or(let operands):
            for operand in operands {
                noteSlips(inTest: operand, scope: scope)
                guard operand.literal?.spelling != nil, Dependencies(of: test).contains(.document) else { continue }
                try? plainDoubt(at: operand.span)?.raise(onWorker: false) {
                    Diagnostic(
                        "this value is not compared with anything", at: operand.span,
                        hint: #"for one of several values, write city in ["Oslo", "Lima"]"#)
                }
            }
        default: break
        }
    }

    private func noteQuotedName(_ expression: Expression, scope: Scope) {
        guard let name = expression.literal?.text, let origin = scope.document else { return }
        try? context.site(at: expression.span) { QuotedNameDoubt(name, in: origin, at: expression.span) }.raise(
            onWorker: false)
    }
}

/// Stands if the first documents have a field that is called what the string says.
private final class QuotedNameDoubt: Doubt {
    private let name: Bytes
    private let origin: Origin
    private let span: SourceSpan

    init(_ name: Bytes, in origin: Origin, at span: SourceSpan) {
        self.name = name
        self.origin = origin
        self.span = span
    }

    override func diagnostic() throws -> Diagnostic? {
        guard try origin.firstValues.contains(where: { $0.member(name) != nil }) else { return nil }
        return Diagnostic(
            "this is a string, and not the field of that name", at: span,
            hint: "for the field, write \(Names.quoted(name.string))")
    }
}
