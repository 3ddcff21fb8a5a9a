import DocCore

/// The parts of a document that are read: some of its fields, each with its own parts, or all of it.
package struct FieldSet: Equatable, Sendable {
    package static var whole: FieldSet { FieldSet(members: nil) }
    package static var none: FieldSet { FieldSet(members: [:]) }

    /// Nil for all of it.
    package private(set) var members: [String: FieldSet]?

    package init(members: [String: FieldSet]?) {
        self.members = members
    }

    /// Each of those fields whole; with nil, the whole document.
    package init(names: Set<String>?) {
        members = names.map { Dictionary(uniqueKeysWithValues: $0.map { ($0, .whole) }) }
    }

    package init(readBy expressions: [Expression], except parts: [Expression] = []) {
        self = .none
        for expression in expressions { add(expression, isOuter: false, except: parts) }
    }

    /// What they read of `^`.
    package init(readAsOuterBy expressions: [Expression]) {
        self = .none
        for expression in expressions { add(expression, isOuter: true) }
    }

    package subscript(name: String) -> FieldSet { members.map { $0[name] ?? .none } ?? .whole }

    /// To each of the parts that are read; nil for all of the document.
    package var paths: [[String]]? {
        members?.sorted { $0.key < $1.key }.flatMap { name, inner in
            inner.paths.flatMap { $0.isEmpty ? nil : $0.map { [name] + $0 } } ?? [[name]]
        }
    }

    package func union(_ other: FieldSet) -> FieldSet {
        FieldSet(members: other.members.flatMap { members?.merging($0) { $0.union($1) } })
    }

    package func removing(_ names: [String]) -> FieldSet {
        FieldSet(members: members?.filter { !names.contains($0.key) })
    }

    /// `part` is what is read of the expression's own value.
    private mutating func add(
        _ expression: Expression, isOuter: Bool, part: FieldSet = .whole, except skipped: [Expression] = []
    ) {
        guard !skipped.contains(where: { $0 === expression }) else { return }
        let (root, steps): (Expression, [PathStep]) =
            if case .path(let root, let steps) = expression.kind { (root, steps) } else { (expression, []) }
        let isOwn = if case .outer = root.kind { isOuter } else { !isOuter && root.isThis }
        if isOwn {
            let names = steps.prefix { $0.fieldName != nil }.compactMap(\.fieldName)
            let inner = names.count == steps.count && !names.isEmpty ? part : .whole
            self = union(names.reversed().reduce(inner) { FieldSet(members: [$1: $0]) })
        } else if !isOuter, expression.readsWholeDocument {
            self = .whole
        }
        var isNullTest = false
        if case .comparison(let comparison, _, let right) = expression.kind, right.literal?.isNull == true {
            isNullTest = comparison == .equal || comparison == .notEqual
        }
        expression.forEachChild { child, nesting in
            guard !isOwn || child !== root, nesting == .same || !isOuter else { return }
            add(child, isOuter: isOuter || nesting == .inner, part: isNullTest ? .none : .whole, except: skipped)
        }
    }
}

extension Stage {
    /// What it needs of its documents, so that `later` can be read of its results. `following` are the stages after it.
    package func fieldsNeeded(for later: FieldSet, following: ArraySlice<Stage>) -> FieldSet {
        let own = FieldSet(readBy: expressions)
        switch (kind, traits.output) {
        case (.join(let join), _):
            if case .relation = join.match { return .whole }
            // A document that has a field of that name already is an error.
            return own.union(later).union(FieldSet(members: [join.name: .none]))
        case (.expand(.fields(let unpivot)), _):
            return unpivot.isExcept
                ? .whole : own.union(later).union(FieldSet(names: [unpivot.nameField, unpivot.valueField]))
        case (_, .extended(let items)): return own.union(later.removing(items.map(\.name)))
        case (_, .related(_, _, let name?)): return own.union(later.removing([name]))
        case (_, .same), (_, .without), (_, .copies): return own.union(later)
        case (_, .object), (_, .value): return own
        case (_, .groups):
            return own.union(Dependencies.itemFields(readBy: following).map(FieldSet.init(names:)) ?? .none)
        case (_, .elements): return own.union(FieldSet(readAsOuterBy: following.flatMap(\.expressions)))
        case (_, .targets), (_, .related), (_, .report), (_, .file), (_, .changes): return .whole
        }
    }
}
