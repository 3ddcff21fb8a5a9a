import DocBase
import DocCore
import DocFiles
import DocSource
import DocSyntax

/// Stops a statement that has saved nothing, so that its caller can fetch the address with no lock held and run it again.
package struct NeedsFetch: Error, @unchecked Sendable {
    package let address: RemoteAddress
}

/// The sources that drivers reach. Each is opened once, until it is forgotten.
package final class RemoteSources {
    private let options: SessionOptions
    private let monitor: Monitor
    private var drivers: [any Driver] = []
    private var opened: [RemoteAddress: any DataSource] = [:]
    /// What has been asked for since this was last emptied.
    var used: Set<RemoteAddress> = []
    /// What `load` has named, which is held for as long as it is not forgotten.
    var named: Set<RemoteAddress> = []
    /// Of the sources that the current statement has read.
    package var shortfalls: [Shortfall] = []
    /// Whether the latest write went to a server.
    var hasLatestWrite: Bool = false
    /// While set, nothing is opened, and what is not at hand counts as an empty list.
    var isPretending: Bool = false
    /// Whether to throw `NeedsFetch` instead of waiting for a server.
    package var defersFetch: (() -> Bool)?
    /// What the caller has fetched since.
    package var prefetched: [RemoteAddress: Result<any DataSource, any Error>] = [:]

    init(options: SessionOptions, monitor: Monitor) {
        self.options = options
        self.monitor = monitor
    }

    private func driver(for scheme: String) throws -> any Driver {
        if let known = drivers.first(where: { type(of: $0).schemes.contains(scheme) }) { return known }
        guard let kind = options.drivers.first(where: { $0.schemes.contains(scheme) }) else {
            let schemes = options.drivers.flatMap { $0.schemes }
            throw Diagnostic(
                "only \(schemes.listed()) URLs are allowed, and this one starts with \(Value(scheme).brief)",
                hint: options.databaseDrivers.isEmpty
                    ? nil : "a database is loaded by postgres://, mongodb:// or a SQLite file's path")
        }
        let driver = kind.init(options: options, monitor: monitor)
        drivers.append(driver)
        return driver
    }

    package func address(
        of place: String, clause: SourceClause? = nil, parameters: [SourceOption] = [], headers: [SourceOption] = []
    ) throws -> RemoteAddress {
        try driver(for: place.trimmed.parts(separatedBy: ":")[0].lowercased()).address(
            of: place, form: clause?.form ?? SourceForm(), parameters: parameters, headers: headers)
    }

    /// With nil, all of them.
    package func forget(_ address: RemoteAddress? = nil) {
        (defersFetch, prefetched) = (nil, [:])
        if let address { opened[address] = nil } else { opened.removeAll() }
    }

    func isOpen(_ address: RemoteAddress) -> Bool { opened[address] != nil }

    func isPretended(_ location: Location) -> Bool {
        isPretending && location.remoteAddress.map(isOpen) == false
    }

    package func source(at address: RemoteAddress) throws -> any DataSource {
        used.insert(address)
        if let known = opened[address] { return known }
        guard !isPretending else {
            return WorkingFile(
                name: address.shown, version: nil, stream: .whole(MemoryContent(.empty)),
                reading: Reading(format: FileFormat.jsonLines.name), options: options,
                monitor: monitor)
        }
        if prefetched[address] == nil, defersFetch?() == true {
            monitor.halt(NeedsFetch(address: address))
            throw NeedsFetch(address: address)
        }
        let source = try prefetched[address]?.get() ?? driver(for: address.scheme).open(address)
        // A URL for each of many documents must not fill the memory; the disk cache still has them.
        if opened.count >= named.count + 500 { opened = opened.filter { named.contains($0.key) } }
        opened[address] = source
        return source
    }

    package func content(at address: RemoteAddress) throws -> any ByteContent {
        let (content, found) = try driver(for: address.scheme).content(at: address)
        note(found)
        return content
    }

    /// One for each of many URLs would bury the result, so only the first few of a kind are kept.
    func note(_ found: [Shortfall]) {
        for new in found {
            let alike = shortfalls.filter { $0.consequence == new.consequence && $0.innerList == new.innerList }
            if alike.count < 5, !alike.contains(where: { $0.warning.message == new.warning.message }) {
                shortfalls.append(new)
            }
        }
    }

    /// Returns the documents that the servers made.
    package func send(_ writes: [any DeferredWrite]) throws -> [Value] {
        // A server may change more than it was asked to, so its documents are read again.
        defer { opened = opened.filter { address, _ in !writes.contains { $0.server == address.server } } }
        (hasLatestWrite, defersFetch, prefetched) = (true, nil, [:])
        var done: [String] = []
        let total = writes.reduce(0) { $0 + $1.requests.count }
        return try writes.flatMap { try $0.send(done: &done, total: total) }
    }
}
