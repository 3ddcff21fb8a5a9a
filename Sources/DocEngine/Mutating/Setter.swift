import DocBase
import DocCore
import DocSyntax

/// One assignment of an `update` or a `default`, compiled for one thread.
final class Setter {
    let target: Expression
    let edit: PathEdit
    private let operation: Assignment.Operation
    private let operand: Node
    private let origin: Origin?
    /// A database keeps a field's own type.
    private let isInDatabase: Bool
    /// A cell holds no list, so `+=` begins none there.
    private let isCell: Bool
    private let isWorker: Bool
    private let context: Context
    /// Filled once the statement has warned of a change of type.
    private let hasWarned: SharedCell<Bool>

    init(_ assignment: Assignment, fills: Bool, in scope: Scope, isInDatabase: Bool, compiler: Compiler) throws {
        (target, operation, self.isInDatabase) = (assignment.target, assignment.operation, isInDatabase)
        (origin, isWorker, context) = (scope.document, compiler.isWorker, compiler.context)
        isCell = try scope.stored?()?.hasCells == true
        hasWarned = compiler.state(.changeOfType, at: target.span, make: SharedCell.init)
        try Self.refuseComputedField(target, in: scope, catalog: compiler.catalog)
        edit = PathEdit(steps: try compiler.editSteps(target, in: scope), mode: fills ? .fill : .set, span: target.span)
        if operation != .set, let names = target.fieldNames {
            compiler.linter.note(
                .arithmetic, of: scope.document.map { names.reduce($0) { $0.appending($1) } }, at: target.span)
        }
        var own = scope
        own.missingFieldHint = assignment.hintForEachMatch
        if let hint = own.missingFieldHint, assignment.value.functionTraits.contains(.givesKey), !scope.holdsParts,
            try scope.stored?()?.table.isSingle == true
        {
            throw Diagnostic("the document has no key", at: assignment.value.span, hint: hint)
        }
        operand = try compiler.node(assignment.value, in: own)
    }

    private static func refuseComputedField(_ target: Expression, in scope: Scope, catalog: Catalog) throws {
        guard !scope.holdsParts, let name = target.documentSteps?.first?.fieldName, let home = try scope.stored?(),
            try catalog.definition(of: name, in: home) != nil
        else { return }
        throw Diagnostic(
            "`\(name)` is a computed field, which is never stored", at: target.span, hint: "store it under another name"
        )
    }

    /// What `newValue` would give for a short number, if that is one too and takes no allocation.
    private func shortValue(for row: borrowing Row, over old: ShortDecimal) throws -> ShortDecimal? {
        switch operation {
        case .set: try operand.computedNumber(row)
        case .add: try operand.short(row).flatMap { old.applying(.add, $0) }
        case .remove: try operand.short(row).flatMap { old.applying(.subtract, $0) }
        }
    }

    /// Nil if the target is to stay absent.
    func newValue(for row: borrowing Row, over old: Value?) throws -> Value? {
        let operand = try self.operand.evaluate(row)
        let new: Value?
        switch operation {
        case .set: new = operand
        case _ where operand.isNull: new = old
        case .add:
            let isNumber = operand.unwrapped.kind == .number || (isCell && operand.numeral != nil)
            new = try Self.add(
                operand, to: old.flatMap { $0.isNull ? nil : $0 } ?? (isNumber ? .integer(0) : .list([])))
        case .remove: new = try old.map { $0.isNull ? $0 : try Self.remove(operand, from: $0) }
        }
        if let old, let new, !old.isNull, !new.isNull, old.kind != new.kind, !old.isAmount || new.numeral == nil,
            hasWarned.content == nil,
            old.unwrapped.kind != new.unwrapped.kind || (!isInDatabase && new.kind != .number)
        {
            _ = try hasWarned.content(onWorker: isWorker) {
                context.warn(
                    "`\(target.span.text)` changes its type, from \(old.described) to \(new.described)", at: target.span
                )
                return true
            }
        }
        return new
    }

    /// Nil if it is the same as the stored one.
    func changedValue(for row: borrowing Row, over stored: RawToken?) throws -> Value? {
        guard let stored else {
            return try (operation == .set ? operand.computedNumber(row)?.value : nil) ?? newValue(for: row, over: nil)
        }
        if let old = ShortDecimal(stored), let new = try shortValue(for: row, over: old) {
            return old.compare(to: new) == 0 ? nil : new.value
        }
        let old = stored.value
        return try newValue(for: row, over: old).flatMap { Equality.exact.holds(old, $0) ? nil : $0 }
    }

    /// Call if it has added a field, before the edits are applied: one that looks like an old one may be a misspelling.
    func warnOfNearName() throws {
        guard var parent = origin, let names = target.fieldNames else { return }
        for name in names {
            let child = parent.appending(name)
            if let siblings = try FieldDoubt.siblings(ofMissing: name, in: parent, child: child) {
                // A name that goes on from another after a mark, as `test:x` does, is one of a family.
                let others = siblings.filter { sibling in
                    ![":", "-", ".", "/"].contains { name.hasPrefix(sibling + $0) }
                }
                guard let near = name.nearest(among: others) else { break }
                context.warn(
                    "`\(name)` is a new field, and is much like `\(near)`", at: target.span,
                    hint: "if that was meant, `undo` takes the change back")
                break
            }
            parent = child
        }
    }

    /// Objects with an `id` match by it.
    private static func identity(of element: Value) -> Value {
        element["id"].flatMap { $0.isNull ? nil : $0 } ?? element
    }

    private static func add(_ operand: Value, to old: Value) throws -> Value {
        guard let elements = old.elements else {
            return try calculate(.add, old, operand)
        }
        let isPresent =
            !operand.isList && elements.contains { Equality.loose.holds(identity(of: $0), identity(of: operand)) }
        return .list(elements + (isPresent ? [] : operand.asList))
    }

    private static func remove(_ operand: Value, from old: Value) throws -> Value {
        guard let elements = old.elements else {
            return try calculate(.subtract, old, operand)
        }
        let unwanted = MembershipTest(operand.asList.map(identity))
        return .list(elements.filter { !unwanted.contains(identity(of: $0)) })
    }

    /// A number in a wrapper stays in it.
    private static func calculate(_ operation: Arithmetic, _ old: Value, _ operand: Value) throws -> Value {
        func number(_ value: Value) throws -> Value {
            guard let number = try Number(value) else {
                throw Diagnostic(
                    "`\(operation.rawValue)=` works on numbers and lists, and got \(value.described)",
                    hint: value.kind == .string
                        ? value.conversionHint ?? #"to join text, write name = name + "…""# : nil
                ).blaming(value)
            }
            return number.value
        }
        let result = try operation.apply(number(old), number(operand))
        return try old.wrapper?.kind.wrap(number: result) ?? result
    }
}

extension Assignment {
    /// For a target with `*` or `..`, whose new value seems to be meant to depend on each match.
    fileprivate var hintForEachMatch: String? {
        guard let steps = target.documentSteps, let last = steps.lastIndex(where: \.isWildcard) else { return nil }
        let bytes = target.span.script.bytes
        let matches = String(
            decoding: bytes[target.span.range.lowerBound..<steps[last].span.range.upperBound], as: UTF8.self)
        let rest = String(
            decoding: bytes[steps[last].span.range.upperBound..<target.span.range.upperBound], as: UTF8.self)
        return "the right side reads the whole document; for each match, as `this`, write "
            + "each \(matches) update \(rest.hasPrefix(".") ? String(rest.dropFirst()) : "this" + rest) \(operation.rawValue) …"
    }
}
