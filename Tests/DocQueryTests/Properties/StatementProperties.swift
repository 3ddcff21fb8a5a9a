@testable import DocBase
@testable import DocCore
@testable import DocEngine
@testable import DocOutput
@testable import DocPlan
@testable import DocSource
@testable import DocSyntax
@testable import DocTools

enum StatementProperties {
    /// Any text parses, or gets an error that has a place and can be shown.
    @discardableResult
    static func parsesOrExplains(_ text: [UInt8]) throws -> [Statement] {
        _ = Highlighting(of: String(decoding: text, as: UTF8.self), functions: FunctionDeclaration.signatures)
        if let unfinished = UnfinishedText(String(decoding: text, as: UTF8.self)) {
            let script = Script(name: "", text: unfinished.before + CursorNotes.word + unfinished.closers)
            _ = Parser.notes(on: script, functions: FunctionDeclaration.signatures, namesFile: { _ in false })
        }
        let host = RecordingHost()
        defer { withExtendedLifetime(host) {} }
        _ = Secrets.areSpelledOut(in: String(decoding: text, as: UTF8.self))
        do {
            return try Session(folder: "/", options: SessionOptions(), monitor: Monitor(), host: host).parseWhole([
                Script(name: "t", bytes: text)
            ])
        } catch let diagnostic as Diagnostic {
            try demand(
                diagnostic.kind == .syntax && diagnostic.rendered().hasPrefix("t:"), "the error has no place", text)
            return []
        }
    }

    /// Statements that parse also run, as a dry run, and fail only with a diagnostic.
    static func runsOrExplains(_ text: [UInt8], in folder: String) throws {
        // These could reach outside the folder, or never end.
        let words = String(decoding: text, as: UTF8.self)
        guard !["from", "load", "run", "export", "watch"].contains(where: words.includes) else { return }

        var options = SessionOptions()
        (options.isDryRun, options.isOffline, options.stateFolder, options.cacheFolder) = (true, true, nil, nil)
        let (host, monitor) = (RecordingHost(), Monitor())
        let session = try Session(folder: folder, options: options, monitor: monitor, host: host)
        guard let statements = try? session.parseWhole([Script(name: "t", bytes: text)]) else { return }
        let failure = monitor.limiting(toSeconds: 1) { () -> (any Error)? in
            do {
                try statements.forEach(session.run)
                try session.finish()
                return nil
            } catch { return error }
        }
        let isExplained =
            failure == nil || failure is ExitRequest || (failure as? Diagnostic)?.rendered().isEmpty == false
        try demand(isExplained, "the failure is no diagnostic", text)
        withExtendedLifetime(host) {}
    }
}

/// Keeps what a session shows.
final class RecordingHost: SessionHost {
    let output = ByteBuffer()
    private(set) var warnings: [String] = []

    func makeSink(format: OutputFormat, holdsBack: Bool) -> any ResultSink {
        ResultPrinter(format: format, style: OutputStyle(), monitor: Monitor(), write: write)
    }

    func write(_ lines: Bytes) { if output.count < 1 << 20 { output.append(lines) } }
    func warn(_ warning: Diagnostic) { warnings.append(warning.rendered()) }
    func summarize(_ text: String) {}
    func help(on topic: String?, width: Int) throws -> String { try Help.text(on: topic, width: width) }
    func showSaved(preview: [String], isUndoable: Bool) {}
    func makeLiveSink(title: String) -> (any ResultSink)? { nil }
}
