import DocCore

/// What an expression's value depends on, besides variables and collections.
package struct Dependencies: OptionSet {
    package let rawValue: Int

    package static let document: Dependencies = Dependencies(rawValue: 1)
    /// `^`
    package static let outer: Dependencies = Dependencies(rawValue: 2)
    package static let position: Dependencies = Dependencies(rawValue: 4)
    /// It differs each time.
    package static let chance: Dependencies = Dependencies(rawValue: 8)
    /// A parameter of the function that it is the definition of.
    package static let parameter: Dependencies = Dependencies(rawValue: 16)

    package init(rawValue: Int) {
        self.rawValue = rawValue
    }

    /// The library's own is not specialised here, and would search for conformances at every start.
    package init(arrayLiteral members: Dependencies...) {
        rawValue = members.reduce(0) { $0 | $1.rawValue }
    }

    package init(of expression: Expression) {
        switch expression.kind {
        case _ where expression.readsWholeDocument: self = .document
        case .outer: self = .outer
        case .parameter: self = .parameter

        case .pipeline(let pipeline):
            self = Dependencies(of: pipeline.source).union(Dependencies(of: pipeline.stages[...]).seenFromOutside)
        default:
            var found: Dependencies = expression.functionTraits.contains(.isVolatile) ? .chance : []
            if expression.functionTraits.contains(.readsPosition) { found.insert(.position) }
            expression.forEachChild { child, nesting in
                let inner = Dependencies(of: child)
                found.formUnion(nesting == .same ? inner : inner.seenFromOutside.union(inner.intersection(.position)))
            }
            self = found
        }
    }

    /// After `each`, `^` is the element's holder, and no longer the enclosing document.
    package init(of stages: ArraySlice<Stage>) {
        self = []
        var hasHolder = false
        for stage in stages {
            for expression in stage.traits.perDocument {
                formUnion(Dependencies(of: expression).subtracting(hasHolder ? .outer : []))
            }
            for expression in stage.traits.perRun { formUnion(Dependencies(of: expression)) }
            if stage.traits.isVolatile { insert(.chance) }
            hasHolder = stage.leavesHolder(had: hasHolder)
        }
    }

    /// What an inner expression's dependencies mean for the expression around it.
    private var seenFromOutside: Dependencies {
        intersection([.chance, .parameter]).union(contains(.outer) ? .document : [])
    }

    /// The top-level fields that an expression reads of its document; nil if it may need all of it.
    package static func fields(readBy expression: Expression) -> Set<String>? {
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
    package static func fields(readBy stages: ArraySlice<Stage>) -> Set<String>? {
        var all: Set<String> = []
        for stage in stages {
            for expression in stage.expressions {
                guard let fields = fields(readBy: expression) else { return nil }
                all.formUnion(fields)
            }
            switch stage.traits.output {
            case .same: continue
            case .object, .value: return all
            case .groups, .extended, .without, .copies, .elements, .targets, .related, .report, .file, .changes:
                return nil
            }
        }
        return nil
    }

    /// Nil stands for all fields.
    package static func union(of parts: [Set<String>?]) -> Set<String>? {
        parts.reduce(Set<String>?.some([])) { all, some in some.flatMap { all?.union($0) } }
    }

    /// The fields that a step after `->` reads of the target; nil if it may need all of it.
    package static func fields(readBy step: PathStep?) -> Set<String>? {
        if case .projection(let object) = step?.kind { return fields(readBy: object) }
        return step?.fieldName.map { [$0] }
    }

    package static func fieldsAfterArrows(in expressions: [Expression]) -> Set<String> {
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
    package static func itemFields(readBy stages: ArraySlice<Stage>) -> Set<String>?? {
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
            let counts = expression.functionTraits.contains(.countsOnly)
            expression.forEachChild { child, nesting in
                if steps?.first?.fieldName == nil || !child.isThis { visit(child, nesting, isCounted: counts) }
            }
        }
        for stage in stages {
            if case .without(let paths) = stage.traits.output, paths.contains(where: { $0.fieldNames == ["items"] }) {
                return needsAll ? .some(nil) : fields.map { .some($0) }
            }
            for expression in stage.expressions { visit(expression, .same, isCounted: false) }
            switch stage.traits.output {
            case .same, .extended, .without: continue
            case .object, .value: return needsAll ? .some(nil) : fields.map { .some($0) }
            case .groups, .copies, .elements, .targets, .related, .report, .file, .changes: return .some(nil)
            }
        }
        return .some(nil)
    }
}

extension Expression {
    package var readsWholeDocument: Bool {
        switch kind {
        case .this, .referrers: true
        default: functionTraits.contains(.readsDocument)
        }
    }

    /// The operands of `and`, or the expression itself.
    package var conjuncts: [Expression] {
        if case .and(let operands) = kind { operands.flatMap(\.conjuncts) } else { [self] }
    }
}

extension Stage {
    package var readsOuter: Bool { expressions.contains { Dependencies(of: $0).contains(.outer) } }

    /// Whether it asks where its documents are.
    package var asksForPlace: Bool {
        if case .validate = kind { return true }
        return expressions.contains { $0.containsDescendant { $0.functionTraits.contains(.givesPlace) } }
    }

    /// Whether `^` after it is the document that holds an element, given whether it was so before.
    package func leavesHolder(had hasHolder: Bool) -> Bool {
        if case .elements = traits.output { true } else { hasHolder && !traits.dropsHolder }
    }
}
