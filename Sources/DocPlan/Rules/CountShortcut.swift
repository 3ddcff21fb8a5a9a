import DocCore

/// The count of all the documents, or the last of them, is offered to the source, which may know it.
enum CountShortcut {
    static func rewrite(_ plan: Plan) -> Plan {
        guard case .scan(var scan) = plan.start else { return plan }
        switch plan.nodes.first?.stage.kind {
        case .aggregate(.count, let keys): scan.offersCount = keys.isEmpty
        case .slice(.last): scan.offersLast = true
        default: return plan
        }
        return plan.replacing(start: .scan(scan))
    }
}
