/// The end of a pipeline that adds each row to a state. Workers fill states of their own, which are merged in order.
package final class FoldOperator<State: AnyObject>: Operator, Mergeable, ParallelSink {
    package typealias Step = (State, borrowing Row) throws -> Void
    package typealias Merge = (State, _ later: State, _ firstOrdinal: Int) -> Void

    private var state: State
    private let step: Step
    private let makeState: () -> State
    private let makeWorkerStep: () throws -> Step
    private let merge: Merge

    package init(
        into state: State, by step: @escaping Step, makeState: @escaping () -> State,
        makeWorkerStep: @escaping () throws -> Step, merge: @escaping Merge
    ) {
        (self.state, self.step, self.makeState) = (state, step, makeState)
        (self.makeWorkerStep, self.merge) = (makeWorkerStep, merge)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        try step(state, row)
        return true
    }

    package func makeHelper() throws -> any Mergeable {
        FoldOperator(
            into: makeState(), by: try makeWorkerStep(), makeState: makeState, makeWorkerStep: makeWorkerStep,
            merge: merge)
    }

    package func takePartial() -> AnyObject { exchange(&state, with: makeState()) }

    package func absorb(_ partial: AnyObject, firstOrdinal: Int) -> Bool {
        if let later = partial as? State { merge(state, later, firstOrdinal) }
        return true
    }
}
