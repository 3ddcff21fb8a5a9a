import DocBase
import DocCore
import DocEngine
import DocOutput
import DocSyntax
import DocTerminal
import DocTools

/// The `doc>` prompt: reads statements and runs them until the user leaves.
final class Prompt: LineAdvisor {
    private let session: Session
    private let console: Console
    private let editor: LineEditor
    private let history: History
    /// The lines of a statement that is not complete yet, each with its line break.
    private var unfinished: String = ""
    private let lastQuery: LastQuery

    /// With `hasInput`, a first stage goes on from what was piped in.
    init(session: Session, console: Console, hasInput: Bool) throws {
        lastQuery = LastQuery(session: session, text: hasInput ? "input" : nil)
        self.session = session
        self.console = console
        editor = try LineEditor(on: console.output.isTerminal ? console.output : console.remarks)
        history = History(folder: session.options.stateFolder, editor: editor)
        console.ask = { [unowned self] in confirms($0, atEnd: false) }
    }

    /// The whole statement that a line is the end of.
    private func statement(endingIn line: String) -> String {
        lastQuery.continued(by: unfinished + line) ?? unfinished + line
    }

    func completions(after text: String) -> Completions? {
        let own = session.completions(after: statement(endingIn: text))
        // A first word may be the start of a stage too.
        guard own?.choices.isEmpty == true, own?.typed == text, unfinished.isEmpty, let earlier = lastQuery.text else {
            return own
        }
        return session.completions(after: earlier + " " + text)
    }

    func highlighting(of line: String) -> (highlighting: Highlighting, offset: Int) {
        let text = statement(endingIn: line)
        return (session.highlighting(of: text), text.utf8.count - line.utf8.count)
    }

    func preview(of line: String, width: Int, height: Int, while isWanted: @escaping @Sendable () -> Bool) -> [String] {
        session.preview(of: statement(endingIn: line), width: width, height: height, while: isWanted)
    }

    /// `atEnd` is the answer that Ctrl-D gives.
    private func confirms(_ question: String, atEnd: Bool) -> Bool {
        switch editor.read(prompt: question + " [y/N]", color: .yellow) {
        case .line(let answer): return answer.trimmed.lowercased().hasPrefix("y")
        case .ended:
            editor.screen.say("\n")
            return atEnd
        case .interrupted:
            editor.screen.say(editor.screen.isCapable ? "\u{1B}[J^C\n" : "^C\n")
            return false
        }
    }

    /// Returns the exit status.
    func run() -> Int32 {
        let arrival = Arrival(session: session, width: session.options.textWidth(), hasInput: lastQuery.text != nil)
        for line in arrival.lines { console.summarize(line) }
        while true {
            if let status = step(), mayLeave() { return status }
        }
    }

    /// Reads one line and acts on it. Returns a status if the user wants to leave.
    private func step() -> Int32? {
        session.monitor.reset()
        let prompt = !unfinished.isEmpty ? "...>" : session.isInTransaction ? "(transaction) doc>" : "doc>"
        switch editor.read(prompt: prompt, color: session.isInTransaction ? .yellow : .cyan, advisor: self) {
        case .line(let line): return run(unfinished + line)
        case .interrupted:
            editor.screen.say(editor.screen.isCapable ? "\u{1B}[J^C\n" : "^C\n")
            unfinished = ""
            return nil
        case .ended:
            editor.screen.say("\n")
            defer { unfinished = "" }
            return unfinished.isEmpty ? ExitStatus.success : nil
        }
    }

    /// What other shells have taught people to type.
    private func respelled(_ line: String) -> String {
        let habits = ["quit": "exit", "\\q": "exit", "?": "help", "\\?": "help", "\\h": "help", "ls": "collections"]
        return habits[line.trimmed].flatMap { session.collectionNames.contains(line.trimmed) ? nil : $0 } ?? line
    }

    private func run(_ typed: String) -> Int32? {
        let continued = lastQuery.continued(by: typed)
        let text = continued ?? respelled(typed)
        let parsed = Result { try session.parse(Script(name: "doc", text: text)) }
        if case .failure(is IncompleteInput) = parsed {
            unfinished = typed + "\n"
            return nil
        }
        unfinished = ""
        history.add(continued.map { typed.hasPrefix(" ") ? " " + $0 : $0 } ?? typed)
        do {
            let statements = try parsed.get()
            if continued != nil, try !mayGoOn(with: statements[0]) { return nil }
            for statement in statements {
                console.beginStatement()
                try session.run(statement)
                lastQuery.note(statement, isPrivate: text.hasPrefix(" ") || typed.hasPrefix(" "))
            }
        } catch let request as ExitRequest {
            return request.status
        } catch {
            console.report(error)
        }
        console.settle()
        return nil
    }

    /// A write whose start the user has not typed is shown first.
    private func mayGoOn(with statement: Statement) throws -> Bool {
        guard case .pipeline(let pipeline) = statement.kind, let stage = pipeline.effect, stage.writes else {
            return true
        }
        // Such a statement fails by itself, with the reason.
        guard pipeline.reading.stages.allSatisfy(\.traits.isStillStored) else { return true }
        guard !pipeline.reading.isVolatile else {
            throw Diagnostic(
                "the last query picks at random, so `\(stage.name)` would not reach the documents that it showed",
                at: stage.span, hint: "pick them by their keys, which are in $_")
        }
        editor.screen.say(Display.escaped(statement.span.shownText, keeping: ["\n"]) + "\n")
        if try !lastQuery.stillGivesWhatWasShown() {
            console.warn(Diagnostic("the last query no longer gives the documents that it showed", kind: .warning))
        }
        return confirms("Run this?", atEnd: false)
    }

    private func mayLeave() -> Bool {
        guard session.isInTransaction else { return true }
        guard confirms("A transaction is open. Roll it back and leave?", atEnd: true) else { return false }
        session.rollBack()
        console.summarize("rolled back")
        return true
    }
}
