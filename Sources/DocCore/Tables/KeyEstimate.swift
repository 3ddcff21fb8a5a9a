import DocBase

extension Table {
    /// Judges by its first documents how many it has, and how many different values at each path. Nil for a single value.
    package func estimateKeys(at paths: [[String]]) throws -> (rowCount: Double, distinctCounts: [Double])? {
        guard !isSingle else { return nil }
        let names = paths.map { $0.map { Bytes($0) } }
        var (rowCount, sampledBytes, runs) = (0, 0, paths.map { _ in [UInt64]() })
        var request = ReadRequest(fields: [])
        request.allowsGuess = true
        do {
            try stream(request, parallel: nil) { row in
                (rowCount, sampledBytes) = (rowCount + 1, sampledBytes + (row.value.rawContainer?.count ?? 8))
                for (index, path) in names.enumerated() {
                    // Equal values that stand together count once, as they say nothing of how many others there are.
                    let hash = Hashing.hash(row.value.value(at: path) ?? .null)
                    if hash != runs[index].last { runs[index].append(hash) }
                }
                return rowCount < 1000
            }
        } catch is WrongGuess {}
        guard rowCount > 0 else { return nil }
        let scale = rowCount < 1000 ? 1 : max(1, Double(byteCount) / Double(sampledBytes))
        return (Double(rowCount) * scale, runs.map { Self.distinctCount(seen: $0, scale: scale) })
    }

    /// The fewer pairs of equal values a sample has, the more different ones it was drawn from.
    private static func distinctCount(seen hashes: [UInt64], scale: Double) -> Double {
        let counts = Dictionary(hashes.map { ($0, 1.0) }, uniquingKeysWith: +).values
        let (size, pairs) = (Double(hashes.count), counts.reduce(0) { $0 + $1 * ($1 - 1) })
        return min(Double(counts.count) * scale, max(Double(counts.count), size * (size - 1) / max(pairs, 1e-9)))
    }
}
