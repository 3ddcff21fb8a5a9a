import DocCore

extension Plan {
    /// The count of all the documents, or the last of them, is offered to the source, which may know it.
    mutating func offerCount() {
        guard case .scan(var scan) = start else { return }
        switch nodes.first?.stage.kind {
        case .aggregate(.count, let keys): scan.offersCount = keys.isEmpty
        case .slice(.last): scan.offersLast = true
        default: break
        }
        start = .scan(scan)
    }
}
