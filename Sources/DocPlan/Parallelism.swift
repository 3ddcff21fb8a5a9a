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

    package var sharedParts: [SharedPart] {
        let holders = nodes.indices.filter { nodes[$0].stage.traits.sharesResults && nodes[$0].bounds.isEmpty }

        guard case .scan = start else { return holders.map(sharedPart) }
        return [sharedPart(after: nil)] + holders.map(sharedPart)
    }

    private func sharedPart(after holder: Int?) -> SharedPart {
        let stages = stages(after: holder ?? -1)
        var count = 0
        // Workers cannot share the cell that holds `^`, and a count of rows needs them in order.
        for stage in stages {
            guard runsOnWorkers(stage),
                Dependencies(of: stages[...count]).isDisjoint(with: [.outer, .position, .parameter])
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

    private func runsOnWorkers(_ stage: Stage) -> Bool {
        !stage.traits.staysOnOneThread && stage.expressions.allSatisfy(runsOnWorkers)
    }

    /// Only the statement's own thread may open a collection. What is the same for every document is worked out
    /// there once, whatever it is.
    private func runsOnWorkers(_ expression: Expression) -> Bool {
        guard !Dependencies(of: expression).isEmpty else { return true }
        switch expression.kind {
        case .referrers, .from: return false
        case .pipeline(let inner):
            return !Dependencies(of: inner.source).isEmpty && runsOnWorkers(inner.source)
                && inner.stages.allSatisfy(runsOnWorkers)
        case .path(let root, let steps):
            if case .collection = root.kind { return false }
            if steps.contains(where: { $0.fieldName.map(setting.mayBeComputed) == true }) { return false }
        default: if expression.functionTraits.contains(.staysOnOneThread) { return false }
        }
        var result = true
        expression.forEachChild { child, _ in result = result && runsOnWorkers(child) }
        return result
    }
}
