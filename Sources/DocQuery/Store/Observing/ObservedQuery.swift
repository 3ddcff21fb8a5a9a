import DocBase
import DocCore
import DocEngine
import DocSyntax

/// A query that is read again and again. The statements before it run once, but for the `let`s that only read and come last.
final class ObservedQuery<Document: Decodable> {
    private struct Prepared {
        let variables: [String: Value]
        let bindings: [Statement]
        let statement: Statement
        let pipeline: Pipeline
    }

    private let text: String
    private let arguments: DocumentStore.Arguments
    /// A failure is final only if something may have been written before it.
    private var prepared: Result<Prepared, any Error>?
    private var hasResult: Bool = false

    init(_ text: String, arguments: DocumentStore.Arguments) {
        self.text = text
        self.arguments = arguments
    }

    var isOneStatement: Bool { (try? Session.parseAlone(text))?.count == 1 }

    func read(on connection: Connection) throws -> [Value] {
        let session = connection.session
        if prepared == nil {
            let commits = session.transactions.commitCount
            do { prepared = .success(try prepare(on: connection)) } catch {
                if session.transactions.commitCount != commits { prepared = .failure(error) }
                throw error
            }
        }
        guard let query = try prepared?.get() else { return [] }
        func rows() throws -> [Value] {
            try connection.withVariables(query.variables) {
                try query.bindings.forEach(session.run)
                return try connection.expecting(Document.self, from: query.pipeline, in: query.statement) {
                    try session.keepResult(of: query.pipeline, in: query.statement).value.asList
                }
            }
        }
        // A field that was there at first may well go.
        let result = try hasResult ? session.withoutDoubts(rows) : rows()
        hasResult = true
        return result
    }

    private func prepare(on connection: Connection) throws -> Prepared {
        let (earlier, last, pipeline) = try connection.parse(query: text)
        guard pipeline.effect == nil else { throw Diagnostic("a query that writes cannot be watched", at: last.span) }
        let bindings = earlier.reversed().prefix {
            if case .bind(_, let value) = $0.kind { value.effect == nil } else { false }
        }
        return try connection.withVariables(connection.encode(arguments, for: earlier + [last])) {
            try earlier.dropLast(bindings.count).forEach(connection.session.run)
            return Prepared(
                variables: connection.session.variables.mapValues(\.value), bindings: bindings.reversed(),
                statement: last, pipeline: pipeline)
        }
    }
}
