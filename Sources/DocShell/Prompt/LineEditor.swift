import CEditLine
import DocCore
import DocEngine

/// Reads lines from the terminal. There is one in a process.
final class LineEditor {
    enum Input {
        case line(String)
        case interrupted
        case ended
    }

    /// libedit's callback carries no context.
    nonisolated(unsafe) private static weak var current: LineEditor?

    /// Gives the ways to go on from the text before the cursor.
    var completer: (String) -> Completions? = { _ in nil }
    let screen: Stream

    init(on screen: Stream) throws {
        self.screen = screen
        let isOpen = dsh_editor_open(
            { text, count in
                LineEditor.current?.complete(
                    String(decoding: UnsafeRawBufferPointer(start: text, count: count), as: UTF8.self)) ?? false
            }, screen.descriptor, screen.isCapable)
        guard isOpen else { throw Diagnostic("cannot start the line editor") }
        Self.current = self
    }

    deinit {
        dsh_editor_close()
    }

    func read(prompt: String, color: Color) -> Input {
        // libedit drops an escape sequence at the very end of a prompt, so the space comes last.
        let shown = screen.isColored ? "\u{1}\(color.start)\u{1}\(prompt)\u{1}\(Color.reset)\u{1} " : prompt + " "
        var line: UnsafePointer<CChar>?
        switch dsh_editor_read(shown, &line) {
        case .interrupted: return .interrupted
        case .ended: return .ended
        case .line:
            let text = line.map { String(cString: $0) } ?? ""
            return .line(text.utf8.last == .lineFeed ? String(text.unicodeScalars.dropLast()) : text)
        }
    }

    func remember(_ entry: String) {
        dsh_editor_remember(entry)
    }

    /// Adds as much as all the choices share, or else lists them. True if it has listed them.
    private func complete(_ text: String) -> Bool {
        guard let completions = completer(text), let first = completions.choices.first else { return false }
        let typed = completions.typed.unicodeScalars
        let shared = completions.choices.reduce(first.text.unicodeScalars[...]) { shared, choice in
            shared.prefix(zip(shared, choice.text.unicodeScalars).prefix { $0 == $1 }.count)
        }
        guard completions.choices.count > 1, shared.count <= typed.count else {
            dsh_editor_replace(
                Int32(typed.count), String(shared) + (completions.choices.count == 1 ? first.ending : ""))
            return false
        }
        screen.say(
            (screen.isCapable ? "\n\u{1B}[J" : "\n") + ChoiceList(choices: completions.choices, screen: screen).text)
        return true
    }
}
