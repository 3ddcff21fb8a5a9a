import DocBase
import DocCore
import DocSource
import DocSyntax

/// What a writing stage does to one stored value.
final class Transform {
    private struct Setter {
        let edit: PathEdit
        let operation: Assignment.Operation
        let value: Node
        let target: Expression
        var hasChangedType: Bool = false
        var hasAddedField: Bool = false
    }

    private enum Kind {
        case set(onlyMissing: Bool)
        case unset([PathEdit])
        case rename(Renaming, pattern: PathPattern?)
    }

    private let kind: Kind
    private var setters: [Setter] = []
    private let origin: Origin?
    private let context: Context
    /// A database keeps a field's own type.
    private let isInDatabase: Bool
    /// A NULL in a column stands for a missing field.
    private let fillsNulls: Bool

    private(set) var restated: RestatedValues = RestatedValues()
    private let stored: (() throws -> Dataset?)?
    private var notesRestated: Bool?
    /// Set where the targets are different fields that every document has, and a revision is to have just those that change.
    var givesOnlyFields: Bool = false
    private var keepsStoredOrder: Bool = true
    /// For each of its paths that has `*` or `..`, how many values that has reached.
    private var reach: [Int: (path: Expression, count: Int)] = [:]

    /// Nil for `delete`.
    init?(_ change: Stage.Change, in scope: Scope, compiler: Compiler) throws {
        (origin, stored) = (scope.document, scope.stored)
        context = compiler.context
        isInDatabase = try compiler.catalog.reachesDatabases && scope.stored?()?.isQueried == true
        fillsNulls = try isInDatabase && !scope.holdsParts && scope.stored?()?.table.lookups.hasColumns == true
        switch change {
        case .delete: return nil
        case .update(let assignments), .fill(let assignments):
            let fills = if case .fill = change { true } else { false }
            kind = .set(onlyMissing: fills)
            setters = try compiler.withoutAbsentSources(assignments, in: scope).map { assignment in
                try Self.refuseComputedField(assignment.target, in: scope, catalog: compiler.catalog)
                let edit = PathEdit(
                    steps: try compiler.editSteps(assignment.target, in: scope), mode: fills ? .fill : .set,
                    span: assignment.target.span)
                if assignment.operation != .set, let names = assignment.target.fieldNames {
                    compiler.linter.note(
                        .arithmetic, of: scope.document.map { names.reduce($0) { $0.appending($1) } },
                        at: assignment.target.span)
                }
                var own = scope
                own.missingFieldHint = assignment.hintForEachMatch
                if let hint = own.missingFieldHint, assignment.value.functionTraits.contains(.givesKey),
                    !scope.holdsParts,
                    try scope.stored?()?.table.isSingle == true
                {
                    throw Diagnostic("the document has no key", at: assignment.value.span, hint: hint)
                }
                return Setter(
                    edit: edit, operation: assignment.operation, value: try compiler.node(assignment.value, in: own),
                    target: assignment.target)
            }
            keepsStoredOrder = fills || assignments.contains(where: \.keepsStoredOrder)
            watchReach(of: setters.map(\.target))
        case .unset(let paths):
            kind = .unset(
                try paths.map { PathEdit(steps: try compiler.editSteps($0, in: scope), mode: .existing, span: $0.span) }
            )
            watchReach(of: paths)
        case .rename(let path, let newName):
            let (steps, new) = ((path.documentSteps ?? []).compactMap(\.patternStep), Bytes(newName))
            let old = steps.last?.name
            let renaming = Renaming(holders: steps.dropLast(), isDeep: steps.last?.isWildcard == true) {
                $0 == old ? new : nil
            }
            kind = .rename(renaming, pattern: PathPattern(steps))
            watchReach(of: [path])
        case .renameAll(let toCamelCase):
            var known: [Bytes: Bytes] = [:]
            let renaming = Renaming(holders: []) { name in
                guard name.first != .underscore, name.first != UInt8(ascii: "$") else { return nil }
                if let new = known[name] { return new }
                let new = Bytes(toCamelCase ? Inflection.camelCase(name.string) : Inflection.snakeCase(name.string))
                if known.count < 10_000 { known[name.copied()] = new }
                return new
            }
            kind = .rename(renaming, pattern: nil)
        }
    }

    func watchReach(of paths: [Expression], onlyWithWildcards: Bool = true) {
        for (index, path) in paths.enumerated()
        where !onlyWithWildcards || path.pathSteps?.contains(where: \.isWildcard) == true {
            reach[index] = (path, 0)
        }
    }

    /// Nil unless it has a path with `*` or `..`.
    var reachedCount: Int? { reach.isEmpty ? nil : reach.values.reduce(0) { $0 + $1.count } }

    /// Throws if one of those has reached nothing.
    func requireReach() throws {
        guard let (path, _) = reach.sorted(by: { $0.key < $1.key }).first(where: { $0.value.count == 0 })?.value else {
            return
        }
        let cause = try WildcardDoubt(steps: (path.documentSteps ?? [])[...], origin: origin).inquire([])
        throw Diagnostic(
            "`\(path.span.text)` reaches no value" + (cause.map { ": " + $0.message } ?? ""), at: path.span,
            hint: cause?.hints.first { $0.hasPrefix("did you") }
                ?? "if it may be absent, put `where has(\(path.span.text))` before the write")
    }

    func revision(to value: Value) -> Revision { keepsStoredOrder ? .value(value) : .orderedValue(value) }

    private static func refuseComputedField(_ target: Expression, in scope: Scope, catalog: Catalog) throws {
        guard !scope.holdsParts, let name = target.documentSteps?.first?.fieldName, let home = try scope.stored?(),
            try catalog.definition(of: name, in: home) != nil
        else { return }
        throw Diagnostic(
            "`\(name)` is a computed field, which is never stored", at: target.span, hint: "store it under another name"
        )
    }

    /// What is to become of the row's value.
    func revision(of row: borrowing Row) throws -> Revision {
        var value = row.value
        switch kind {
        case .rename(let renaming, let pattern):
            reach[0]?.count += try pattern?.matches(in: value, joinsLists: false).count ?? 0
            return .renaming(renaming)
        case .unset(let edits):
            for (index, edit) in edits.enumerated() {
                value = try edit.apply(to: value, row: row) { old in
                    if old != nil, !reach.isEmpty { reach[index]?.count += 1 }
                    return nil
                }
            }
        case .set where givesOnlyFields:
            var fields: [Members.Element] = []
            fields.reserveCapacity(setters.count)
            for index in setters.indices {
                guard case .field(let name) = setters[index].edit.steps[0], let old = value.member(name),
                    let new = try assign(setters[index].value.evaluate(row), over: old, setter: index),
                    !Equality.exact.holds(old, new)
                else { continue }
                fields.append((name, new))
            }
            return .value(.object(Members(distinct: fields)))
        case .set(let onlyMissing):
            for index in setters.indices {
                let (edit, operand) = (setters[index].edit, setters[index].value)
                value = try edit.apply(to: value, row: row) { old in
                    if !reach.isEmpty { reach[index]?.count += 1 }
                    if onlyMissing, let old,
                        !(fillsNulls && old.isNull && setters[index].target.documentSteps?.count == 1)
                    {
                        return old
                    }
                    return try assign(operand.evaluate(row), over: old, setter: index)
                }
            }
        }
        return revision(to: value)
    }

    private func assign(_ operand: Value, over old: Value?, setter index: Int) throws -> Value? {
        let new: Value?
        switch setters[index].operation {
        case .set: new = operand
        case _ where operand.isNull: new = old
        case .add:
            new = try Self.add(
                operand,
                to: old.flatMap { $0.isNull ? nil : $0 }
                    ?? (operand.unwrapped.kind == .number ? .integer(0) : .list([]))
            )
        case .remove: new = try old.map { $0.isNull ? $0 : try Self.remove(operand, from: $0) }
        }
        notesRestated = try notesRestated ?? (stored?()?.source.mayHoldAliases == true)
        if notesRestated == true, let old, let new, Equality.exact.holds(old, new) {
            restated.insert(old, named: setters[index].target.documentSteps?.last?.fieldName.map { Bytes($0) })
        }
        if old == nil, new != nil { setters[index].hasAddedField = true }
        if let old, let new, !old.isNull, !new.isNull, old.kind != new.kind, !old.isAmount || new.numeral == nil,
            !setters[index].hasChangedType,
            old.unwrapped.kind != new.unwrapped.kind || (!isInDatabase && new.kind != .number)
        {
            setters[index].hasChangedType = true
            let target = setters[index].target
            context.warn(
                "`\(target.span.text)` changes its type, from \(old.described) to \(new.described)", at: target.span)
        }
        return new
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

    /// Call before the edits are applied: a new field that looks like an old one may be a misspelling.
    func warnOfNearNames() throws {
        for setter in setters where setter.hasAddedField {
            guard var parent = origin, let names = setter.target.fieldNames else { continue }
            for name in names {
                let child = parent.appending(name)
                if let siblings = try FieldDoubt.siblings(ofMissing: name, in: parent, child: child) {
                    // A name that goes on from another after a mark, as `test:x` does, is one of a family.
                    let others = siblings.filter { sibling in
                        ![":", "-", ".", "/"].contains { name.hasPrefix(sibling + $0) }
                    }
                    guard let near = name.nearest(among: others) else { break }
                    context.warn(
                        "`\(name)` is a new field, and is much like `\(near)`", at: setter.target.span,
                        hint: "if that was meant, `undo` takes the change back")
                    break
                }
                parent = child
            }
        }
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
