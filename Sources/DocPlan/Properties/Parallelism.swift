import DocCore
import DocSyntax

extension Plan {
    /// Nodes that every core can run on its own share of the rows.
    package struct SharedPart {
        /// The position of the sort or grouping whose results they get; nil for those that follow the scan.
        package let holder: Int?
        /// How many of them look at one row at a time.
        package let count: Int
        /// Whether the node after those runs on the workers too, with their results merged.
        package let merges: Bool

        package var positions: Range<Int> { (holder ?? -1) + 1..<(holder ?? -1) + 1 + count + (merges ? 1 : 0) }
    }

    /// Workers cannot share the cell that holds `^`, and a count of rows needs them in order.
    private static var unshared: Dependencies { [.outer, .position, .parameter] }

    package var sharedParts: [SharedPart] {
        let holders = nodes.indices.filter { nodes[$0].stage.traits.sharesResults && !nodes[$0].keepsTop }.filter {
            // A window works its items out as it gives its rows.
            if case .window = nodes[$0].stage.kind {
                runsOnWorkers(nodes[$0].stage) && Dependencies(of: [nodes[$0].stage]).isSubset(of: .document)
            } else {
                true
            }
        }

        guard case .scan = start else { return holders.map(sharedPart) }
        return [sharedPart(after: nil)] + holders.map(sharedPart)
    }

    /// Whether workers can evaluate it for the plan's results.
    package func workersCanEvaluate(_ expression: Expression) -> Bool {
        Dependencies(of: expression).isDisjoint(with: Self.unshared)
            && runsOnWorkers(expression, defining: [])
    }

    private func sharedPart(after holder: Int?) -> SharedPart {
        let stages = stages(after: holder ?? -1)
        var count = 0
        for stage in stages {
            guard nodes[(holder ?? -1) + 1 + count].join?.swap == nil, runsOnWorkers(stage), !isBatched(stage),
                Dependencies(of: stages[...count]).isDisjoint(with: Self.unshared)
            else {
                break
            }
            switch stage.traits.work {
            case .rowByRow: count += 1
            case .mergeable: return SharedPart(holder: holder, count: count, merges: true)
            case .inOrder: return SharedPart(holder: holder, count: count, merges: false)
            }
        }
        return SharedPart(holder: holder, count: count, merges: false)
    }

    /// Whether its rows are to wait until what they look up in a database has been fetched.
    package func isBatched(_ stage: Stage) -> Bool {
        // A row's position is known only while it is being pushed.
        guard setting.batchesLookups, !setting.repeats, !Dependencies(of: [stage]).contains(.position) else {
            return false
        }
        switch stage.kind {
        case .link, .join: return true
        default: return !stage.traits.perDocument.flatMap(setting.lookups).isEmpty
        }
    }

    /// `defining` are the computed fields that it lies in.
    private func runsOnWorkers(_ stage: Stage, defining: [String] = []) -> Bool {
        !stage.traits.staysOnOneThread && stage.expressions.allSatisfy { runsOnWorkers($0, defining: defining) }
    }

    /// Only the statement's own thread may open a collection. What is the same for every document is worked out
    /// there once, whatever it is, and so is a subquery's hash table.
    private func runsOnWorkers(_ expression: Expression, defining: [String]) -> Bool {
        guard !Dependencies(of: expression).isEmpty else { return true }
        switch expression.kind {
        case .from: return false
        case .pipeline(let inner):
            let outline = Plan(outlining: inner, in: setting)
            let plan = rules.contains(.hashSubquery) ? HashSubquery.rewrite(outline) : outline
            let isHashed = if case .hashed = plan.start { true } else { false }
            return
                (isHashed
                || (!Dependencies(of: inner.source).isEmpty && runsOnWorkers(inner.source, defining: defining)))
                && plan.nodes.allSatisfy {
                    !$0.stage.traits.finishesOnOneThread && runsOnWorkers($0.stage, defining: defining)
                }
        case .path(let root, let steps):
            if case .collection = root.kind { return false }
            for name in steps.compactMap(\.fieldName) where !defining.contains(name) {
                guard
                    setting.definitions(name).allSatisfy({
                        defining.count < 3 && runsOnWorkers($0, defining: defining + [name])
                    })
                else { return false }
            }
        default: if expression.functionTraits.contains(.staysOnOneThread) { return false }
        }
        var result = true
        expression.forEachChild { child, _ in result = result && runsOnWorkers(child, defining: defining) }
        return result
    }
}

extension Plan.Setting {
    /// The outermost parts of an expression that may look other documents up by a value of this one.
    package func lookups(in expression: Expression) -> [Expression] {
        func looksUp(_ part: Expression) -> Bool {
            switch part.kind {
            case .referrers: true
            case .path(_, let steps): steps.contains { $0.isArrow || $0.fieldName.map(mayBeComputed) == true }
            case .pipeline(let inner): Dependencies(of: inner.source).isEmpty
            case .call(let function, _): function.body?.containsDescendant(where: looksUp) == true
            default: false
            }
        }
        guard Dependencies(of: expression).contains(.document), expression.containsDescendant(where: looksUp) else {
            return []
        }
        var (parts, isWhole): ([Expression], Bool) = ([], looksUp(expression))
        expression.forEachChild { child, nesting in
            if nesting == .inner { isWhole = true } else { parts += lookups(in: child) }
        }
        return isWhole ? [expression] : parts
    }
}
