import DocBase
import DocCore
import DocEngine
import DocLibc
import DocOutput
import DocSource
import DocSyntax
import DocTerminal
import DocTools

/// Everything that the program shows: results on standard output, and the rest on standard error.
final class Console: SessionHost {
    let output: Stream
    let remarks: Stream
    let monitor: Monitor
    var isInteractive: Bool = false
    /// Set where there is somebody to ask.
    var ask: ((String) -> Bool)?

    private let isQuiet: Bool
    private let isVerbatim: Bool
    private let isHeadless: Bool
    private let progress: ProgressLine?
    private var pager: Pager?
    private var needsYAMLMarker: Bool = false
    /// While it has the screen, it takes what would be said.
    private var browser: Browser?
    private let heldOutput: ByteBuffer = ByteBuffer()

    init(_ invocation: Invocation) {
        output = Stream(STDOUT_FILENO, color: invocation.color)
        remarks = Stream(STDERR_FILENO, color: invocation.color)
        isQuiet = invocation.isQuiet
        (isVerbatim, isHeadless) = (invocation.options.isVerbatim, invocation.isHeadless)
        progress = remarks.isCapable && !isQuiet ? ProgressLine(on: remarks) : nil
        monitor = Monitor(
            memory: invocation.memory, onProgress: progress.map { line in { @Sendable in line.update($0) } })
    }

    func beginStatement() {
        progress?.restart()
    }

    /// Leaves the screen to whatever comes next.
    func settle() {
        progress?.clear()
        pager?.close()
        pager = nil
    }

    /// Shows an error, and returns the exit status that goes with it.
    @discardableResult
    func report(_ error: any Error) -> Int32 {
        settle()
        if error is ReaderGone { return ExitStatus.closedPipe }
        let diagnostic = error as? Diagnostic ?? Diagnostic((error as? SystemError)?.reason ?? "\(error)")
        guard diagnostic.kind != .cancelled else {
            if remarks.isTerminal { remarks.say(isInteractive ? "\ninterrupted\n" : "\n") }
            return ExitStatus.interrupted
        }
        remarks.say(diagnostic.rendered(isColored: remarks.isColored, width: remarks.size?.columns))
        return diagnostic.kind == .syntax ? ExitStatus.wrongCall : ExitStatus.failure
    }

    private func printer(format: OutputFormat, write: @escaping (Bytes) throws -> Void) -> ResultPrinter {
        var style = OutputStyle()
        (style.isColored, style.isTerminal, style.isVerbatim) = (output.isColored, output.isTerminal, isVerbatim)
        (style.width, style.isHeadless) = (output.size?.columns, isHeadless)
        if isInteractive { style.height = output.size.map { max(6, $0.rows - 2) } }
        return ResultPrinter(format: format, style: style, monitor: monitor, write: write)
    }

    private func send(_ bytes: Bytes) throws {
        if output.isTerminal { progress?.clear() }
        try pager?.write(bytes) ?? output.write(bytes)
    }

    // MARK: SessionHost

    func makeSink(format: OutputFormat, holdsBack: Bool) -> any ResultSink {
        settle()
        if isInteractive { pager = Pager(on: output) }
        let spool = holdsBack ? Spool() : nil
        let write = spool?.append ?? send
        let printer = printer(format: format) { [self] text in
            // Each result is a document of its own.
            if format == .yaml, needsYAMLMarker { try write(Bytes("---\n")) }
            needsYAMLMarker = false
            try write(text)
        }
        return FinishingSink(printer) { [self] in
            needsYAMLMarker = format == .yaml && !isInteractive
            try spool?.drain(to: send)
            settle()
        }
    }

    func makeLiveSink(title: String) -> (any ResultSink)? {
        guard output.isCapable, let size = output.size else { return nil }
        let text = ByteBuffer()
        return FinishingSink(printer(format: .table) { text.append($0) }) { [self] in
            var lines = Array(text.bytes().string.parts(separatedBy: "\n").dropLast())
            // The last line of a table is its footer, which says how many rows there are.
            let room = max(3, size.rows - 3)
            if lines.count > room { lines.replaceSubrange(room - 2..<lines.count - 1, with: ["…"]) }
            let heading = Display.cut(Display.escaped(title) + "  (Ctrl-C stops)", to: size.columns - 1)
            settle()
            let frame = ([Color.dim.paint(heading, if: output.isColored), ""] + lines).map { "\u{1B}[K" + $0 + "\n" }
            try output.write(Bytes("\u{1B}[H" + frame.joined() + "\u{1B}[J"))
        }
    }

    func write(_ lines: Bytes) throws {
        settle()
        guard browser == nil else { return heldOutput.append(lines) }
        try output.write(output.isTerminal ? Display.escapedLines(lines) : lines)
    }

    func summarize(_ text: String) {
        settle()
        if let browser { return browser.say(text) }
        if !isQuiet { remarks.say(Display.escaped(text) + "\n") }
    }

    func warn(_ warning: Diagnostic) {
        if let browser { browser.warn(warning) } else { report(warning) }
    }

    func confirms(_ question: String) -> Bool {
        settle()
        return browser?.confirms(question) ?? ask?(Display.escaped(question)) ?? true
    }

    func openEditor(on path: String) throws {
        settle()
        defer { beginStatement() }
        try ExternalEditor.open(path)
    }

    func help(on topic: String?, width: Int) throws -> String { try Help.text(on: topic, width: width) }

    func browse(_ pipeline: Pipeline, in session: Session) throws {
        let query = BrowsedQuery(pipeline, in: session)
        guard output.isCapable else {
            throw Diagnostic(
                "`browse` needs a terminal that can move its cursor", hint: "without it, the result is printed")
        }
        let browser = try Browser(query, isColored: output.isColored, beforeWork: beginStatement)
        self.browser = browser
        browser.run()
        self.browser = nil
        for warning in browser.warnings { report(warning) }
        for statement in browser.edits { remarks.say(Display.escaped(statement, keeping: ["\n"]) + "\n") }
        defer { heldOutput.truncate() }
        try write(heldOutput.borrowed)
    }

    func showSaved(preview: [String], isUndoable: Bool) {
        guard !isQuiet, browser == nil else { return }
        let width = remarks.size?.columns ?? 80
        for line in preview {
            let color: Color = line.hasPrefix("+") ? .green : line.hasPrefix("-") ? .red : .dim
            let shown = Display.cut(Display.escaped(line.substituting("\t", with: "  ")), to: width)
            remarks.say(color.paint(shown, if: remarks.isColored) + "\n")
        }
        if isUndoable { remarks.say(Color.dim.paint("`undo` takes it back", if: remarks.isColored) + "\n") }
    }
}
