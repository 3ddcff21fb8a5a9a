import CEditLine
import DocBase
import DocCore
import DocEngine
import DocOutput
import DocSyntax
import DocTools

/// What the line editor asks about a statement while it is typed.
package protocol LineAdvisor: AnyObject {
    /// The ways to go on from the text before the cursor.
    func completions(after text: String) -> Completions?
    /// The line has that many bytes of other text before it, in what has been coloured.
    func highlighting(of line: String) -> (highlighting: Highlighting, offset: Int)
    /// The lines to show below it. `isWanted` turns false at the next key.
    func preview(of line: String, width: Int, height: Int, while isWanted: @escaping @Sendable () -> Bool) -> [String]
}

/// Reads lines from the terminal. There is one in a process.
package final class LineEditor {
    package enum Input {
        case line(String)
        case interrupted
        case ended
    }

    /// libedit's callbacks carry no context.
    nonisolated(unsafe) private static weak var current: LineEditor?

    package let screen: Stream
    private var advisor: (any LineAdvisor)?
    private var painter: LinePainter?
    private var entries: [String] = []

    package init(on screen: Stream) throws {
        self.screen = screen
        let hooks = dsh_editor_hooks { text, count in
            LineEditor.current?.complete(
                String(decoding: UnsafeRawBufferPointer(start: text, count: count), as: UTF8.self)) ?? false
        } paint: { text, count, cursor, moment in
            LineEditor.current?.paint(UnsafeBufferPointer(start: text, count: count), cursor: cursor, at: moment)
        } edit: { text, count in
            LineEditor.current?.edit(String(decoding: UnsafeRawBufferPointer(start: text, count: count), as: UTF8.self))
        }
        guard dsh_editor_open(hooks, screen.descriptor, screen.isCapable) else {
            throw Diagnostic("cannot start the line editor")
        }
        Self.current = self
    }

    deinit {
        dsh_editor_close()
    }

    /// With no advisor, it reads a plain answer.
    package func read(prompt: String, color: Color, advisor: (any LineAdvisor)? = nil) -> Input {
        // libedit drops an escape sequence at the very end of a prompt, so the space comes last.
        let shown = screen.isColored ? "\u{1}\(color.start)\u{1}\(prompt)\u{1}\(Color.reset)\u{1} " : prompt + " "
        self.advisor = advisor
        if let advisor, screen.isCapable, screen.isColored {
            painter = LinePainter(on: screen, promptWidth: Display.width(of: prompt) + 1, advisor: advisor)
        }
        defer { (self.advisor, painter) = (nil, nil) }
        var line: UnsafePointer<CChar>?
        switch dsh_editor_read(shown, &line) {
        case .interrupted: return .interrupted
        case .ended: return .ended
        case .line:
            let text = line.map { String(cString: $0) } ?? ""
            return .line(text.utf8.last == .lineFeed ? String(text.unicodeScalars.dropLast()) : text)
        }
    }

    package func remember(_ entry: String) {
        dsh_editor_remember(entry)
        if Display.escaped(entry) == entry { entries.append(entry) }
    }

    private func paint(_ codes: UnsafeBufferPointer<UInt32>, cursor: Int, at moment: dsh_moment) {
        guard let painter else { return }
        let scalars = codes.map { Unicode.Scalar($0) ?? "\u{FFFD}" }
        guard moment == .waiting || moment == .paused else {
            return painter.settle(scalars, cursor: cursor, isLast: moment == .leaving)
        }
        let typed = String(String.UnicodeScalarView(scalars))
        let entry =
            cursor < scalars.count || typed.trimmed.isEmpty
            ? nil : entries.last { $0.utf8.count > typed.utf8.count && $0.utf8.starts(with: typed.utf8) }
        let suggestion = String(decoding: entry?.utf8.dropFirst(typed.utf8.count) ?? ""[...].utf8, as: UTF8.self)
        if painter.decorate(scalars, cursor: cursor, suggestion: suggestion, isPaused: moment == .paused) {
            dsh_editor_suggest(suggestion)
        }
    }

    /// The edited text takes the line's place, and still waits for Enter.
    private func edit(_ line: String) {
        guard advisor != nil else { return }
        do {
            let file = try PrivateFile(named: "statement.dsh", holding: Bytes(line + "\n"))
            defer { file.remove() }
            try ExternalEditor.open(file.path)
            let lines = try file.read().string.substituting("\r\n", with: "\n")
            dsh_editor_replace(
                Int32(line.unicodeScalars.count), String(lines.reversed().drop(while: \.isNewline).reversed()))
        } catch {
            screen.say((error as? Diagnostic ?? Diagnostic("\(error)")).rendered(isColored: screen.isColored))
        }
    }

    /// Adds as much as all the choices share, or else lists them. True if it has listed them.
    private func complete(_ text: String) -> Bool {
        guard let completions = advisor?.completions(after: text), let first = completions.choices.first else {
            return false
        }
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
