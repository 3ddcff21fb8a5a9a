import DocBase
import DocCore
import DocEngine

/// How `--serve` is to answer.
package struct ServerOptions: Sendable {
    /// The version of json-server to go by, where the two disagree.
    package enum Dialect: String, CaseIterable, Sendable {
        case classic = "0.17"
        case one = "1"
    }

    /// In milliseconds.
    package static let delays: ClosedRange<Int> = 0...600_000

    package private(set) var host: String = "127.0.0.1"
    package private(set) var port: UInt16 = 0
    package var dialect: Dialect = .classic
    /// In milliseconds.
    package var delay: Int = 0
    package var routesPath: String?
    package var allowedOrigins: [String] = []
    /// What a client must show.
    package var token: String?
    /// Which files of the store's folder are served, besides the sources that are named.
    package var reach: StoreFolder.Reach = .database
    package var isReadOnly: Bool = false

    package init() {}

    /// `place` is `PORT` or `HOST:PORT`.
    package mutating func listen(on place: String) throws {
        let parts = place.parts(separatedBy: ":")
        guard let port = parts.last.flatMap({ UInt16($0) }), parts.count == 1 || !parts[0].isEmpty else {
            throw Diagnostic("--serve needs a port such as 3000, or HOST:PORT, and not `\(place)`")
        }
        self.port = port
        if parts.count > 1 { host = parts.dropLast().joined(separator: ":").filter { $0 != "[" && $0 != "]" } }
    }
}
