import DocCore
import DocEngine
import DocSyntax

/// The `doc>` prompt: reads statements and runs them until the user leaves.
final class Prompt {
    private let session: Session
    private let console: Console
    private let editor: LineEditor
    private let history: History
    /// The lines of a statement that is not complete yet, each with its line break.
    private var unfinished: String = ""

    init(session: Session, console: Console) throws {
        self.session = session
        self.console = console
        editor = try LineEditor(on: console.output.isTerminal ? console.output : console.remarks)
        history = History(folder: session.options.stateFolder, editor: editor)
        editor.completer = { [unowned self] in session.completions(after: unfinished + $0) }
        console.ask = { [unowned self] in confirms($0, atEnd: false) }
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
        for line in Arrival(session: session, width: session.options.textWidth()).lines { console.summarize(line) }
        while true {
            if let status = step(), mayLeave() { return status }
        }
    }

    /// Reads one line and acts on it. Returns a status if the user wants to leave.
    private func step() -> Int32? {
        session.monitor.reset()
        let prompt = !unfinished.isEmpty ? "...>" : session.isInTransaction ? "(transaction) doc>" : "doc>"
        switch editor.read(prompt: prompt, color: session.isInTransaction ? .yellow : .cyan) {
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
        let text = respelled(typed)
        let parsed = Result { try session.parse(Script(name: "doc", text: text)) }
        if case .failure(is IncompleteInput) = parsed {
            unfinished = text + "\n"
            return nil
        }
        unfinished = ""
        history.add(typed)
        do {
            for statement in try parsed.get() {
                console.beginStatement()
                try session.run(statement)
            }
        } catch let request as ExitRequest {
            return request.status
        } catch {
            console.report(error)
        }
        console.settle()
        return nil
    }

    private func mayLeave() -> Bool {
        guard session.isInTransaction else { return true }
        guard confirms("A transaction is open. Roll it back and leave?", atEnd: true) else { return false }
        session.rollBack()
        console.summarize("rolled back")
        return true
    }
}
