import DocBase
import DocCore
import DocEngine

/// One result of something that is observed.
struct Snapshot<Document: Sendable>: Sendable {
    var documents: [Document] = []
    /// For each document: what it is known by, and its stored value.
    var entries: [(identity: Value, value: Value)] = []
    /// Why the result is out of date, or lacks a document.
    var failure: (any Error)?
}

/// What an observatory keeps up to date. It is called on one thread at a time.
protocol Observer: AnyObject, Sendable {
    /// Reads its result again, and passes it on if it differs. False if it has stopped short of a URL.
    func refresh(on connection: Connection) -> Bool
}

/// Reads one query or typed collection, again and again.
final class Subscription<Document: Sendable>: Observer, @unchecked Sendable {
    typealias Decode = (Rows, CodingRules, _ onMisfit: @escaping (any Error) -> Void) throws -> [(
        value: Value, document: Document
    )]

    /// `isWhole` is false if nothing could be read.
    var deliver: @Sendable (_ snapshot: Snapshot<Document>, _ isWhole: Bool) -> Void = { _, _ in }
    /// Its query starts with statements that may declare or write something.
    private(set) var needsOwnConnection: Bool = false
    private let read: (Connection) throws -> Rows
    private let decode: Decode
    private var latestRows: [Value]?
    private var latest: Snapshot<Document>?
    private var latestWarning: String?

    var hasResult: Bool { latest != nil }

    init(read: @escaping (Connection) throws -> Rows, decode: @escaping Decode) {
        self.read = read
        self.decode = decode
    }

    convenience init(_ selection: Selection<Document>) where Document: Codable {
        self.init {
            selection.noteLoad(on: $0)
            if case (var rows, let rest)? = try selection.narrowed(on: $0),
                let picked = try? rest.pick(from: rows, rules: $0.rules)
            {
                (rows.values, rows.models) = (picked.map(\.value), picked.compactMap(\.document))
                return rows
            }
            return try selection.read(on: $0)
        } decode: { rows, rules, onMisfit in
            if let models = rows.models as? [Document] { return Array(zip(rows.values, models)) }
            return try selection.pick(from: rows, rules: rules, onMisfit: onMisfit).compactMap { entry in
                entry.document.map { (entry.value, $0) }
            }
        }
    }

    convenience init(query: String, arguments: DocumentStore.Arguments) where Document: Decodable {
        let observed = ObservedQuery<Document>(query, arguments: arguments)
        self.init {
            Rows(values: try observed.read(on: $0), key: nil)
        } decode: { rows, rules, onMisfit in
            rows.values.enumerated().compactMap { position, value in
                do {
                    return (
                        value,
                        try ValueDecoder(.null, rules: rules).part(value, at: PlainKey(intValue: position)).decode(
                            Document.self)
                    )
                } catch {
                    onMisfit(error)
                    return nil
                }
            }
        }
        needsOwnConnection = !observed.isOneStatement
    }

    func refresh(on connection: Connection) -> Bool {
        do {
            let rows = try StoreError.translating { try read(connection) }
            guard latestRows.map({ Equality.exact.holds(.list($0), .list(rows.values)) }) != true else { return true }
            var new = Snapshot<Document>()
            let found = try StoreError.translating {
                try decode(rows, connection.rules) { new.failure = new.failure ?? $0 }
            }
            new.documents = found.map(\.document)
            new.entries = found.map { value, _ in
                (rows.key?.value(in: value) ?? value["id"] ?? value["_id"] ?? value, value)
            }
            let isSame =
                latestRows != nil && latest?.failure.map { "\($0)" } == new.failure.map { "\($0)" }
                && Equality.exact.holds(.list(latest?.entries.map(\.value) ?? []), .list(found.map(\.value)))
            (latestRows, latest) = (rows.values, new)
            warn(new.failure.map { "a document is left out, as it does not decode: \($0)" }, on: connection)
            if !isSame { deliver(new, true) }
        } catch is NeedsFetch {
            return false
        } catch {
            var stale = latest ?? Snapshot()
            (stale.failure, latestRows) = (error, nil)
            let message = (error as? StoreError)?.description ?? "\(error)"
            guard message != latestWarning else { return true }
            if latest != nil || (error as? StoreError)?.code == .malformedData {
                warn(message, as: error as? StoreError, on: connection)
            }
            latestWarning = message
            deliver(stale, false)
        }
        return true
    }

    /// Says each thing once.
    private func warn(_ message: String?, as error: StoreError? = nil, on connection: Connection) {
        defer { latestWarning = message }
        guard let message, message != latestWarning else { return }
        connection.options.onWarning?(error ?? StoreError(Diagnostic(message, kind: .warning)))
    }
}
