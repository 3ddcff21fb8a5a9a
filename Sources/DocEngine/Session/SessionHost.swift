import DocBase
import DocCore
import DocOutput
import DocSource
import DocSyntax

/// What a session needs from the program around it. DocQuery itself never prints.
package protocol SessionHost: AnyObject {
    /// Where a statement's result goes. With `holdsBack`, nothing may be shown before it is finished.
    func makeSink(format: OutputFormat, holdsBack: Bool) -> any ResultSink
    /// Lines of plain text, from `print`, `watch` or a dry run.
    func write(_ lines: Bytes) throws
    /// What a write did, or another remark.
    func summarize(_ text: String)
    func warn(_ warning: Diagnostic)
    /// The first lines that a commit changed, each starting with `+` or `-`.
    func showSaved(preview: [String], isUndoable: Bool)
    /// Asks a question that has yes or no for an answer.
    func confirms(_ question: String) -> Bool
    /// A sink that redraws the result of `watch`; nil where events are wanted instead.
    func makeLiveSink(title: String) -> (any ResultSink)?
    /// Lets the user change a file, and returns when that is done. It throws if the editor fails.
    func openEditor(on path: String) throws
    /// Shows a result full screen until the user leaves.
    func browse(_ pipeline: Pipeline, in session: Session) throws
    /// The text that `help` shows.
    func help(on topic: String?, width: Int) throws -> String
}

extension SessionHost {
    package func openEditor(on path: String) throws { throw Diagnostic("`edit` works only in the docshell program") }

    package func help(on topic: String?, width: Int) throws -> String { "" }

    package func browse(_ pipeline: Pipeline, in session: Session) throws {
        throw Diagnostic("`browse` works only in the docshell program")
    }

    package func confirms(_ question: String) -> Bool { true }

    /// Gives a note or a warning.
    func remark(_ remark: Diagnostic) {
        if remark.kind == .note { summarize("note: " + remark.message) } else { warn(remark) }
    }
}

/// `exit` was run.
package struct ExitRequest: Error {
    package let status: Int32
}

/// Shows nothing, and passes warnings on.
package final class SilentHost: SessionHost, ResultSink, Sendable {
    private let onWarning: @Sendable (Diagnostic) -> Void

    package init(onWarning: @escaping @Sendable (Diagnostic) -> Void) { self.onWarning = onWarning }

    package func warn(_ warning: Diagnostic) { onWarning(warning) }
    package func makeSink(format: OutputFormat, holdsBack: Bool) -> any ResultSink { self }
    package func makeLiveSink(title: String) -> (any ResultSink)? { nil }
    package func write(_ lines: Bytes) {}
    package func summarize(_ text: String) {}
    package func showSaved(preview: [String], isUndoable: Bool) {}
    package func start(_ form: ResultForm) {}
    package func push(_ value: Value) {}
    package func finish() {}
}
