import DocBase
import DocCore
import DocSource
import DocSyntax

/// What a writing stage does to one stored value.
final class Transform {
    private enum Kind {
        case set(onlyMissing: Bool)
        case unset([PathEdit])
        case rename(Renaming, pattern: PathPattern?)
    }

    private let kind: Kind
    private var setters: [Setter] = []
    private let origin: Origin?
    /// A NULL in a column stands for a missing field.
    private let fillsNulls: Bool

    private(set) var restated: RestatedValues = RestatedValues()
    private let stored: (() throws -> Dataset?)?
    private var notesRestated: Bool?
    /// The positions of the setters that have given some value a new field.
    private var adders: Set<Int> = []
    private var keepsStoredOrder: Bool = true
    /// For each of its paths that has `*` or `..`, how many values that has reached.
    private var reach: [Int: (path: Expression, count: Int)] = [:]

    /// Nil for `delete`.
    init?(_ change: Stage.Change, in scope: Scope, compiler: Compiler) throws {
        (origin, stored) = (scope.document, scope.stored)
        let isInDatabase = try compiler.catalog.reachesDatabases && scope.stored?()?.isQueried == true
        fillsNulls = try isInDatabase && !scope.holdsParts && scope.stored?()?.table.lookups.hasColumns == true
        switch change {
        case .delete: return nil
        case .update(let assignments), .fill(let assignments):
            let fills = if case .fill = change { true } else { false }
            kind = .set(onlyMissing: fills)
            setters = try compiler.withoutAbsentSources(assignments, in: scope).map {
                try Setter($0, fills: fills, in: scope, isInDatabase: isInDatabase, compiler: compiler)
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
        case .set(let onlyMissing):
            for index in setters.indices {
                value = try setters[index].edit.apply(to: value, row: row) { old in
                    if !reach.isEmpty { reach[index]?.count += 1 }
                    if onlyMissing, let old,
                        !(fillsNulls && old.isNull && setters[index].target.documentSteps?.count == 1)
                    {
                        return old
                    }
                    return try newValue(for: row, over: old, setter: index)
                }
            }
        }
        return revision(to: value)
    }

    private func newValue(for row: borrowing Row, over old: Value?, setter index: Int) throws -> Value? {
        let new = try setters[index].newValue(for: row, over: old)
        notesRestated = try notesRestated ?? (stored?()?.source.mayHoldAliases == true)
        if notesRestated == true, let old, let new, Equality.exact.holds(old, new) {
            restated.insert(old, named: setters[index].target.documentSteps?.last?.fieldName.map { Bytes($0) })
        }
        if old == nil, new != nil { adders.insert(index) }
        return new
    }

    /// Call before the edits are applied.
    func warnOfNearNames() throws {
        for index in setters.indices where adders.contains(index) { try setters[index].warnOfNearName() }
    }
}
