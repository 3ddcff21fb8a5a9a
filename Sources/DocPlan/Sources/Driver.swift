import DocCore
import DocSyntax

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

/// A `param` or a `header` of `load` or `from`, with its value worked out.
package struct SourceOption: Hashable {
    package let name: String
    package let value: String

    package init(name: String, value: String) {
        self.name = name
        self.value = value
    }
}

/// Reaches the sources whose addresses have its schemes. A session makes one when it first meets such an address.
package protocol Driver: AnyObject, SendableMetatype {
    static var schemes: [String] { get }

    init(options: SessionOptions, monitor: Monitor)

    /// It connects to nothing.
    func address(of place: String, clause: SourceClause?, parameters: [SourceOption], headers: [SourceOption]) throws
        -> RemoteAddress
    func open(_ address: RemoteAddress) throws -> any DataSource
    /// The bytes at an address, for `download`.
    func content(at address: RemoteAddress) throws -> (content: any ByteContent, shortfalls: [Shortfall])
}
