import DocBase
import DocCore
import DocPlan
import DocSyntax

/// Slips that it takes the data to see, such as a field's name in quotes.
extension Linter {
    func noteNames(in stage: Stage, scope: Scope) {
        guard role == .main else { return }
        var keys: [Expression] = []
        switch stage.traits.output {
        case .object(let items, _), .groups(let items):
            let named = items.filter { $0.name != $0.expression.span.text }
            keys = stage.traits.perDocument.filter { key in !named.contains { $0.expression === key } }
        case .same, .value: keys = stage.traits.perDocument
        case .extended: if case .window(_, let grouping) = stage.kind { keys = grouping.map(\.expression) }
        case .without, .copies, .elements, .targets, .related, .report, .file, .changes: break
        }
        if case .filter(let condition) = stage.kind { noteNames(inTest: condition, scope: scope) }
        for key in keys { noteNames(in: key, scope: scope) }
    }

    /// For a condition that has no fields which must be equal, and so pairs nearly everything if it is a slip.
    func noteSlips(inJoinCondition test: Expression, name: String, own: Origin?, other: Origin?) throws {
        let quoted = Names.quoted(name)
        if let field = test.conjuncts.first(where: { $0.fieldNames?.first.map { $0 != name } == true }) {
            raiseAtOnce {
                Diagnostic(
                    "beside `and`, this field is only tested for truth", at: field.span,
                    hint:
                        "for equal fields, part them by commas: on \(test.conjuncts.map(\.span.shownText).joined(separator: ", "))"
                )
            }
        } else if test.literal?.kind != .bool, let read = Dependencies.fields(readBy: test), !read.contains(name) {
            var diagnostic = Diagnostic(
                "this condition does not look at `\(name)`, so a document gets every match or none", at: test.span,
                hint: "the other side's fields start with its name: on FIELD == \(quoted).FIELD")
            guard !read.isEmpty else { return raiseAtOnce(about: .constantName) { diagnostic } }
            if let meant = try Self.condition(meantBy: test, name: name, own: own, other: other) {
                diagnostic.hints = ["the other side's fields start with its name: on \(meant)"]
            }
            throw diagnostic
        }
    }

    /// The condition with the other side's name before the fields that only it has, or else before the right one.
    private static func condition(meantBy test: Expression, name: String, own: Origin?, other: Origin?) throws
        -> String?
    {
        let (ours, theirs) = (try own?.firstValues ?? [], try other?.firstValues ?? [])
        func has(_ side: Expression, _ values: [Value]) -> Bool {
            side.fieldNames?.first.map { field in values.contains { $0[field] != nil } } == true
        }
        let parts = test.conjuncts.map { part -> String in
            guard case .comparison(let comparison, let left, let right) = part.kind else { return part.span.shownText }
            let isRight = has(right, theirs) && (has(left, ours) || !has(left, theirs))
            let isLeft = !isRight && has(left, theirs) && (right.fieldNames != nil || !has(left, ours))
            let prefix = Names.quoted(name) + "."
            return
                "\(isLeft ? prefix : "")\(left.span.shownText) \(comparison.rawValue) \(isRight ? prefix : "")\(right.span.shownText)"
        }
        return parts.contains { $0.includes(Names.quoted(name) + ".") } ? parts.joined(separator: " and ") : nil
    }

    private func noteNames(inTest test: Expression, scope: Scope) {
        switch test.kind {
        case .comparison(_, let left, let right) where Dependencies(of: right).isEmpty:
            noteNames(in: test.isConstant ? test : left, scope: scope)
        case .not(let operand):
            noteNames(in: operand, scope: scope)
            noteNames(inTest: operand, scope: scope)
        case .and(let operands), .or(let operands): for operand in operands { noteNames(inTest: operand, scope: scope) }
        default: break
        }
    }

    func noteNames(in expression: Expression, scope: Scope) {
        guard role == .main, expression.isConstant, let origin = scope.document else { return }
        expression.forEachDescendant { constant in
            guard let value = constant.literal, let text = value.spelling?.string else { return }
            inquire(at: constant.span, about: .constantName) {
                try origin.firstValues.lazy.compactMap {
                    $0.fieldPath(writtenAs: text, inAnyCase: self.context.deletes)
                }.first.map {
                    Diagnostic(
                        "this is a \(value.kind.rawValue), and not the field of that name", at: constant.span,
                        hint: "for the field, write \(Names.path($0))")
                }
            }
        }
    }

    /// For `count` without `by`: an object is one value, however much it holds.
    func objectWatch(at span: ScriptSpan, in scope: Scope) -> ((Value) throws -> Void)? {
        guard role == .main, let input = scope.input, let doubt = doubt(at: span, about: .countedObject) else {
            return nil
        }
        return { [origin = scope.document] value in
            guard !doubt.isRaised, let members = value.unwrapped.members, value["id"] == nil, value["_id"] == nil,
                try origin?.path.isEmpty == false || origin?.provenance.home()?.table.isSingle != false
            else { return }
            let text = input.span.shownText.clipped(to: 60)
            let name = input.stages.isEmpty ? text : "(\(text))"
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

extension Value {
    /// The path of its field that a text spells, as one name or as several with dots between them.
    fileprivate func fieldPath(writtenAs text: String, inAnyCase: Bool) -> [String]? {
        if self[text] != nil { return [text] }
        if case let path = text.parts(separatedBy: "."), value(at: path.map { Bytes($0) }) != nil { return path }
        return inAnyCase ? members?.first { $0.name.folded == Bytes(text).folded }.map { [$0.name.string] } : nil
    }
}
