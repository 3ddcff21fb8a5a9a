/// An error or a warning: the cause in plain words, its place, and what to try.
package struct Diagnostic: Error, Sendable {
    package enum Kind: Sendable {
        case failure
        /// Found before anything ran.
        case syntax
        case warning
        /// Worth knowing, and no reason to doubt the answer.
        case note
        case cancelled
    }

    /// What the library tells apart.
    package enum Cause: Sendable, Equatable {
        case syntax, conflict, duplicateKey, missingCollection, missingDocument, malformedData
        /// A server gave no whole reply.
        case offline
        /// A server answered with that status.
        case http(Int)
        /// The library gives this no code.
        case memory
        /// A database refused or failed, and has kept nothing of the statement. The library gives this no code either.
        case database
    }

    /// What stood in the way, where a server has to tell its client whose fault it is.
    package enum Obstacle: Sendable {
        /// A delete rule, or a database's constraint.
        case rule
        /// A database cannot hold the value.
        case value
        /// The document would break its declared schema.
        case schema
        /// A call of the system failed.
        case system
    }

    package var kind: Kind
    package let cause: Cause?
    package let obstacle: Obstacle?
    package var message: String
    /// The words of the statement that are at fault.
    package var span: ScriptSpan?
    /// The place in a data file, which is shown instead of the span.
    package var excerpt: Excerpt?
    /// The document that was being worked on, such as `the document with id 7`.
    package var document: String?
    /// Whether that names it only by its position, so that the document around it may be known better.
    package var isDocumentVague: Bool = false
    package var hints: [String]
    /// The value that a function or an operator could not take. DocCore knows its type.
    package var culprit: (any Sendable)?

    package init(
        _ message: String, at span: ScriptSpan? = nil, hint: String? = nil, kind: Kind = .failure, cause: Cause? = nil,
        obstacle: Obstacle? = nil
    ) {
        self.obstacle = obstacle
        self.cause = kind == .syntax ? .syntax : cause
        self.kind = kind
        self.message = message
        self.span = span
        self.hints = hint.map { [$0] } ?? []
    }

    package static func syntax(_ message: String, at span: ScriptSpan?, hint: String? = nil) -> Diagnostic {
        Diagnostic(message, at: span, hint: hint, kind: .syntax)
    }

    /// Gives a diagnostic this span if it has none. Any other error passes unchanged.
    package static func placing(_ error: any Error, at span: ScriptSpan?) -> any Error {
        guard var diagnostic = error as? Diagnostic, diagnostic.span == nil else { return error }
        diagnostic.span = span
        return diagnostic
    }
}

/// Whoever reads the output has stopped reading.
package struct ReaderGone: Error {
    package init() {}
}

/// A place in a text, with the part of its line that is worth showing.
package struct Excerpt: Sendable {
    /// The most characters shown on each side of the place.
    package static let reach: Int = 60

    package var name: String
    package var line: Int
    package var column: Int
    package var before: String
    package var marked: String
    package var after: String

    package init(name: String, line: Int, column: Int, before: String, marked: String = "", after: String) {
        self.name = name
        self.line = line
        self.column = column
        self.before = before.clippedAtStart(to: Self.reach)
        self.marked = marked.clipped(to: Self.reach)
        self.after = marked.unicodeScalars.count > Self.reach ? "" : after.clipped(to: Self.reach)
    }
}

/// Runs the body, and gives its errors this span if they have none.
package func placing<Result>(_ span: ScriptSpan, _ body: () throws -> Result) rethrows -> Result {
    do {
        return try body()
    } catch {
        throw Diagnostic.placing(error, at: span)
    }
}

extension Diagnostic {
    package var asWarning: Diagnostic {
        var warning = self
        warning.kind = .warning
        return warning
    }

    package var asFailure: Diagnostic {
        var failure = self
        failure.kind = .failure
        return failure
    }
}
