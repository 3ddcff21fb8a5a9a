import DocBase
import DocCore

/// A place that a driver reaches, with all that it takes to ask for it.
package struct RemoteAddress: Hashable {
    package let scheme: String
    /// With its secrets masked.
    package let shown: String
    /// The name that its collection has by itself.
    package let stem: String
    /// The same for the addresses that one write may affect.
    package let server: String
    /// Whether the driver has gone to the clause's `at` path already.
    package let includesPath: Bool
    /// The driver's own.
    package let details: AnyHashable

    package init(scheme: String, shown: String, stem: String, server: String, includesPath: Bool, details: AnyHashable)
    {
        self.scheme = scheme
        self.shown = shown
        self.stem = stem
        self.server = server
        self.includesPath = includesPath
        self.details = details
    }
}

extension RemoteAddress {
    /// What `details` is for a database.
    private struct Connection: Hashable {
        let place: String
        let driver: any DatabaseDriver.Type

        static func == (left: Connection, right: Connection) -> Bool { left.place == right.place }

        func hash(into hasher: inout Hasher) { hasher.combine(place) }
    }

    /// `place` is the URL with its secrets, or the path.
    package init(database place: String, shown: String, stem: String, driver: any DatabaseDriver.Type) {
        self.init(
            scheme: "", shown: shown, stem: stem, server: shown, includesPath: false,
            details: Connection(place: place, driver: driver))
    }

    /// Of a database.
    package var place: String { (details.base as? Connection)?.place ?? shown }
    package var driver: (any DatabaseDriver.Type)? { (details.base as? Connection)?.driver }
}

/// Reaches the sources whose addresses have its schemes. A session makes one when it first meets such an address.
package protocol Driver: AnyObject, SendableMetatype {
    static var schemes: [String] { get }

    init(options: SessionOptions, monitor: Monitor)

    /// It connects to nothing.
    func address(of place: String, form: SourceForm, parameters: [SourceOption], headers: [SourceOption]) throws
        -> RemoteAddress
    func open(_ address: RemoteAddress) throws -> any DataSource
    /// The bytes at an address, for `download`.
    func content(at address: RemoteAddress) throws -> (content: any ByteContent, shortfalls: [Shortfall])
}
