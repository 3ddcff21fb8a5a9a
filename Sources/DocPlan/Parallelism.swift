import DocCore
import DocSyntax

extension Plan {
    /// The first nodes of a scan, which every core can run on its own chunks.
    package struct SharedStart {
        /// How many of them look at one row at a time.
        package let count: Int
        /// Whether the node after those runs on the workers too, with their results merged.
        package let merges: Bool

        package var nodeCount: Int { count + (merges ? 1 : 0) }
    }

    /// Nil unless it starts with a scan.
    package var sharedStart: SharedStart? {
        guard case .scan = start else { return nil }
        let stages = stages(after: -1)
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
            case .mergeable: return SharedStart(count: count, merges: true)
            case .inOrder: return SharedStart(count: count, merges: false)
            }
        }
        return SharedStart(count: count, merges: false)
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
