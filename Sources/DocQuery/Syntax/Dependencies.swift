/// What an expression's value depends on, besides variables and collections.
struct Dependencies: OptionSet {
    let rawValue: Int

    static let document: Dependencies = Dependencies(rawValue: 1)
    /// `^`
    static let outer: Dependencies = Dependencies(rawValue: 2)
    static let position: Dependencies = Dependencies(rawValue: 4)
    /// It differs each time.
    static let chance: Dependencies = Dependencies(rawValue: 8)

    init(rawValue: Int) {
        self.rawValue = rawValue
    }

    init(of expression: Expression) {
        switch expression.kind {
        case .this, .referrers, .call("key", _): self = .document
        case .outer: self = .outer
        case .call("position", _): self = .position
        case .call("uuid", _): self = .chance
        case .pipeline(let pipeline):
            self = Dependencies(of: pipeline.source).union(Dependencies(of: pipeline.stages[...]).seenFromOutside)
        default:
            var found: Dependencies = []
            expression.forEachChild { child, nesting in
                let inner = Dependencies(of: child)
                found.formUnion(nesting == .same ? inner : inner.seenFromOutside.union(inner.intersection(.position)))
            }
            self = found
        }
    }

    /// After `each`, `^` is the element's holder, and no longer the enclosing document.
    init(of stages: ArraySlice<Stage>) {
        self = []
        var hasHolder = false
        for stage in stages {
            for expression in stage.expressions {
                formUnion(Dependencies(of: expression).subtracting(hasHolder && !stage.takesCount ? .outer : []))
            }
            if case .each = stage.kind { hasHolder = true } else if stage.dropsHolder { hasHolder = false }
        }
    }

    /// What an inner expression's dependencies mean for the expression around it.
    private var seenFromOutside: Dependencies {
        intersection(.chance).union(contains(.outer) ? .document : [])
    }

    /// The top-level fields that an expression reads of its document; nil if it may need all of it.
    static func fields(readBy expression: Expression) -> Set<String>? {
        var fields: Set<String>? = []
        func visit(_ expression: Expression, _ nesting: Nesting) {
            guard nesting == .same else {
                if Dependencies(of: expression).contains(.outer) { fields = nil }
                return
            }
            let field = expression.documentSteps?.first?.fieldName
            if let field { fields?.insert(field) } else if expression.readsWholeDocument { fields = nil }
            expression.forEachChild { child, nesting in
                if field == nil || !child.isThis { visit(child, nesting) }
            }
        }
        visit(expression, .same)
        return fields
    }

    /// The fields that some stages read of their documents; nil if they may need, or pass on, all of them.
    static func fields(readBy stages: ArraySlice<Stage>) -> Set<String>? {
        var all: Set<String> = []
        for stage in stages {
            for expression in stage.expressions {
                guard let fields = fields(readBy: expression) else { return nil }
                all.formUnion(fields)
            }
            switch stage.kind {
            case .select, .get, .aggregate, .distinct(_, keepsDocuments: false): return all
            default: if !stage.onlyPicks { return nil }
            }
        }
        return nil
    }

    /// The fields that a step after `->` reads of the target; nil if it may need all of it.
    static func fields(readBy step: PathStep?) -> Set<String>? {
        if case .projection(let object) = step?.kind { return fields(readBy: object) }
        return step?.fieldName.map { [$0] }
    }

    static func fieldsAfterArrows(in expressions: [Expression]) -> Set<String> {
        var found: Set<String> = []
        for expression in expressions {
            expression.forEachDescendant { descendant in
                guard let steps = descendant.pathSteps else { return }
                for (step, next) in zip(steps, steps.dropFirst()) where step.isArrow {
                    found.formUnion(fields(readBy: next) ?? [])
                }
            }
        }
        return found
    }

    /// The fields of a group's `items` that later stages read: nil for all, and the outer nil if they never
    /// look at `items`.
    static func itemFields(readBy stages: ArraySlice<Stage>) -> Set<String>?? {
        var fields: Set<String>?
        var needsAll = false
        func visit(_ expression: Expression, _ nesting: Nesting, isCounted: Bool) {
            guard nesting == .same else {
                needsAll = needsAll || Dependencies(of: expression).contains(.outer)
                return
            }
            let steps = expression.documentSteps
            if let steps, steps.first?.fieldName == "items" {
                let field = steps.dropFirst().first?.fieldName
                needsAll = needsAll || (field == nil && !(isCounted && steps.count == 1))
                fields = (fields ?? []).union(field.map { [$0] } ?? [])
            } else if steps?.first?.fieldName == nil, expression.readsWholeDocument {
                needsAll = true
            }
            let counts = if case .call("count", _) = expression.kind { true } else { false }
            expression.forEachChild { child, nesting in
                if steps?.first?.fieldName == nil || !child.isThis { visit(child, nesting, isCounted: counts) }
            }
        }
        for stage in stages {
            if case .without(let paths) = stage.kind, paths.contains(where: { $0.fieldNames == ["items"] }) {
                return needsAll ? .some(nil) : fields.map { .some($0) }
            }
            for expression in stage.expressions { visit(expression, .same, isCounted: false) }
            switch stage.kind {
            case .select, .get, .aggregate, .distinct(_, keepsDocuments: false):
                return needsAll ? .some(nil) : fields.map { .some($0) }
            case .with, .without: continue
            default: if !stage.onlyPicks { return .some(nil) }
            }
        }
        return .some(nil)
    }
}

extension Expression {
    fileprivate var readsWholeDocument: Bool {
        switch kind {
        case .this, .referrers, .call("key", _): true
        default: false
        }
    }

    /// The operands of `and`, or the expression itself.
    var conjuncts: [Expression] {
        if case .and(let operands) = kind { operands.flatMap(\.conjuncts) } else { [self] }
    }
}

extension Stage {
    /// Its argument is a number that is worked out once for each run.
    fileprivate var takesCount: Bool {
        switch kind {
        case .limit, .skip, .follow: true
        default: false
        }
    }

    /// Its results do not stem from single rows.
    var dropsHolder: Bool {
        switch kind {
        case .group, .aggregate, .follow, .schema, .chart: true
        default: false
        }
    }
}
