import DocBase
import DocCore

extension Connection {
    /// Fewer documents than this for each thread are not worth starting one.
    private static let leastShare: Int = 2000

    func decode<Document: Decodable>(_ documents: [Value]) throws -> [Document] {
        try rules.decode(documents[...])
    }

    /// The same on every core. The error is that of the first document that does not decode.
    func decodeInParallel<Document: Decodable & Sendable>(_ documents: [Value]) throws -> [Document] {
        let count = min(WorkerThread.processorCount, documents.count / Self.leastShare)
        guard count > 1 else { return try decode(documents) }
        let shares = try Scheduler.map(partitions: count, threads: count) { [options, rules] index -> [Document] in
            let own = CodingRules(options)
            own.readsCells = rules.readsCells
            return try own.decode(documents[documents.count * index / count..<documents.count * (index + 1) / count])
        }
        return Array(shares.joined())
    }
}

extension CodingRules {
    fileprivate func decode<Document: Decodable>(_ documents: ArraySlice<Value>) throws -> [Document] {
        let list = ValueDecoder(.null, rules: self)
        return try documents.indices.map { try list.decode(documents[$0], at: PlainKey(intValue: $0)) }
    }
}
