import DocCore
import Synchronization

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
        let shares = Mutex<[Result<[Document], any Error>?]>(Array(repeating: nil, count: count))
        func share(_ index: Int) -> ArraySlice<Value> {
            documents[documents.count * index / count..<documents.count * (index + 1) / count]
        }
        WorkerThread.run(count: count) { [options, readsCells = rules.readsCells] index in
            let rules = CodingRules(options)
            rules.readsCells = readsCells
            let result = Result<[Document], any Error> { try rules.decode(share(index)) }
            shares.withLock { $0[index] = result }
        }
        // The system may have had no thread for a share.
        return try shares.withLock { $0 }.enumerated().flatMap { try $1?.get() ?? rules.decode(share($0)) }
    }
}

extension CodingRules {
    fileprivate func decode<Document: Decodable>(_ documents: ArraySlice<Value>) throws -> [Document] {
        let list = ValueDecoder(.null, rules: self)
        return try documents.indices.map { try list.decode(documents[$0], at: PlainKey(intValue: $0)) }
    }
}
