import DocBase
import DocCore

#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// A failure or a warning. Its wording is for people, and may change.
public struct StoreError: LocalizedError, CustomStringConvertible {
    /// The kinds of failure that an app may want to deal with. More may be added.
    public struct Code: Sendable, Equatable {
        fileprivate let cause: Diagnostic.Cause

        /// The statements could not be parsed, so none of them has run.
        public static let syntax: Code = Code(cause: .syntax)
        /// Another program changed a file meanwhile. Trying again may work.
        public static let conflict: Code = Code(cause: .conflict)
        /// Two documents would have the same key.
        public static let duplicateKey: Code = Code(cause: .duplicateKey)
        /// There is no collection of that name.
        public static let missingCollection: Code = Code(cause: .missingCollection)
        /// There is no document with that key.
        public static let missingDocument: Code = Code(cause: .missingDocument)
        /// A file or a reply is not JSON.
        public static let malformedData: Code = Code(cause: .malformedData)
        /// A server cannot be reached, or its reply was cut off or too long in coming. Trying again may work.
        public static let offline: Code = Code(cause: .offline)

        /// A server has answered with that status, such as 404.
        public static func http(_ status: Int) -> Code { Code(cause: .http(status)) }
    }

    /// Nil for a failure of any other kind.
    public let code: Code?
    /// The cause, in one line.
    public let message: String
    /// The cause with its place in the statement or file, and hints.
    public let description: String

    /// The status that a server has refused a request with.
    public var httpStatus: Int? { if case .http(let status) = code?.cause { status } else { nil } }

    /// The same as ``message``.
    public var errorDescription: String? { message }

    init(_ diagnostic: Diagnostic) {
        message = diagnostic.message
        code = diagnostic.cause.flatMap { $0 == .memory || $0 == .database ? nil : Code(cause: $0) }
        description = diagnostic.rendered().trimmed
    }

    /// Runs the body, and turns the engine's errors into public ones.
    static func translating<Result>(_ body: () throws -> Result) throws -> Result {
        do {
            return try body()
        } catch let diagnostic as Diagnostic {
            throw diagnostic.kind == .cancelled ? CancellationError() : StoreError(diagnostic)
        } catch let error as SystemError {
            throw StoreError(Diagnostic(error.reason))
        }
    }
}
