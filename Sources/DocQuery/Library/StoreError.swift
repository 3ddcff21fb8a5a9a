#if canImport(FoundationEssentials)
    import FoundationEssentials
#else
    import Foundation
#endif

/// A failure or a warning. Its wording is for people, and may change.
public struct StoreError: LocalizedError, CustomStringConvertible {
    /// The cause, in one line.
    public let message: String
    /// Whether the statements could not be parsed, so that none of them has run.
    public let isSyntaxError: Bool
    /// The cause with its place in the statement or file, and hints.
    public let description: String

    public var errorDescription: String? { message }

    init(_ diagnostic: Diagnostic) {
        message = diagnostic.message
        isSyntaxError = diagnostic.kind == .syntax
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
