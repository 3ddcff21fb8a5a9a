import DocBase
import DocCore
import DocPlan
import DocSource

/// What only the engine can add to the lines of `explain`.
extension PlanLowering {
    /// Sets aside what the body adds to `notes`, as those of one step.
    func noting<Result>(for step: Int?, in stepNotes: inout StepNotes, _ body: () throws -> Result) rethrows -> Result {
        let count = compiler.notes.count
        defer {
            if compiler.explains { stepNotes[step, default: []] += compiler.notes[count...] }
            compiler.notes.removeLast(compiler.notes.count - count)
        }
        return try body()
    }

    func explanation(of plan: Plan, picking slots: SlotTable?, notes: StepNotes) throws -> [String] {
        try plan.steps { try describe($0, picking: slots?.fields.topNames ?? []) }.flatMap { step in
            ["\(step.text): \(step.action)"] + (notes[step.id] ?? []).map { "    " + $0 }
        }
    }

    private func describe(_ scan: Plan.Scan, picking fields: [String]) throws -> (action: String, isAnswered: Bool) {
        guard case .collection(let collection) = scan.target else { return ("opens that, and scans it", false) }
        let (label, table) = (collection.label, collection.table)
        if catalog.remote.isPretended(collection.address.location) { return ("fetches \(label), and scans it", false) }
        if collection.isQueried { return ("asks for documents of \(label)", true) }
        if table.isSingle { return ("reads \(label), which is one value", true) }
        if let path = scan.lookup?.path, !path.isEmpty, case let key = LookupKey(path: path) {
            let isInMemory = table.lookups.candidates[key] != nil
            if try isInMemory || collection.source.index(on: key, of: table) != nil {
                return (
                    "looks documents of \(label) up in the \(isInMemory ? "index in memory" : "stored index") on \(Names.path(path))",
                    true
                )
            }
        }
        if scan.offersCount, case .exact = try collection.source.offer(.count, on: table) {
            return ("takes the count of \(label), which is known", true)
        }
        let picked = fields.isEmpty ? "" : ", picking out \(fields.map(Names.quoted).listed())"
        return ("scans \(label), \(table.byteCount.byteSize), with no index" + picked, false)
    }
}
