import DocCore
import DocPlan
import DocSource
import DocSyntax

/// A lowered plan that still needs somewhere to send its results.
struct CompiledPipeline {
    typealias Builder = (_ next: Operator) -> Operator

    /// Nodes that workers can run. After a holder, their builders start with its own.
    struct WorkerPart {
        let extent: Plan.SharedPart
        let lower: () throws -> (builders: [Builder], prefetchers: [ReferencePrefetcher])
    }

    let plan: Plan
    let supply: any RowSource
    let builders: [Builder]
    /// Of the results.
    let scope: Scope
    let cell: OuterCell
    let workerParts: [WorkerPart]
    var recheck: (() throws -> Void)?

    /// Puts the operators together. The result does one whole run for an outer row.
    /// `endsFirst`: nothing is shown before a run has ended.
    func runner(into sink: Operator, endsFirst: Bool = false) -> (borrowing Row) throws -> Void {
        if endsFirst { (supply as? TableSource)?.allowsGuess = true }
        let operators = Self.assemble(builders, into: sink)
        for part in workerParts {
            let (first, count) = (part.extent.holder ?? 0, part.extent.count + (part.extent.holder == nil ? 0 : 1))
            let stages = SharedStages(count: count, boundary: operators[first + count], merges: part.extent.merges) {
                sink in
                let (builders, prefetchers) = try part.lower()
                return (Self.assemble(builders, into: sink), prefetchers)
            }
            if let holder = part.extent.holder {
                (operators[holder] as? BlockingOperator)?.following = stages
            } else {
                (supply as? TableSource)?.parallel = ParallelPlan(stages)
            }
        }
        let (supply, cell, head) = (supply, cell, operators[0])
        return { [recheck] outer in
            try cell.holding(outer.value) { try supply.run(outer, into: head) }
            try recheck?()
        }
    }

    /// The operators in order, the sink last.
    private static func assemble(_ builders: [Builder], into sink: Operator) -> [Operator] {
        builders.reversed().reduce(into: [sink]) { $0.append($1($0[$0.count - 1])) }.reversed()
    }
}
