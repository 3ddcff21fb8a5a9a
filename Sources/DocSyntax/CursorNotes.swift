import DocCore

/// What the grammar would have taken where the cursor is. The parser fills it in when it meets `word`.
package final class CursorNotes {
    /// What makes the document of an expression, within the frames before it.
    package enum Frame {
        /// The results of these stages.
        case results(Pipeline)
        /// The elements or targets that this gives.
        case elements(Expression)
    }

    package enum Expectation {
        case keyword(String)
        case stage(after: Pipeline)
        case comparison
        case statement
        case topic
        case collection
        case field
        case function
        case member(of: Expression)
        case descendant(of: Expression)
        case value(comparedWith: Expression)
    }

    /// Stands in the text for the word that is being typed.
    package static let word: String = "cursorʼ"

    var frames: [Frame] = []
    package private(set) var expectations: [(what: Expectation, frames: [Frame])] = []

    package func note(_ expectation: Expectation) {
        expectations.append((expectation, frames))
    }
}

extension Parser {
    package func offer(_ expectation: @autoclosure () -> CursorNotes.Expectation) {
        if let notes, current.word == CursorNotes.word { notes.note(expectation()) }
    }

    /// Parses what is worked out on the results of the stage that is being read.
    package func after<Result>(_ stage: Stage, _ parse: () throws -> Result) rethrows -> Result {
        guard let notes, case .results(let pipeline) = notes.frames.last else { return try parse() }
        notes.frames[notes.frames.count - 1] = .results(
            Pipeline(source: pipeline.source, stages: pipeline.stages + [stage]))
        defer { notes.frames[notes.frames.count - 1] = .results(pipeline) }
        return try parse()
    }

    func within<Result>(_ frame: @autoclosure () -> CursorNotes.Frame, _ parse: () throws -> Result) rethrows -> Result
    {
        notes?.frames.append(frame())
        defer { notes?.frames.removeLast() }
        return try parse()
    }
}
