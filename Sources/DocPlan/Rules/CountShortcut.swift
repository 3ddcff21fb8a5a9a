import DocCore

extension Plan {
    /// A count of all the documents is offered to the source, which may know it.
    mutating func offerCount() {
        guard case .scan(var scan) = start, case .aggregate(.count, let keys) = nodes.first?.stage.kind, keys.isEmpty
        else { return }
        scan.offersCount = true
        start = .scan(scan)
    }
}
